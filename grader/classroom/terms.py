"""What an assignment is worth."""

import math

from msgspec import Struct

from grader.course import Course
from grader.errors import UsageError
from grader.results import POINTS, CheckResult, ExerciseResult


class Terms(Struct):
    names: list[str]
    points: dict[str, float] = {}  # where an exercise is not worth the usual
    late_penalty: float = 0  # percent a day

    def __post_init__(self) -> None:
        if not self.most:
            raise UsageError("With these --points, the whole assignment is worth nothing.")

    def worth(self, name: str) -> float:
        return self.points.get(name, POINTS)

    @property
    def most(self) -> float:
        return round(sum(map(self.worth, self.names)), 2)

    def score(self, result: ExerciseResult) -> float | None:
        if result.score is None or result.status == "error":
            return None
        return round(result.score * self.worth(result.name) / result.max_score, 2)

    def cost(self, result: ExerciseResult, checks: list[CheckResult]) -> float:
        lost = sum(check.max_points - check.points for check in checks)
        return round(lost * self.worth(result.name) / result.max_score, 2)


def read_points(text: str, course: Course, names: list[str]) -> dict[str, float]:
    """From `sgd=20,softmax=5`. A chapter's number is for each of its exercises."""
    points: dict[str, float] = {}
    for item in filter(str.strip, text.split(",")):
        word, _, value = map(str.strip, item.partition("="))
        if (worth := amount(value)) is None:
            raise UsageError(f"--points takes NAME=NUMBER, such as {names[0]}=20, not {item!r}.")
        if not (meant := [name for name in course.select([word]) if name in names]):
            raise UsageError(f"--points names {word}, which --only leaves out.")
        points |= dict.fromkeys(meant, worth)
    return points


def amount(text: str) -> float | None:
    """A number that is neither negative nor infinite."""
    try:
        return abs(float(text)) if 0 <= float(text) < math.inf else None
    except ValueError:
        return None


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")
