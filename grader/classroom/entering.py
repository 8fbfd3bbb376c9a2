"""Enters marks in a gradebook, and leaves alone what anyone else has entered there."""

import hashlib
import re

from grader.classroom.gradebooks import Gradebook, Person
from grader.classroom.ledger import Column, Ledger
from grader.classroom.marks import Marks
from grader.classroom.spreadsheets import find_column, to_number
from grader.classroom.terms import Terms, number

SIGNATURE = "Gradlings: "
OUR_COMMENT = re.compile(rf"{SIGNATURE}(?:\w+ [\d.]+/[\d.]+,?\s*)+(?:late -[\d.]+)?")


class Entering:
    def __init__(self, book: Gradebook, ledger: Ledger, terms: Terms, *, replace: bool) -> None:
        self.book, self.terms, self.replace = book, terms, replace
        self.left: list[str] = []  # a line for each cell that is someone else's, and differs
        self.shares = {} if book.title in ledger.columns else ledger.shares_entered
        last = ledger.columns.get(book.title, Column())
        cells = sorted((person.id, self.cell(person)) for person in book.people)
        self.column = Column(hashlib.sha256(ascii(cells).encode()).hexdigest())
        # The same export again cannot show a newer decision than those that we saw last time.
        is_same_export = self.column.digest == last.digest
        for person in (person for person in book.people if person.id in last.wrote):
            if is_same_export or to_number(self.cell(person)) == last.wrote[person.id]:
                self.column.wrote[person.id] = last.wrote[person.id]

    def cell(self, person: Person) -> str:
        return person.row[self.book.column].strip()

    def scaled(self, share: float) -> float:
        return float(number(share * (to_number(self.book.points) or self.terms.most)))

    def enter(self, marks: Marks) -> None:
        if (person := marks.who.person) is None:
            return
        before = self.cell(person)
        if marks.who.key in self.shares:
            earlier = self.scaled(self.shares[marks.who.key])
            if to_number(before) == earlier:
                self.column.wrote[person.id] = earlier
        is_ours = person.id in self.column.wrote
        if marks.total is None:
            if before and is_ours:
                marks.remarks.append(f"The gradebook still has {before}, from an earlier run.")
            return
        grade = self.scaled(marks.total / self.terms.most)
        is_decided = before and not is_ours and to_number(before) != grade
        if before.upper() == "EX":
            marks.remarks.append("Excused in the gradebook, and left so.")
        elif is_decided and not self.replace:
            marks.remarks.append(f"The gradebook has {before}, which is left: not {number(grade)}.")
            self.left.append(f"{person.name}: {before} is left, and ours is {number(grade)}")
        elif not before or is_ours or self.replace:
            marks.remarks += [f"Replaces {before} in the gradebook."] * bool(is_decided)
            self.write(person, grade, marks)

    def write(self, person: Person, grade: float, marks: Marks) -> None:
        has_comma = re.search(r",\d\d?$", self.book.points)
        person.row[self.book.column] = number(grade).replace(".", "," if has_comma else ".")
        self.column.wrote[person.id] = grade
        column = find_column(self.book.rows[0], "feedback comments")
        if column is None:
            return
        if not (comment := " ".join(person.row[column].split())) or OUR_COMMENT.fullmatch(comment):
            parts = [
                f"{n} {number(s)}/{number(self.terms.worth(n))}" for n, s in marks.scores.items()
            ]
            parts += [f"late -{number(marks.penalty)}"] * bool(marks.penalty)
            person.row[column] = SIGNATURE + ", ".join(parts)
