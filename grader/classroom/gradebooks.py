"""Fill in a Canvas gradebook export or a Moodle grading worksheet."""

import re
from collections import Counter, defaultdict
from itertools import takewhile
from pathlib import Path

from msgspec import Struct

from grader.classroom.marks import Marks, number
from grader.classroom.spreadsheets import read_csv, to_csv
from grader.errors import UsageError
from grader.intake.layouts import System
from grader.intake.roster import Student
from grader.results import POINTS

Row = list[str]

PARTICIPANT = re.compile(r"(\D+)(\d+)")  # "Participant 12", in any language
CANVAS_ASSIGNMENT = re.compile(r"(.*) \(\d+\) *", re.DOTALL)
# Other columns that a student's folder may be named after.
ALIASES = {"sis user id", "sis login id", "id number", "username", "email address"}
SIGNATURE = "Gradlings: "


class Person(Struct):
    name: str
    id: str
    row: Row


class Gradebook(Struct):
    system: System
    rows: list[Row]  # the header first
    people: list[Person]
    column: int
    points: str  # what the assignment is out of, as written; empty when the file does not say
    matched: dict[str, Person] = {}  # by the student's key

    def match(self, students: list[Student]) -> None:
        """By the LMS's id. A folder's name may be any id or name that only one person has."""
        by_id, by_alias = defaultdict(list), defaultdict(list)
        aliases = [i for i, title in enumerate(self.rows[0]) if fold(title) in ALIASES]
        for person in self.people:
            by_id[person.id].append(person)
            for alias in {fold(person.name), person.id, *(fold(person.row[i]) for i in aliases)}:
                by_alias[alias].append(person)
        found = {}
        for student in students:
            owner = student.owner
            people = by_id[owner.id] if owner.system == self.system else by_alias[fold(owner.label)]
            if len(people) == 1:
                found[student.key] = people[0]
        claims = Counter(person.id for person in found.values())
        self.matched = {key: person for key, person in found.items() if claims[person.id] == 1}
        if not self.matched:
            raise UsageError(
                f"No one in this {self.system} gradebook matches a submission, such as "
                f"{students[0].owner.label!r}. Export it from the same course and assignment."
            )

    def absent(self) -> list[Person]:
        present = {person.id for person in self.matched.values()}
        return [person for person in self.people if person.id not in present]

    def fill(self, marks: Marks, names: list[str]) -> str | None:
        """Enter one student's total. Returns a note when that needs a look."""
        person = self.matched.get(marks.key)
        if person is None:
            return "Not entered in the gradebook: no row there is theirs alone."
        before = person.row[self.column].strip()
        if marks.total is None:
            return None
        if before.upper() == "EX":
            return "Excused in the gradebook, and left so."
        most = POINTS * len(names)
        grade = number(marks.total / most * (to_number(self.points) or most))
        decimal_comma = re.search(r",\d\d?$", self.points)
        person.row[self.column] = grade.replace(".", ",") if decimal_comma else grade
        comments = find_column(self.rows[0], "feedback comments")
        if comments is not None and person.row[comments][: len(SIGNATURE)] in ("", SIGNATURE):
            scores = zip(names, map(number, marks.scores), strict=True)
            person.row[comments] = SIGNATURE + ", ".join(f"{n} {s}/{POINTS}" for n, s in scores)
        if before and to_number(before) != float(grade):
            return f"Replaces {before} in the gradebook."
        return None

    def to_csv(self) -> bytes:
        return to_csv(self.rows)


def read_gradebook(path: Path, assignment: str | None) -> Gradebook:
    rows = read_csv(path)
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
    return Gradebook("Canvas", rows, people, column, points)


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
    people = [Person(row[1].strip(), re.sub(r"\D", "", row[0]), row) for row in body]
    return Gradebook("Moodle", rows, people, column, points)


def fold(text: str) -> str:
    return " ".join(text.split()).casefold()


def find_column(header: Row, title: str) -> int | None:
    return next((i for i, cell in enumerate(header) if fold(cell) == fold(title)), None)


def to_number(text: str) -> float | None:
    """Both systems write at most two decimals, after a point or a comma: 1,000.50 or 1.000,5."""
    match = re.fullmatch(r"(\d+|[1-9]\d{0,2}(?:[.,\s]\d{3})+)(?:[.,](\d+))?", text.strip())
    return float(re.sub(r"\D", "", match[1]) + "." + (match[2] or "0")) if match else None
