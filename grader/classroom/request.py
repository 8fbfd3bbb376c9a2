"""What `grade class` is asked to do. What is left out is as it was in the folder's last run."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from grader.arguments import options_of
from grader.classroom.ledger import Ledger
from grader.classroom.terms import Terms, number, read_points
from grader.course import BUNDLED, MANIFEST, find_course
from grader.errors import UsageError
from grader.options import Options


class Request(Struct):
    download: Path
    out: Path
    only: list[str] = []
    course: Path | None = None
    points: str | None = None
    late_penalty: float | None = None
    seed: int | None = None
    examples: int | None = None
    device: str | None = None
    gradebook: Path | None = None
    assignment: str | None = None
    groups: Path | None = None
    replace_grades: bool = False
    solutions: Path | None = None
    jobs: int | None = None
    scheduler: str | None = None
    unconfined: bool = False

    def __post_init__(self) -> None:
        needy = {
            "--assignment": self.assignment is not None,
            "--groups": self.groups,
            "--replace-grades": self.replace_grades,
        }
        for option, is_given in needy.items():
            if is_given and not self.gradebook:
                raise UsageError(f"{option} is about the gradebook: add --gradebook FILE.")

    def remembered(self, ledger: Ledger) -> Iterator[str]:
        """The options that an earlier run supplies."""
        points = ",".join(f"{name}={number(worth)}" for name, worth in ledger.points.items())
        earlier = {
            "course": ledger.course,
            "only": ",".join(ledger.only),
            "points": points,
            "late_penalty": ledger.late_penalty and number(ledger.late_penalty),
            "examples": ledger.examples,
        }
        for name, value in earlier.items():
            if value and getattr(self, name) in (None, []):
                yield f"--{name.replace('_', '-')} {value}"

    def settle(self, ledger: Ledger) -> tuple[Options, Terms]:
        """Brings the ledger up to date with what is asked."""
        if not self.course and ledger.course and not Path(ledger.course, MANIFEST).is_file():
            raise UsageError(f"The course is no longer in {ledger.course}. Name it with --course.")
        course = find_course(self.course or (Path(ledger.course) if ledger.course else None))
        ledger.course = None if course.folder == BUNDLED.resolve() else course.path
        ledger.only = self.only or ledger.only
        names = course.select(ledger.only) or list(filter(course.is_graded, course.names))
        if self.points is not None:
            ledger.points = read_points(self.points, course, names)
        if self.late_penalty is not None:
            ledger.late_penalty = self.late_penalty
        ledger.seed = ledger.seed if self.seed is None else self.seed
        ledger.examples = self.examples or ledger.examples
        seed = self.seed if course.sealed else ledger.seed
        options = options_of(course, seed, self.device or "cpu", ledger.examples)
        return options, Terms(names, ledger.points, ledger.late_penalty)
