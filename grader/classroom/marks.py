"""From verdicts, lateness and the instructor's decisions to one person's marks."""

from collections.abc import Iterable

from msgspec import Struct

from grader.classroom import wording
from grader.classroom.adjustments import Decision
from grader.classroom.lateness import Lateness
from grader.classroom.recipients import Recipient
from grader.classroom.spreadsheets import to_csv
from grader.classroom.terms import Terms, number
from grader.messages import Message
from grader.results import ExerciseResult
from grader.views.text import plain

LONGEST_CELL = 30_000  # Excel's limit is 32,767
AT_LEAST = "Canvas does not say how late, so one day is counted: days_late sets more."
UNREAD = "The worksheet's status may say late, but is not in English: set days_late, to 0 if not."


class Marks(Struct):
    """A row of grades.csv: all that is remembered of someone once their pages are written."""

    who: Recipient
    scores: dict[str, float | None]  # None where there is no mark yet, which is not a zero
    states: dict[str, str]  # a result's status, or "adjusted"
    total: float | None = None
    days_late: float = 0
    penalty: float = 0
    comments: list[tuple[str, str]] = []
    notes: list[str] = []  # for the student too
    remarks: list[str] = []  # for the instructor alone

    @property
    def all_notes(self) -> list[str]:
        comments = [f"Comment{name and ' on '}{name}: {text}" for name, text in self.comments]
        return [*self.notes, *self.remarks, *comments]


def marks_of(
    who: Recipient,
    results: list[ExerciseResult],
    terms: Terms,
    decision: Decision,
    lateness: Lateness,
) -> Marks:
    earned = {result.name: terms.score(result) for result in results}
    states: dict[str, str] = {result.name: result.status for result in results}
    marks = Marks(
        who, earned | decision.scores, states | dict.fromkeys(decision.scores, "adjusted")
    )
    marks.comments = decision.comments
    marks.notes += [wording.why_unmarked(r) for r in results if marks.scores[r.name] is None]
    if who.student:
        marks.notes += wording.loading_notes([r for r in results if r.name not in decision.scores])
    for name, score in decision.scores.items():
        instead = "" if earned[name] is None else f", not {number(earned[name])}"
        marks.remarks.append(f"Adjusted: {name} is {number(score)}{instead}.")
    marks.remarks += filter(None, [who.team and f"Team: {who.team}.", who.remark])

    given = [score for score in marks.scores.values() if score is not None]
    if len(given) == len(results):
        marks.total = round(sum(given), 2)
    if decision.days_late == 0 and lateness.days != 0:
        marks.notes.append(Message("An extension was granted."))
    if decision.days_late is not None:
        lateness = Lateness(decision.days_late)
    marks.days_late = lateness.days or 0
    if terms.late_penalty and lateness.days != 0:
        penalise(marks, lateness, terms.late_penalty)
    return marks


def penalise(marks: Marks, lateness: Lateness, percent_a_day: float) -> None:
    if lateness.days is None:
        marks.total = None
        marks.remarks.append(UNREAD)
    elif marks.total is not None:
        percent = min(percent_a_day * lateness.days, 100)
        marks.penalty = round(marks.total * percent / 100, 2)
        note = Message(
            "Days late: {days}. That takes {percent}% off {total}, which is {penalty}.",
            days=number(lateness.days),
            percent=number(percent),
            total=number(marks.total),
            penalty=number(marks.penalty),
        )
        marks.total = round(marks.total - marks.penalty, 2)
        marks.notes.append(note)
        marks.remarks += [AT_LEAST] * lateness.is_at_least


def grades_csv(names: list[str], everyone: Iterable[Marks]) -> bytes:
    def row(marks: Marks) -> list[str]:
        who = plain(marks.who.name), plain(marks.who.id)
        scores = map(number, [*marks.scores.values(), marks.total])
        notes = plain(" ".join(marks.all_notes))[:LONGEST_CELL]
        return [*who, *scores, "yes" if marks.days_late else "", notes]

    return to_csv([["student", "id", *names, "total", "late", "notes"], *map(row, everyone)])
