"""The result record. Every view is drawn from it, and `--json` prints it."""

import json
from collections.abc import Iterable
from typing import Any, Literal, Self

import msgspec
from msgspec import Struct

from grader.messages import Message, from_parts, to_parts

POINTS = 10

Kind = Literal["value", "gradient", "probability", "convergence", "contract"]


class CheckResult(Struct):
    """All its text may come from a student's code: views must escape it."""

    name: str
    kind: Kind
    status: Literal["passed", "failed", "skipped"]
    description: Message = Message("")
    message: Message | None = None
    example: str | None = None
    mistake: Message | None = None
    got: str | None = None
    expected: str | None = None
    location: str | None = None
    printed: str | None = None
    mistake_id: str | None = None
    cases: int = 0  # how many inputs it tried
    points: float = 0.0
    max_points: float = 0.0


class ExerciseResult(Struct):
    name: str
    status: Literal["passed", "failed", "todo", "missing", "error"]
    score: float | None = 0.0  # None when the grader broke: that is no student's zero
    max_score: int = POINTS
    checks: list[CheckResult] = []
    error: str | None = None
    repeatable: bool = True  # False when the machine had a say, as in a timeout: never remembered
    notes: list[Message] = []

    @property
    def failures(self) -> list[CheckResult]:
        return [check for check in self.checks if check.status == "failed"]

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """What Jupyter shows below a report that has just been printed."""
        printer.text(f"<{self.name}: {self.status}>")


def pack(result: ExerciseResult) -> bytes:
    """For a cache or another process. Its messages keep their templates and arguments."""
    return msgspec.json.encode(result, enc_hook=to_parts)


def unpack(data: bytes) -> ExerciseResult:
    return msgspec.json.decode(data, type=ExerciseResult, dec_hook=from_parts)


def exit_code(results: Iterable[ExerciseResult], *, strict: bool) -> int:
    """`strict` counts an exercise that is missing or not started as a failure."""
    statuses = {result.status for result in results} - {"passed"}
    return 3 if "error" in statuses else int("failed" in statuses or strict and bool(statuses))


class Report(Struct, kw_only=True):
    format: int = 1
    device: str
    seed: int
    score: float
    max_score: int
    exercises: list[ExerciseResult]

    @classmethod
    def of(cls, results: Iterable[ExerciseResult], *, device: str, seed: int) -> Self:
        exercises = list(results)
        score = round(sum(result.score or 0 for result in exercises), 2)
        most = sum(result.max_score for result in exercises)
        return cls(device=device, seed=seed, score=score, max_score=most, exercises=exercises)

    def to_json(self) -> str:
        """In ASCII, which reads the same whatever encoding a console or a pipe has."""
        return json.dumps(msgspec.to_builtins(self, enc_hook=str)) + "\n"
