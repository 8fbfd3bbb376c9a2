"""Reads an exercise's checks file. Whatever is wrong with it is for the course's author."""

import contextlib
import functools
import traceback
from collections.abc import Iterator
from pathlib import Path

from grader.course import SOURCES, Course, import_from
from grader.errors import CourseError
from grader.kit.part import Check, Part


@functools.cache
def parts_of(course: Course, exercise: str) -> list[Part]:
    file = course.checks_file(exercise)
    with authors_fault(f"Importing {file}"):
        module = import_from(file.parents[1], f"checks.{exercise}")
    parts = [*dict.fromkeys(value for value in vars(module).values() if isinstance(value, Part))]
    stubs = course.graded_names(exercise)
    if not parts or sorted(part.name for part in parts) != sorted(stubs):
        raise CourseError(
            f"{file} needs one Part for each function or class that the solution leaves to the "
            f"student, by giving it a docstring: {', '.join(stubs) or 'there is none'}."
        )
    for part in parts:
        if not any(check.basic for check in part.checks):
            raise CourseError(f"{file} gives {part.name} no check with basic=True.")
        part.exercise, part.stub, part.is_alone = exercise, course.stub(exercise), len(parts) == 1
    return parts


def name_of(part: Part, check: Check) -> str:
    """As a result has it."""
    return check.name if part.is_alone else f"{part.name}.{check.name}"


@contextlib.contextmanager
def authors_fault(doing: str) -> Iterator[None]:
    """Reports an exception with its last line in a course's own files."""
    try:
        yield
    except CourseError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if set(Path(frame.filename).parts[-3:-1]) & {*SOURCES}]
        place = "".join(f"\n  {f.filename}, line {f.lineno}: {f.line}" for f in own[-1:])
        raise CourseError(f"{doing} raised {type(error).__name__}: {error}{place}") from error
