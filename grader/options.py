"""Everything but the student's files that can change a verdict."""

from msgspec import Struct, field

from grader.course import Course, find_course
from grader.limits import Limits


class Options(Struct, frozen=True):
    seed: int = 0
    device: str = "cpu"
    limits: Limits = field(default_factory=Limits.from_environment)
    examples: int | None = None  # how many cases a check draws, if not its usual number
    stops_early: bool = False  # at the first failure, for who wants a verdict and no mark
    course: Course = field(default_factory=find_course)
