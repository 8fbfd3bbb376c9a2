"""Grade submissions as a stream, so that only a few are in memory at once."""

import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

from msgspec import Struct

from grader.checking.unreadable import screen
from grader.errors import CourseError
from grader.intake.finding import Version, settle
from grader.intake.roster import Student
from grader.intake.submissions import Submission
from grader.options import Options
from grader.results import ExerciseResult
from grader.sources import Task

GradeAll = Callable[[Iterable[Task]], Iterator[ExerciseResult]]


class Reading(Struct):
    """One student's, as far as it could be read."""

    versions: dict[str, list[Version]]
    notes: list[str] = []
    submission: Submission | None = None
    faults: dict[str, str] = {}  # by exercise: the traceback of reading it

    def result(self, name: str, results: Iterator[ExerciseResult]) -> ExerciseResult:
        """Takes one result for each version."""
        result = settle(self.versions[name], results)
        if name in self.faults:
            return ExerciseResult(name, "error", None, error=self.faults[name], repeatable=False)
        return result


def read_submission(student: Student, names: list[str], options: Options) -> Reading:
    """Whatever a student's files make the grader raise is that student's trouble alone."""
    reading = Reading({name: [Version([], Task(name, {}))] for name in names})
    with kept_to(reading, names):
        reading.submission = Submission(student, names, options)
        reading.notes = list(reading.submission.notes)
        for name, versions in reading.submission.versions.items():
            with kept_to(reading, [name]):
                for version in versions:
                    screen(version.task, options)  # as the judge will, where it could end the run
                reading.versions[name] = versions
    return reading


@contextmanager
def kept_to(reading: Reading, names: list[str]) -> Iterator[None]:
    try:
        yield
    except CourseError:
        raise
    except Exception:
        reading.faults |= dict.fromkeys(names, traceback.format_exc(limit=-20))


def grade_each(
    readings: Iterable[Reading], judge: GradeAll
) -> Generator[tuple[Reading, list[ExerciseResult]], None, None]:
    waiting: deque[Reading] = deque()

    def tasks() -> Iterator[Task]:
        for reading in readings:
            waiting.append(reading)
            yield from (
                version.task for versions in reading.versions.values() for version in versions
            )

    stream = judge(tasks())
    for first in stream:  # the judge has now taken this student's first task
        reading = waiting.popleft()
        results = chain([first], stream)
        yield reading, [reading.result(name, results) for name in reading.versions]
