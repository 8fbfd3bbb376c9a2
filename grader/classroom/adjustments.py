"""adjustments.csv: the instructor's own decisions, which every run reads and none changes."""

from pathlib import Path

from msgspec import Struct

from grader.classroom.names import fold
from grader.classroom.recipients import Directory, Recipient
from grader.classroom.spreadsheets import Row, read_csv
from grader.classroom.terms import Terms, amount, number
from grader.errors import UsageError

HEADER = ["student", "exercise", "score", "days_late", "comment"]


class Decision(Struct):
    scores: dict[str, float] = {}
    days_late: float | None = None
    comments: list[tuple[str, str]] = []  # each with its exercise, or with "" for the whole

    def then(self, own: "Decision") -> "Decision":
        """A member's own decision comes on top of their team's."""
        days_late = self.days_late if own.days_late is None else own.days_late
        return Decision(self.scores | own.scores, days_late, self.comments + own.comments)


def read_adjustments(path: Path, recipients: list[Recipient], terms: Terms) -> dict[str, Decision]:
    """By the recipient's key. Every faulty line is named at once."""
    rows = read_csv(path) if path.exists() else {}
    if not rows:
        return {}
    first = next((line for line, row in rows.items() if "student" in titles(row)), None)
    if first is None:
        raise UsageError(f"{path} has lost its header. The first line is: {','.join(HEADER)}")
    header, directory = titles(rows[first]), Directory(recipients)
    if absent := [title for title in HEADER if header.count(title) > 1 or is_lost(title, header)]:
        raise UsageError(f"{path}, line {first}: there must be one column {absent[0]}.")
    decisions: dict[str, Decision] = {}
    faults = []
    for line, row in rows.items():
        try:
            if line > first or (line < first and sum(map(bool, row)) > 1):
                cells = cells_of(row, header)
                who = directory.find(cells["student"])
                add(cells, decisions.setdefault(who.key, Decision()), terms)
        except (LookupError, ValueError) as error:
            faults.append(f"{path}, line {line}: {error}")
    if faults:
        raise UsageError("\n".join([*faults, "Nothing was changed."]))
    for team in (each for each in recipients if each.key in decisions):
        for member in team.members:
            decisions[member.key] = decisions[team.key].then(decisions.get(member.key, Decision()))
    return decisions


def titles(row: Row) -> Row:
    return [fold(cell).replace(" ", "_") for cell in row]


def is_lost(title: str, header: Row) -> bool:
    """A column may be left out, but beside one that we do not know it may be misspelt."""
    return title not in header and not {*HEADER, ""}.issuperset(header)


def cells_of(row: Row, header: Row) -> dict[str, str]:
    if stray := [
        cell for title, cell in zip(header, row, strict=True) if cell.strip() and not title
    ]:
        raise ValueError(f"{stray[0]!r} is in no column. Put text with a comma in double quotes.")
    return dict.fromkeys(HEADER, "") | dict(zip(header, map(str.strip, row), strict=True))


def as_amount(cell: str) -> float | None:
    return amount(fold(cell).replace(",", "."))


def add(cells: dict[str, str], decision: Decision, terms: Terms) -> None:
    known = {fold(name): name for name in ["", *terms.names]}
    exercise = known.get(fold(cells["exercise"]).removesuffix(".py"))
    if exercise is None:
        raise ValueError(f"{cells['exercise']!r} is not one of {', '.join(terms.names)}.")
    if cells["score"]:
        if not exercise:
            raise ValueError("a score overrides the mark of one exercise: name it.")
        score, worth = as_amount(cells["score"]), terms.worth(exercise)
        if score is None or score > worth:
            raise ValueError(f"the score must be from 0 to {number(worth)}, not {cells['score']}.")
        if decision.scores.setdefault(exercise, score) != score:
            raise ValueError(f"an earlier line gives this student another score for {exercise}.")
    if cells["days_late"]:
        if (days := as_amount(cells["days_late"])) is None:
            raise ValueError(f"days_late must be 0 or more, not {cells['days_late']}.")
        if decision.days_late not in (None, days):
            raise ValueError("an earlier line gives this student another days_late.")
        decision.days_late = days
    if cells["comment"]:
        decision.comments.append((exercise, cells["comment"]))
