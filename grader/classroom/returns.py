"""feedback.zip: everyone's feedback, named as their LMS wants it for one upload."""

import io
import json
import re
import textwrap
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from grader.classroom import wording
from grader.classroom.gradebooks import Gradebook
from grader.classroom.marks import Marks
from grader.classroom.recipients import Recipient
from grader.classroom.terms import Terms
from grader.intake.archives import Folder
from grader.intake.filenames import safe_stem
from grader.intake.layouts import Upload
from grader.results import ExerciseResult
from grader.views.text import WIDTH, failure_text, plain

CANVAS_TYPES = [".txt", ".py", ".ipynb", ".zip", ".html"]  # the later, the better to read


class Returns:
    def __init__(
        self,
        archive: zipfile.ZipFile,
        recipients: list[Recipient],
        book: Gradebook | None,
        terms: Terms,
    ) -> None:
        self.archive, self.terms = archive, terms
        self.is_for_moodle = bool(book and book.system == "Moodle")
        self.by_hand: list[str] = []  # the keys of those whom no upload is sure to reach
        self.groups = {
            each.student.owner.id: each.name for each in recipients if each.student and each.members
        }
        self.participants = {person.id for person in book.people} if book else set()

    def add(self, marks: Marks, results: list[ExerciseResult], page: bytes) -> None:
        who = marks.who
        system = who.student.owner.system if who.student else None
        if system == "Canvas" and who.team:  # who reads what their group is sent
            return
        if system == "Canvas":
            self.add_for_canvas(marks, results, page)
        elif system == "Moodle" or (self.is_for_moodle and who.person):
            self.add_for_moodle(who, page)
        else:
            add_file(self.archive, f"{who.key}.html", page)

    def add_for_moodle(self, who: Recipient, page: bytes) -> None:
        """For teams, newer versions read the number as a group's and older as a participant's.

        So both are written, but never a number that could mean either.
        """
        id = who.person.id if who.person else who.student.owner.id if who.student else ""
        if who.person:
            is_unsure = self.groups.get(id, who.team) != who.team
        else:
            is_unsure = not id or id in self.participants
        if is_unsure:
            self.by_hand.append(who.key)
        else:
            name = safe_stem(who.name).replace("_", " ")
            add_file(self.archive, f"{name}_{id}_assignsubmission_file/feedback.html", page)

    def add_for_canvas(self, marks: Marks, results: list[ExerciseResult], page: bytes) -> None:
        """Canvas may show the file under the name of the student's own, so it is of that type."""
        assert marks.who.student
        owner, uploads = marks.who.student.owner, marks.who.student.uploads
        attachments = [each for each in uploads if each.order and not isinstance(each.node, Folder)]
        if not attachments:
            self.by_hand.append(marks.who.key)
            return
        upload = max(attachments, key=lambda u: (rank(u), u.order))
        text = plain("\n".join(feedback_lines(marks, results, self.terms)))
        file = safe_stem(upload.name) + ("" if suffix(upload) in CANVAS_TYPES else ".html")
        # Canvas takes the first two numbers between underscores for the ids.
        name = re.sub(r"^(?=\d+$)", "x", safe_stem(owner.name).replace("_", ""))
        content = as_type(suffix(upload), text, page)
        add_file(self.archive, f"{name}_{owner.id}_{upload.order}_{file}", content)


def suffix(upload: Upload) -> str:
    return PurePosixPath(upload.name).suffix.lower()


def rank(upload: Upload) -> int:
    return CANVAS_TYPES.index(suffix(upload)) if suffix(upload) in CANVAS_TYPES else -1


def add_file(archive: zipfile.ZipFile, name: str, content: bytes) -> None:
    member = zipfile.ZipInfo(name)  # without a date, so that a rerun writes the same bytes
    member.external_attr = 0o100644 << 16
    archive.writestr(member, content, zipfile.ZIP_DEFLATED)


def as_type(suffix: str, text: str, page: bytes) -> bytes:
    match suffix:
        case ".py":
            lines = ["coding: utf-8", *text.splitlines()]
            return "".join(f"# {line}".rstrip() + "\n" for line in lines).encode()
        case ".txt":
            return text.encode()
        case ".ipynb":
            indented = "".join(f"    {line}\n" for line in text.splitlines())  # so it stays text
            cell = {"cell_type": "markdown", "metadata": {}, "source": indented}
            notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]}
            return json.dumps(notebook).encode()
        case ".zip":
            data = io.BytesIO()
            with zipfile.ZipFile(data, "w") as archive:
                add_file(archive, "feedback.html", page)
            return data.getvalue()
    return page


def feedback_lines(marks: Marks, results: list[ExerciseResult], terms: Terms) -> Iterator[str]:
    """What the feedback page says."""
    yield wording.title(marks.who.name)
    yield wording.total(marks.total, terms)
    comments = [wording.comment(text) for name, text in marks.comments if not name]
    yield from wrapped([*comments, *marks.notes, *wording.advice(results)])
    for result in results:
        name = result.name
        verdict = wording.verdict(marks.states[name], marks.scores[name], terms.worth(name))
        yield from ("", f"{name}: {verdict}")
        yield from wrapped(wording.comment(text) for on, text in marks.comments if on == name)
        is_counted = marks.states[name] != "adjusted"
        for check in result.failures:
            yield from ("", failure_text(check))
            if is_counted and (cost := wording.cost(check, result, terms)):
                yield cost
        yield from wrapped(wording.other_costs(result, terms) * is_counted + result.notes)


def wrapped(texts: Iterable[str]) -> Iterator[str]:
    return (textwrap.fill(line, WIDTH) for text in texts for line in text.splitlines())
