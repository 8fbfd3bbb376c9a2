"""How the class as a whole did."""

import statistics
from collections import Counter, defaultdict

from msgspec import Struct, field

from grader.instructor.marks import Marks
from grader.results import POINTS, ExerciseResult

BARS = 10


class Check(Struct):
    description: str
    outcomes: Counter[str] = field(default_factory=Counter)


class Exercise(Struct):
    outcomes: Counter[str] = field(default_factory=Counter)
    checks: dict[str, Check] = {}


class Overview:
    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.most = POINTS * len(names)
        self.everyone: list[Marks] = []
        self.faults: list[str] = []  # the students on whom the grader broke
        self.exercises = {name: Exercise() for name in names}
        self.mistakes: dict[tuple[str, str], list[Marks]] = defaultdict(list)

    def add(self, marks: Marks, results: list[ExerciseResult]) -> None:
        self.everyone.append(marks)
        if any(result.status == "error" for result in results):
            self.faults.append(marks.key)
        for result in results:
            exercise = self.exercises[result.name]
            exercise.outcomes["unmarked" if result.score is None else result.status] += 1
            if result.status in ("passed", "failed"):
                for check in result.checks:
                    tally = exercise.checks.setdefault(check.name, Check(check.description))
                    tally.outcomes[check.status] += 1
            for mistake in {check.mistake for check in result.failures if check.mistake}:
                self.mistakes[result.name, mistake].append(marks)

    def commonest_mistakes(self) -> list[tuple[tuple[str, str], list[Marks]]]:
        return sorted(self.mistakes.items(), key=lambda item: (-len(item[1]), item[0]))

    def unattempted(self) -> list[str]:
        idle = {"todo", "missing"}
        return [name for name, each in self.exercises.items() if idle.issuperset(each.outcomes)]

    def totals(self) -> list[float]:
        return [marks.total for marks in self.everyone if marks.total is not None]

    def averages(self) -> dict[str, float]:
        totals = self.totals()
        if not totals:
            return {}
        return {"median": statistics.median(totals), "mean": statistics.fmean(totals)}

    def histogram(self) -> list[int]:
        """How many totals fall in each tenth of the points. The last includes full marks."""
        counts = Counter(min(int(total * BARS / self.most), BARS - 1) for total in self.totals())
        return [counts[bar] for bar in range(BARS)]
