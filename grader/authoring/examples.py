"""Pastes a report's example below the answer, as a student would, and sees what it prints."""

import contextlib
import io
from collections.abc import Iterator
from typing import Any

from grader.checking.solutions import Change, Program, code_of
from grader.course import Course
from grader.kit.show import DIGITS, brief
from grader.results import ExerciseResult
from grader.worker import state
from grader.worker.values import decode, encode


def example_faults(course: Course, name: str, code: str, result: ExerciseResult) -> Iterator[str]:
    failure = next(iter(result.failures), None)
    if not failure or not failure.example or not result.repeatable:  # it would hang here too
        return
    printed: list[Any] = []
    with state.borrowed("cpu"), contextlib.redirect_stdout(io.StringIO()):
        try:
            whole = Change(name, 0, len(code_of(course, name)), code)
            names = vars(Program(course, name, [whole]).main)
            exec(failure.example, names | {"print": printed.append})
        except (Exception, SystemExit) as error:
            if type(error).__name__ not in (failure.message or "") and failure.got is not None:
                yield f"has an example that raises {error!r}."
            return
    shown = [brief(decode(encode(printed[-1])), digits) for digits in DIGITS]
    if failure.got is not None and failure.got not in shown:
        yield f"has an example that prints {shown[0]}, which is not what Got shows."
