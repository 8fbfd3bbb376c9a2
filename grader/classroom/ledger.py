"""ledger.json: what a results folder remembers, so that a rerun agrees and can say what changed."""

import secrets
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct, field

from grader.classroom.marks import Marks
from grader.classroom.outputs import GRADEBOOK, LEDGER, Outputs, results_file
from grader.classroom.terms import number
from grader.errors import UsageError


def secret_seed() -> int:
    """Far too many to try, and still a number that JSON and JavaScript hold exactly."""
    return 2**52 + secrets.randbits(52)


class Given(Struct):
    name: str
    scores: dict[str, float | None]
    total: float | None


class Column(Struct):
    """What we know of the assignment's column in the gradebook."""

    digest: str = ""  # of the cells as they were last exported
    wrote: dict[str, float] = {}  # by the person's id


class Ledger(Struct):
    format: int = 1
    seed: int = field(default_factory=secret_seed)
    examples: int | None = None
    course: str | None = None  # None for the one that comes with Gradlings
    only: list[str] = []
    points: dict[str, float] = {}
    late_penalty: float = 0.0
    given: dict[str, Given] = {}  # by the recipient's key
    columns: dict[str, Column] = {}  # by title
    shares_entered: dict[str, float] = {}  # by key, before there was a ledger: total / most

    def save(self, folder: Outputs) -> None:
        folder.replace(LEDGER, msgspec.json.format(msgspec.json.encode(self), indent=1))

    def give(self, everyone: list[Marks]) -> list[str]:
        """Returns a line for each person whose marks are not what they were."""
        before = self.given
        self.given = {
            marks.who.key: Given(marks.who.name, marks.scores, marks.total)
            for marks in everyone
            if marks.who.student or marks.total is not None
        }
        return list(changes(before, self.given)) if before else []


def changes(before: dict[str, Given], after: dict[str, Given]) -> Iterator[str]:
    def change(old: float | None, new: float | None) -> str:
        return f"{number(old) or 'no mark'} -> {number(new) or 'no mark'}"

    for key in after | before:
        old, new = before.get(key), after.get(key)
        totals = old.total if old else None, new.total if new else None
        name = (new or before[key]).name
        line = f"{name}{f' ({key})' * (key != name)}: {change(*totals)}"
        if not old or not new:
            yield line
        elif (old.total, old.scores) != (new.total, new.scores):
            moved = [
                f"{exercise} {change(old.scores.get(exercise), score)}"
                for exercise, score in new.scores.items()
                if score != old.scores.get(exercise)
            ]
            yield f"{line} ({', '.join(moved)})" if moved else line


class Scored(Struct):
    name: str
    score: float | None
    max_score: float


class Record(Struct):
    exercises: list[Scored]


def read_ledger(folder: Outputs) -> Ledger:
    file = folder.path(LEDGER)
    if not file.exists():
        return ledger_from_records(folder)
    try:
        return msgspec.json.decode(file.read_bytes(), type=Ledger)
    except (OSError, msgspec.MsgspecError) as error:
        raise UsageError(
            f"Cannot read {file}: {error}. It holds the class's seed. Put back a copy, or remove "
            "it and give the report's seed with --seed."
        ) from None


def ledger_from_records(folder: Outputs) -> Ledger:
    """For a folder that has none. Its seed is not taken: students' feedback may have shown it."""
    ledger = Ledger()
    for name in folder.earlier:
        key = Path(name).stem
        if name != results_file(key):
            continue
        try:
            exercises = msgspec.json.decode(folder.path(name).read_bytes(), type=Record).exercises
        except (OSError, msgspec.MsgspecError):
            continue
        scores = [each.score for each in exercises if each.score is not None]
        total = round(sum(scores), 2) if len(scores) == len(exercises) else None
        ledger.given[key] = Given(key, {each.name: each.score for each in exercises}, total)
        ledger.only = [each.name for each in exercises]
        if total is not None and GRADEBOOK in folder.earlier:
            ledger.shares_entered[key] = total / sum(each.max_score for each in exercises)
    return ledger
