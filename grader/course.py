"""A course is a folder: course.toml, solutions/ and checks/. The engine names no exercise."""

import ast
import difflib
import functools
import hashlib
import importlib
import keyword
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType

import msgspec
from msgspec import Struct, field

from grader import sources
from grader.errors import CourseError, UsageError
from grader.files import read_all
from grader.stubs import stub_of

MANIFEST = "course.toml"
SEALED = "sealed"  # in a handout, the folder that stands in for solutions/
SOURCES = ("solutions", "checks", SEALED)
BORROWED = "borrowed"  # in a copy of a course, what it takes from the bundled one
GUIDE = "exercises/README.md"
LIBRARIES = {"torch", "numpy", "grader", "exercises"}
GRADER = Path(__file__).parent
# A wheel carries the course that comes with Gradlings as data. In a checkout it is the top folder.
BUNDLED = GRADER / "bundled" if (GRADER / "bundled").is_dir() else GRADER.parent


class Chapter(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    exercises: tuple[str, ...]
    title: str = ""


class Seal(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What a handout's cases were recorded with."""

    seed: int = 0
    examples: int | None = None
    ungraded: tuple[str, ...] = ()  # stubs that it holds only because its exercises import them


class Course(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True, omit_defaults=True):
    title: str = ""
    chapters: tuple[Chapter, ...] = field(default=(), name="chapter")
    sealed: Seal | None = None
    path: str = ""  # as text, so that it can be sent to another process

    @property
    def folder(self) -> Path:
        return Path(self.path)

    @property
    def names(self) -> list[str]:
        return [name for chapter in self.chapters for name in chapter.exercises]

    def home(self, name: str) -> Path:
        """The folder of the course that the exercise comes from: this one, or the bundled one."""
        return home_of(self, name)

    def solution_file(self, name: str) -> Path:
        return self.home(name) / "solutions" / f"{name}.py"

    def checks_file(self, name: str) -> Path:
        """An author may put her own checks on a bundled exercise."""
        own = self.folder / "checks" / f"{name}.py"
        return own if own.is_file() else self.home(name) / "checks" / own.name

    def is_graded(self, name: str) -> bool:
        return not self.sealed or name not in self.sealed.ungraded

    def place_of(self, file: Path) -> str:
        """Where a file of the course lies in a copy that needs no bundled one."""
        # Either folder may lie inside the other, as a course's own .venv does.
        home = next(folder for folder in file.parents if folder in (self.folder, BUNDLED))
        return f"{BORROWED}/" * (home != self.folder) + file.relative_to(home).as_posix()

    def files(self) -> dict[str, bytes]:
        """All that a verdict rests on, by place."""
        found = {MANIFEST: (self.folder / MANIFEST).read_bytes()}
        for folder in {
            home / part for home in {self.folder, *map(self.home, self.names)} for part in SOURCES
        }:
            place = self.place_of(folder)
            found |= {f"{place}/{path}": data for path, data in read_all(folder).items()}
        return found

    def solutions(self) -> dict[str, bytes]:
        """By module name, with whatever they may import."""
        return solutions_of(self)

    def stub(self, name: str) -> bytes:
        return stub_in(self, name)

    def graded_names(self, name: str) -> list[str]:
        """The functions and classes that an exercise leaves to the student."""
        return sources.graded_names(self.stub(name))

    def task(self, name: str, files: Mapping[str, bytes]) -> sources.Task:
        """The exercise's file among `files`, with those that it imports."""
        task = sources.task_for(name, files)
        task.graded = sources.stub_names(self.stub(name))
        return task

    def is_untouched(self, name: str, source: bytes) -> bool:
        return sources.is_untouched(self.stub(name), source)

    def guide(self) -> bytes:
        """The course's own page for students, or else the house rules and a list of exercises."""
        if (self.folder / GUIDE).is_file():
            return (self.folder / GUIDE).read_bytes()
        lines = [f"# {self.title or 'Exercises'}", "", "Fill in each file, and run `grade`."]
        ours = (BUNDLED / GUIDE).read_text("utf-8")
        lines += ["", *re.findall(r"^## The house rules$.*?(?=\n\n## )", ours, re.M | re.S)]
        for chapter in self.chapters:
            lines += ["", f"## {chapter.title or chapter.name}", ""]
            lines += [f"- [{name}]({name}.py)" for name in chapter.exercises]
        return "\n".join([*lines, ""]).encode()

    def hints(self, name: str) -> list[str]:
        """Read from the source, because importing the checks would import torch."""
        file = self.checks_file(name)
        try:
            for statement in sources.parse(file.read_bytes(), str(file)).body:
                match statement:
                    case ast.Assign(targets=[ast.Name(id="HINTS")], value=value):
                        return msgspec.convert(ast.literal_eval(value), list[str])
        except (OSError, SyntaxError, ValueError, msgspec.ValidationError) as error:
            raise CourseError(f"Cannot read the list HINTS in {file}: {error}") from None
        return []

    def select(self, words: Iterable[str]) -> list[str]:
        """The exercises that names, paths and chapters stand for, in course order."""
        meanings = {chapter.name: chapter.exercises for chapter in self.chapters}
        meanings |= {name: (name,) for name in self.names}
        chosen: set[str] = set()
        for word in words:
            if (name := Path(word).stem) not in meanings:
                close = difflib.get_close_matches(name.lower(), meanings, n=1)
                advice = f"Did you mean {close[0]}?" if close else "`grade check` lists them all."
                raise UsageError(f"There is no exercise or chapter called {word!r}. {advice}")
            chosen.update(meanings[name])
        return [name for name in self.names if name in chosen]

    def fingerprint(self) -> bytes:
        """Changes with any file that a verdict rests on, and not with where the course lies."""
        return fingerprint_of(self)


def find_course(folder: Path | None = None, *, above: Path | None = None) -> Course:
    """The one in `folder`, or else the nearest at or above `above`, or else the bundled one."""
    if folder is None:
        start = (above or Path.cwd()).resolve()
        folder = next((up for up in (start, *start.parents) if (up / MANIFEST).is_file()), BUNDLED)
    elif not (folder / MANIFEST).is_file():
        raise UsageError(f"{folder} is no course: it has no {MANIFEST}.")
    return read_course(folder.resolve())


@functools.cache
def read_course(folder: Path) -> Course:
    file = folder / MANIFEST
    try:
        course = msgspec.toml.decode(file.read_text("utf-8-sig"), type=Course)
    except (OSError, ValueError, msgspec.MsgspecError) as error:
        raise CourseError(f"Cannot read {file}: {error}") from None
    if course.path and not course.chapters:  # a workbook that lies away from its course
        return find_course(folder / course.path)
    course = msgspec.structs.replace(course, path=str(folder))
    if not course.names:
        raise CourseError(f"{file} lists no exercise.")
    for name in course.names:
        if problem := name_problem(name):
            raise CourseError(f"{file} lists {name!r}, {problem}.")
        if course.names.count(name) > 1:
            raise CourseError(f"{file} lists {name} twice.")
        if not course.sealed:
            for needed in (course.solution_file(name), course.checks_file(name)):
                if not needed.is_file():
                    raise CourseError(f"{file} lists {name}, but there is no {needed}.")
    return course


def name_problem(name: str) -> str | None:
    if not name.isidentifier() or keyword.iskeyword(name):
        return "which Python could not import"
    if name in sys.stdlib_module_names or name in LIBRARIES:
        return "which is the name of a library"
    return None


def import_from(folder: Path, module: str) -> ModuleType:
    """A module of a course's folder, in a package of that folder's own: two courses may meet."""
    package = f"gradlings_course_{hashlib.sha256(bytes(folder)).hexdigest()[:8]}"
    sys.modules.setdefault(package, ModuleType(package)).__path__ = [str(folder)]
    return importlib.import_module(f"{package}.{module}")


@functools.cache
def home_of(course: Course, name: str) -> Path:
    sign = f"checks/{name}.py" if course.sealed else f"solutions/{name}.py"
    homes = [course.folder, course.folder / BORROWED, *[BUNDLED] * (not course.sealed)]
    return next((home for home in homes if (home / sign).is_file()), course.folder)


@functools.cache
def solutions_of(course: Course) -> dict[str, bytes]:
    homes = [] if course.sealed else [BUNDLED, course.folder / BORROWED, course.folder]
    return {file.stem: file.read_bytes() for home in homes for file in home.glob("solutions/*.py")}


@functools.cache
def stub_in(course: Course, name: str) -> bytes:
    if course.sealed:
        return (course.folder / SEALED / f"{name}.stub").read_bytes()
    file = course.solution_file(name)
    try:
        return stub_of(course.solutions()[name], course.solutions().keys())
    except SyntaxError as error:
        raise CourseError(f"{file}, line {error.lineno}: {error.msg}") from None


@functools.cache
def fingerprint_of(course: Course) -> bytes:
    """Of the whole course, since a verdict may also blame an earlier exercise."""
    return hashlib.sha256(msgspec.msgpack.encode(course.files(), order="sorted")).digest()
