"""How the class as a whole did."""

import re
import statistics
from collections import Counter

from msgspec import Struct, field

from grader.classroom.marks import Marks
from grader.results import POINTS, ExerciseResult

BARS = 10
NUMBER = re.compile(r"(?<![\w.])(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)(?!\w)")
MOST_NUMBERS = 3


class Check(Struct):
    description: str
    outcomes: Counter[str] = field(default_factory=Counter)


class Exercise(Struct):
    outcomes: Counter[str] = field(default_factory=Counter)
    checks: dict[str, Check] = {}


class Mistake(Struct):
    """One mistake, though the numbers in its message may differ from student to student."""

    words: tuple[str, ...]  # what lies between the numbers
    numbers: dict[int, Counter[str]] = {}  # by place
    students: list[Marks] = []

    def add(self, marks: Marks, numbers: list[str]) -> None:
        if not self.students or self.students[-1] is not marks:
            self.students.append(marks)
        for place, number in enumerate(numbers):
            self.numbers.setdefault(place, Counter())[number] += 1

    @property
    def message(self) -> str:
        numbers = [*map(alternatives, self.numbers.values()), ""]
        return "".join(words + number for words, number in zip(self.words, numbers, strict=True))


def alternatives(numbers: Counter[str]) -> str:
    commonest = [number for number, _ in numbers.most_common(MOST_NUMBERS)]
    return " or ".join(commonest + ["…"] * (len(numbers) > MOST_NUMBERS))


class Overview:
    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.most = POINTS * len(names)
        self.everyone: list[Marks] = []
        self.faults: list[str] = []  # the students on whom the grader broke
        self.exercises = {name: Exercise() for name in names}
        self.mistakes: dict[tuple[str, tuple[str, ...]], Mistake] = {}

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
            for message in sorted({check.mistake for check in result.failures if check.mistake}):
                pieces = NUMBER.split(message)
                words = tuple(pieces[::2])
                mistake = self.mistakes.setdefault((result.name, words), Mistake(words))
                mistake.add(marks, pieces[1::2])

    def commonest_mistakes(self) -> list[tuple[tuple[str, str], list[Marks]]]:
        rows = [((name, m.message), m.students) for (name, _), m in self.mistakes.items()]
        return sorted(rows, key=lambda item: (-len(item[1]), item[0]))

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
