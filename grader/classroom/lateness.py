"""How late the LMS says that work was. A day that has begun counts as one."""

import math
import re

from msgspec import Struct

from grader.classroom.gradebooks import Gradebook
from grader.classroom.recipients import Recipient
from grader.classroom.spreadsheets import find_column

DAYS = {"year": 365, "day": 1, "hour": 1 / 24, "min": 1 / 1440, "sec": 1 / 86400}
SPAN = rf"(\d+)\s+({'|'.join(DAYS)})[a-z]*\s+"
LATE = re.compile(rf"(?:{SPAN})+late", re.IGNORECASE)
SOME_TIME = re.compile(r"\s-\s.*\d")  # Moodle joins the parts of a status with dashes


class Lateness(Struct):
    days: float | None = 0  # None when the status cannot be read
    is_at_least: bool = False  # Canvas says only that it was late


def lateness_of(who: Recipient, book: Gradebook | None) -> Lateness:
    person = who.marked[0].person
    if book and book.system == "Moodle" and person:
        status = find_column(book.rows[0], "status")
        if status is not None and find_column(book.rows[0], "grade") is not None:
            return Lateness(days_in(person.row[status]))
        # In another language, lateness cannot be told from an extension.
        if who.student and any(map(SOME_TIME.search, person.row[2 : book.column])):
            return Lateness(None)
    if who.student and any(upload.late for upload in who.student.uploads):
        return Lateness(1, is_at_least=True)
    return Lateness()


def days_in(status: str) -> int:
    spans = re.findall(SPAN, late[0].lower()) if (late := LATE.search(status)) else []
    return math.ceil(sum(int(count) * DAYS[unit] for count, unit in spans))
