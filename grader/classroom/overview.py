"""How the class as a whole did."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec import Struct, field

from grader.checking.unreadable import FILE_RUNS, loading_trouble
from grader.classroom.marks import Marks
from grader.classroom.terms import Terms
from grader.messages import as_message
from grader.results import CheckResult, ExerciseResult

BARS = 10
LONGEST_SAMPLE = 600  # characters of each text of a failure


class Check(Struct):
    description: str
    outcomes: Counter[str] = field(default_factory=Counter)


class Exercise(Struct):
    outcomes: Counter[str] = field(default_factory=Counter)
    checks: dict[str, Check] = {}


class Behaviour(Struct, frozen=True):
    """Everyone gets the same cases, so code with the same fault fails in the same way."""

    check: str
    description: str
    message: str = ""
    example: str = ""
    got: str = ""
    expected: str = ""


class Lesson(Struct):
    """Students who share a named mistake, or whose code behaves alike."""

    exercise: str
    students: list[Marks] = []
    wordings: Counter[str] = field(default_factory=Counter)  # the numbers in one mistake may differ
    behaviour: Behaviour | None = None


class Overview:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.everyone: list[Marks] = []  # who handed in something
        self.absent: list[Marks] = []
        self.faults: dict[str, str] = {}  # by key: why the grader broke on them
        self.exercises = {name: Exercise() for name in terms.names}
        self.named: dict[tuple[str, str], Lesson] = {}
        self.unnamed: dict[tuple[str, Behaviour], list[Marks]] = defaultdict(list)

    def add(self, marks: Marks, results: list[ExerciseResult]) -> None:
        if not marks.who.student:
            self.absent.append(marks)
            return
        self.everyone.append(marks)
        for result in results:
            exercise = self.exercises[result.name]
            exercise.outcomes["unmarked" if result.score is None else result.status] += 1
            if result.status in ("passed", "failed"):
                for check in result.checks:
                    tally = exercise.checks.setdefault(check.name, Check(check.description))
                    tally.outcomes[check.status] += 1
            if not loading_trouble(result):
                self.add_failures(marks, result)

    def add_failures(self, marks: Marks, result: ExerciseResult) -> None:
        failures = [check for check in result.failures if check.name != FILE_RUNS]
        named = {c.mistake_id or as_message(c.mistake).id: c.mistake for c in failures if c.mistake}
        for mistake_id, wording in named.items():
            lesson = self.named.setdefault((result.name, mistake_id), Lesson(result.name))
            lesson.students.append(marks)
            lesson.wordings[wording] += 1
        # A function's other failures mostly follow from its named mistake, or else from its first.
        explained = {function_of(check) for check in failures if check.mistake}
        for check in failures:
            if function_of(check) not in explained:
                explained.add(function_of(check))
                self.unnamed[result.name, behaviour_of(check)].append(marks)

    def lessons(self) -> list[Lesson]:
        """The commonest first."""
        lessons = [*self.named.values(), *self.unnamed_lessons()]
        return sorted(lessons, key=lambda lesson: (-len(lesson.students), lesson.exercise))

    def unnamed_lessons(self) -> Iterator[Lesson]:
        """Those who are like no one else are put together by the check that they failed."""
        loners: dict[tuple[str, Behaviour], list[Lesson]] = defaultdict(list)
        for (name, behaviour), students in self.unnamed.items():
            lesson = Lesson(name, students, behaviour=behaviour)
            if len(students) > 1:
                yield lesson
            else:
                loners[name, Behaviour(behaviour.check, behaviour.description)].append(lesson)
        for (name, check), lessons in loners.items():
            students = [lesson.students[0] for lesson in lessons]
            yield Lesson(name, students, behaviour=check) if len(lessons) > 1 else lessons[0]

    def unattempted(self) -> list[str]:
        idle = {"todo", "missing"}
        return [name for name, each in self.exercises.items() if idle.issuperset(each.outcomes)]

    def totals(self) -> list[float]:
        return [marks.total for marks in self.everyone + self.absent if marks.total is not None]

    def averages(self) -> dict[str, float]:
        totals = self.totals()
        if not totals:
            return {}
        return {"median": statistics.median(totals), "mean": statistics.fmean(totals)}

    def histogram(self) -> list[int]:
        """How many totals fall in each tenth of the points. The last includes full marks."""
        most = self.terms.most
        counts = Counter(min(int(total * BARS / most), BARS - 1) for total in self.totals())
        return [counts[bar] for bar in range(BARS)]


def function_of(check: CheckResult) -> str:
    return check.name.rpartition(".")[0]


def behaviour_of(check: CheckResult) -> Behaviour:
    texts = check.message, check.example, check.got, check.expected
    return Behaviour(check.name, check.description, *((t or "")[:LONGEST_SAMPLE] for t in texts))
