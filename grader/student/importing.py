"""In a notebook, `from sgd import sgd` and `from exercises.sgd import sgd` find one's own work."""

import functools
import importlib.abc
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from grader import sources
from grader.course import Course, find_course
from grader.errors import CourseError, UsageError
from grader.intake import filenames
from grader.intake.workbooks import Files, find_exercises
from grader.limits import Limits
from grader.messages import Message

PACKAGE = "exercises"


class OwnWork(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Its modules are empty, and look each name up afresh: work changes while a kernel runs."""

    is_reading = False  # the course, which may itself import something

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if "." in (name := fullname.removeprefix(f"{PACKAGE}.")) or self.is_reading:
            return None
        try:
            self.is_reading = True
            course = find_course()
        except (CourseError, UsageError, OSError):  # no other import may suffer from that
            return None
        finally:
            self.is_reading = False
        if name not in (PACKAGE, *course.names):
            return None
        found, folder = PathFinder.find_spec(fullname, path), workbook_folder()
        if name == PACKAGE:
            return None if found else ModuleSpec(fullname, self, is_package=True)
        if found and found.origin and Path(found.origin).resolve().parent != folder:
            return None  # another module of that name
        return ModuleSpec(fullname, self)

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ != PACKAGE:
            name = module.__name__.removeprefix(f"{PACKAGE}.")
            vars(module)["__getattr__"] = functools.partial(look_up, name)


def install() -> None:
    if not any(isinstance(finder, OwnWork) for finder in sys.meta_path):
        sys.meta_path.insert(0, OwnWork())


def workbook_folder() -> Path:
    try:
        return find_exercises().resolve()
    except UsageError:
        return Path.cwd().resolve()


def look_up(exercise: str, name: str) -> Any:
    """In a worked script, else among this notebook's own cells, else in a saved notebook."""
    course = find_course()
    if name == "__all__":
        return sources.stub_names(course.stub(exercise))
    if name.startswith("__"):
        raise AttributeError(name)
    files = Files(workbook_folder(), Limits.from_environment(), course)
    is_saved = exercise in files
    is_script = is_saved and not filenames.is_notebook(files.file(exercise).name)
    if not is_script or course.is_untouched(exercise, files[exercise]):
        live = vars(sys.modules["__main__"]).get(name)
        if getattr(live, "__module__", None) == "__main__":
            return live
    if not is_saved:
        template = "No file in {folder} answers {exercise}. Put your work on it there."
        raise ImportError(Message(template, folder=files.path, exercise=exercise))
    return loaded(course, files, exercise, name)


def loaded(course: Course, files: Files, exercise: str, name: str) -> Any:
    """As for grading, only what the name needs is run, and so no check cell or training loop."""
    from grader.checking.effects import ANY, effects_of
    from grader.checking.planning import plan
    from grader.statements import script_of
    from grader.worker.loader import Loader

    if not any(each.binds & {name, ANY} for each in effects_of(script_of(files[exercise]))):
        raise AttributeError(name)
    task = files.task(exercise)
    task.graded = [name]
    loader = Loader(plan(task, [], course.names)[0], files.path, (KeyboardInterrupt,))
    with loader.installed():
        namespace = loader.load()
    if name not in namespace:
        raise AttributeError(name)
    return namespace[name]
