"""`grader.check(softmax)`: grades a function where it was defined, as in Jupyter or Colab."""

import bdb
import collections
import sys
from collections.abc import Callable
from typing import Any

from grader import sources
from grader.arguments import options_of
from grader.checking.session import Session
from grader.course import Course, find_course
from grader.errors import UsageError
from grader.intake.workbooks import graded_among
from grader.messages import Message
from grader.options import Options
from grader.results import ExerciseResult
from grader.sources import Task
from grader.student.hint import Progress, next_hint
from grader.views.text import is_under_way, points, progress_text, report_text
from grader.worker import state
from grader.worker.runner import Runner
from grader.worker.wire import Prepare

Function = Callable[..., Any]
HINTS_GIVEN: dict[str, Progress] = collections.defaultdict(Progress)  # while the kernel runs


def target_of(course: Course, name: str) -> tuple[str, str]:
    """The exercise and the function that "gradient" or "forward_mode.gradient" means."""
    named, _, function = name.rpartition(".")
    found = [e for e in course.names if named in ("", e) and function in course.graded_names(e)]
    if len(found) == 1:
        return found[0], function
    choices = " or ".join(f'grader.check(f, "{exercise}.{function}")' for exercise in found)
    if found:
        template = "Several exercises have a function called {name}. Say which one it is: {example}"
    else:
        template = "No exercise has a function called {name}. Say which one it is: {example}"
        choices = f'grader.check(f, "{course.graded_names(course.names[0])[0]}")'
    raise ValueError(Message(template, name=name, example=choices))


class Work:
    """What a call means: one function of an exercise, or all that the notebook defines of it."""

    def __init__(
        self, course: Course, function: Function | None, name: str | None, exercise: str | None
    ) -> None:
        self.course, self.only, self.names = course, None, dict(vars(sys.modules["__main__"]))
        if callable(function):
            name = name or str(getattr(function, "__name__", function))
            exercise, self.only = target_of(course, f"{exercise}.{name}" if exercise else name)
            home = vars(sys.modules.get(function.__module__, sys.modules["__main__"]))
            self.names = getattr(function, "__globals__", home) | {self.only: function}
        elif function is not None or not exercise:
            raise TypeError(Message('Pass the function itself, or exercise="NAME".'))
        try:
            [self.exercise] = graded_among(course, [exercise])
        except UsageError as error:
            raise ValueError(str(error)) from None
        self.title = self.only or self.exercise
        asked = sources.left_to_do(course.stub(self.exercise))
        self.asked = [path for path in asked if self.only in (None, path.partition(".")[0])]

    def unwritten(self) -> list[str]:
        """What still does nothing but raise NotImplementedError."""
        left = []
        for path in self.asked:
            name, _, method = path.partition(".")
            found = getattr(self.names.get(name), method, None) if method else self.names.get(name)
            if getattr(getattr(found, "__code__", None), "co_names", ()) == (
                "NotImplementedError",
            ):
                left.append(path)
        return left

    def grade(self, options: Options) -> ExerciseResult:
        if self.unwritten() == self.asked:
            return ExerciseResult(self.exercise, "todo")
        runner = Runner(defined=self.names)
        runner.interruptions = (KeyboardInterrupt, bdb.BdbQuit)
        with state.borrowed(options.device):
            runner(Prepare(options.limits, options.device))
            return Session(Task(self.exercise, {}), options, runner, only=self.only).grade()

    def report(self, result: ExerciseResult) -> str:
        if result.status == "todo":
            template = "{name}: to do. Write your code, run its cell, and then this one again."
            return Message(template, name=self.title)
        if is_under_way(result) and (left := self.unwritten()):
            return progress_text(self.title, left, len(self.asked))
        verdict = Message(
            "{name}: {status}, {score} of {most} points",
            name=self.title,
            status=result.status,
            score=points(result.score),
            most=result.max_score,
        )
        if result.failures:
            return f"{verdict}\n\n{report_text(self.title, result.failures)}"
        later = self.course.names[self.course.names.index(self.exercise) + 1 :]
        if self.only or not (later := [*filter(self.course.is_graded, later)]):
            return verdict
        return Message("{verdict}. Next: {name}", verdict=verdict, name=later[0])


def check(
    function: Function | None = None,
    name: str | None = None,
    *,
    exercise: str | None = None,
    seed: int | None = None,
    device: str = "auto",
) -> ExerciseResult:
    """Prints the report for a function or class, and returns its result record.

    `name` is the function that it stands for, by default its own name. With `exercise` in place of
    a function, all of that exercise is graded, as this notebook defines it.
    """
    options = options_of(find_course(), seed, device)
    work = Work(options.course, function, name, exercise)
    result = work.grade(options)
    print(work.report(result))
    return result


def hint(
    function: Function | None = None, name: str | None = None, *, exercise: str | None = None
) -> None:
    """Prints your likely mistake, and then one more hint each time."""
    options = options_of(find_course())
    work = Work(options.course, function, name, exercise)
    print("\n".join(next_hint(options.course, work.grade(options), HINTS_GIVEN[work.exercise])))
