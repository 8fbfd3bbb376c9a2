"""Grade submissions as a stream, so that only a few are in memory at once."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import chain

from msgspec import Struct

from grader.intake.submissions import MOST_VERSIONS, Submission, Version
from grader.results import ExerciseResult
from grader.sources import Task

Judge = Callable[[Iterable[Task]], Iterator[ExerciseResult]]


class Marks(Struct):
    """A row of grades.csv: all that is remembered of a student once their pages are written."""

    name: str
    id: str
    scores: list[float | None]  # None where there is no mark yet, which is not a zero
    notes: list[str]
    late: bool = False
    key: str = ""  # empty for someone who is only in the gradebook

    @property
    def total(self) -> float | None:
        given = [score for score in self.scores if score is not None]
        return round(sum(given), 2) if len(given) == len(self.scores) else None

    @classmethod
    def of(cls, submission: Submission, results: list[ExerciseResult]) -> "Marks":
        student = submission.student
        notes = [f"{r.name} has no mark: {why_unmarked(r)}" for r in results if r.score is None]
        return cls(
            name=student.owner.name,
            id=student.owner.id,
            scores=[result.score for result in results],
            notes=notes + submission.notes,
            late=submission.late,
            key=student.key,
        )


def why_unmarked(result: ExerciseResult) -> str | None:
    """The grader's own traceback is for the instructor alone."""
    return "the grader itself broke." if result.status == "error" else result.error


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")


def grade_each(
    submissions: Iterable[Submission], judge: Judge
) -> Generator[tuple[Submission, list[ExerciseResult]], None, None]:
    waiting: deque[Submission] = deque()

    def tasks() -> Iterator[Task]:
        for submission in submissions:
            waiting.append(submission)
            yield from (v.task for versions in submission.versions.values() for v in versions)

    stream = judge(tasks())
    for first in stream:  # the judge has now taken this student's first task
        submission = waiting.popleft()
        results = chain([first], stream)
        yield submission, [settle(versions, results) for versions in submission.versions.values()]


def settle(versions: list[Version], stream: Iterator[ExerciseResult]) -> ExerciseResult:
    """An exercise has a mark only if it does not matter which of two files was meant."""
    results = [next(stream) for _ in versions]
    for result in results:
        if result.score is None:
            return result
    if len({result.score for result in results}) == 1 and len(versions) <= MOST_VERSIONS:
        return results[0]
    outcomes = ", ".join(
        f"{number(result.score)} with {' and '.join(version.chosen)}"
        for version, result in zip(versions, results, strict=True)
    )
    return ExerciseResult(results[0].name, "missing", score=None, error=f"it would be {outcomes}.")
