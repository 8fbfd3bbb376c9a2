"""A course's test answers, right and wrong: tests/answers/NAME.toml, if it has one."""

import msgspec
from msgspec import Struct, field

from grader.course import Course
from grader.errors import CourseError
from grader.sources import Task


class Answer(Struct, forbid_unknown_fields=True):
    id: str
    right: bool
    code: str
    why: str = ""
    named: str = ""  # words that the named mistake must hold; empty where none can be named
    maybe_named: str = ""  # likewise, where only some seeds give evidence enough
    marks: tuple[float, float] | None = None  # the least and the most that it may earn
    kind: str = ""  # "device" or "builtin"
    source: str = ""  # where someone made this mistake


class Equivalent(Struct, forbid_unknown_fields=True):
    """A mutant that is still a right answer."""

    mutant: str
    why: str


class Bank(Struct, forbid_unknown_fields=True):
    answers: list[Answer] = field(default_factory=list, name="answer")
    equivalent: list[Equivalent] = []


def bank_of(course: Course, exercise: str) -> Bank:
    file = course.checks_file(exercise).parents[1] / "tests" / "answers" / f"{exercise}.toml"
    if not file.is_file():
        return Bank()
    try:
        return msgspec.toml.decode(file.read_text("utf-8-sig"), type=Bank)
    except (ValueError, msgspec.MsgspecError) as error:
        raise CourseError(f"Cannot read {file}: {error}") from None


def task_with(course: Course, exercise: str, code: str) -> Task:
    """The code may import the solutions of other exercises, as a student's own right answers."""
    return course.task(exercise, course.solutions() | {exercise: code.encode()})
