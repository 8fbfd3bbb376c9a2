"""A Canvas gradebook export or a Moodle grading worksheet: who is in it, and where marks go."""

import re
from itertools import takewhile
from pathlib import Path

from msgspec import Struct

from grader.classroom.names import fold
from grader.classroom.spreadsheets import Row, find_column, read_csv, to_csv, to_number
from grader.errors import UsageError
from grader.intake.layouts import System

PARTICIPANT = re.compile(r"(\D+)(\d+)")  # "Participant 12", in any language
CANVAS_ASSIGNMENT = re.compile(r"(.*) \(\d+\) *", re.DOTALL)
# Other columns that a student's folder may be named after.
ALIASES = {"sis user id", "sis login id", "id number", "username", "email address"}


class Person(Struct):
    name: str
    id: str
    row: Row
    aliases: list[str] = []
    group: str = ""


class Gradebook(Struct):
    system: System
    rows: list[Row]  # the header first
    people: list[Person]
    column: int
    points: str  # what the assignment is out of, as written; empty when the file does not say
    written: list[int]  # the columns that go back to the LMS

    def __post_init__(self) -> None:
        aliases = [i for i, title in enumerate(self.rows[0]) if fold(title) in ALIASES]
        for person in self.people:
            person.aliases = [person.row[i].strip() for i in aliases if person.row[i].strip()]
        self.take_groups(find_column(self.rows[0], "group", "group name", "group_name"))

    def take_groups(self, column: int | None) -> None:
        for person in self.people:
            person.group = "" if column is None else person.row[column].strip()

    @property
    def title(self) -> str:
        """The same before and after Canvas has given a new assignment its number."""
        header = self.rows[0][self.column]
        return fold(match[1] if (match := CANVAS_ASSIGNMENT.fullmatch(header)) else header)

    def to_csv(self) -> bytes:
        rows = ([row[i] for i in self.written] for row in self.rows)
        return to_csv(row for row in rows if "".join(row).strip())


def read_gradebook(path: Path, assignment: str | None) -> Gradebook:
    rows = list(read_csv(path).values())
    # Headers are translated, so each system is known by its ids.
    if len(rows) > 1 and len(rows[0]) >= 3 and all(rows[0][:3]):
        ids = [PARTICIPANT.fullmatch(row[0].strip()) for row in rows[1:]]
        one_prefix = all(ids) and len({match[1] for match in ids if match}) == 1
        id_column = 2 if fold(rows[0][0]) == "lastname" else 1
        if one_prefix and fold(rows[0][id_column]) != "id":
            return moodle(rows, assignment)
        if fold(rows[0][id_column]) == "id" or rows[-1][id_column].strip().isdecimal():
            return canvas(rows, id_column, assignment)
    raise UsageError(
        f"{path} is neither a Canvas gradebook export (Student, ID, ...) nor a Moodle grading "
        "worksheet (Identifier, ..., Grade) with the header in its first row and students below."
    )


def canvas(rows: list[Row], id_column: int, assignment: str | None) -> Gradebook:
    header = rows[0]
    if assignment and fold(header[-1]) == "section":  # a bare roster: Canvas adds the assignment
        for row in rows:
            row.append(assignment if row is header else "")
    titles = {
        i: m[1] for i, title in enumerate(header) if (m := CANVAS_ASSIGNMENT.fullmatch(title))
    }
    if assignment is None:
        columns = list(titles)
    else:
        columns = [i for i, title in enumerate(header) if fold(title) == fold(assignment)]
        columns = columns or [i for i, title in titles.items() if fold(title) == fold(assignment)]
    if len(columns) != 1:
        problem = (
            f"{len(columns) or 'No'} columns are called {assignment!r}. " if assignment else ""
        )
        choices = ", ".join(repr(header[i]) for i in columns or titles or range(len(header)))
        raise UsageError(f"{problem}Name the gradebook's column with --assignment: {choices}.")
    column = columns[0]
    section = find_column(header, "section") or id_column
    # Above the students may stand a row of posting policies, and then the points possible.
    above = takewhile(lambda row: not row[id_column].strip(), rows[1:])
    points = next((row[column].strip() for row in above if row[0].strip()), "")
    if column <= section or (points and to_number(points) is None):
        raise UsageError(f"The column {header[column]!r} is not an assignment that takes points.")
    people = [
        Person(", ".join(row[:id_column]).strip(), row[id_column].strip(), row)
        for row in rows[1:]
        if row[id_column].strip()
    ]
    # An import sets every column that it is given, so no other assignment's may go back.
    identity = section + 1 if section > id_column else min([*titles, column])
    return Gradebook("Canvas", rows, people, column, points, [*range(identity), column])


def moodle(rows: list[Row], assignment: str | None) -> Gradebook:
    header, *body = rows

    def is_maximum(column: int) -> bool:
        values = {to_number(row[column]) for row in body}
        return len(values) == 1 and all(values)

    if find_column(header, "scale") is not None:
        raise UsageError("This Moodle assignment is graded on a scale. Change it to take points.")
    column = find_column(header, "grade")
    if column is None:
        column = find_column(header, assignment or "grade")
    if column is None:  # in any language, the grade stands just before the maximum
        maxima = [i for i in range(3, len(header)) if is_maximum(i)]
        if not maxima or maxima[0] < maxima[-1] - 1:
            choices = ", ".join(map(repr, header))
            raise UsageError(f"Name the worksheet's grade column with --assignment: {choices}.")
        column = maxima[-1] - 1
    maximum = find_column(header, "maximum grade") or column + 1
    has_maximum = maximum < len(header) and is_maximum(maximum)
    if not has_maximum and find_column(header, "maximum grade"):
        raise UsageError(f"The column {header[maximum]!r} must hold the same number in every row.")
    points = body[0][maximum].strip() if has_maximum else ""
    name = 0 if fold(header[1]) == "status" else 1  # anonymous marking leaves the names out
    people = [Person(row[name].strip(), re.sub(r"\D", "", row[0]), row) for row in body]
    return Gradebook("Moodle", rows, people, column, points, [*range(len(header))])


def read_groups(path: Path, book: Gradebook) -> None:
    """Canvas's export of a group set says who is in which group."""
    header, *rows = list(read_csv(path).values()) or [[]]
    user, group = find_column(header, "canvas_user_id"), find_column(header, "group_name")
    if user is None or group is None or book.system != "Canvas":
        raise UsageError(
            f"{path} must be the roster of a Canvas group set, with the columns canvas_user_id "
            "and group_name, and go with a Canvas gradebook."
        )
    groups = {row[user].strip(): row[group].strip() for row in rows}
    for person in book.people:
        person.group = groups.get(person.id, "")
