"""Writes all that concerns each student as they finish, and keeps only their marks."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from msgspec import Struct

from grader.classroom import outputs, pages
from grader.classroom.adjustments import Decision
from grader.classroom.entering import Entering
from grader.classroom.gradebooks import Gradebook
from grader.classroom.grading import Reading
from grader.classroom.lateness import lateness_of
from grader.classroom.marks import Marks, marks_of
from grader.classroom.outputs import Outputs
from grader.classroom.overview import Overview
from grader.classroom.recipients import Recipient
from grader.classroom.returns import Returns
from grader.options import Options
from grader.results import ExerciseResult, Report


class Recorder(Struct):
    overview: Overview
    folder: Outputs
    sections: IO[str]  # of the report
    returns: Returns
    book: Gradebook | None
    entering: Entering | None
    decisions: dict[str, Decision]
    options: Options

    def handed_in(self, who: Recipient, reading: Reading, results: list[ExerciseResult]) -> None:
        for result in (result for result in results if result.status == "error"):
            self.overview.faults.setdefault(who.key, (result.error or "").strip().split("\n")[-1])
        shared = self.marks(who, results, reading.notes)
        if who.members:
            self.feed_back(shared, results)
        for one in who.marked:
            marks = self.marks(one, results, reading.notes) if one.team else shared
            if (marks.total, marks.comments) != (shared.total, shared.comments):
                self.returns.by_hand.append(one.key)  # an LMS may give a whole team the one page
            with self.kept_to(marks, "record"):
                report = Report.of(results, device=self.options.device, seed=self.options.seed)
                self.folder.write(outputs.results_file(who.key), report.to_json().encode())
            self.feed_back(marks, results)
            self.file(marks, results, reading)

    def absent(self, who: Recipient, *, may_be_unmatched: bool) -> None:
        """No zero is entered for them, unless the instructor has set one of their marks."""
        decision = self.decisions.get(who.key, Decision())
        results = [ExerciseResult(name, "missing") for name in self.overview.terms.names]
        marks = self.marks(who, results, [])
        if not decision.scores:
            blank: dict[str, float | None] = dict.fromkeys(marks.scores)
            marks = Marks(who, blank, marks.states, comments=marks.comments)
        doubt = ", or under a name that matched no row of the gradebook" * may_be_unmatched
        marks.remarks.insert(0, f"Handed in nothing{doubt}.")
        if decision.scores or decision.comments:
            self.feed_back(marks, results)
        self.file(marks, results, None)

    def marks(self, who: Recipient, results: list[ExerciseResult], notes: list[str]) -> Marks:
        decision = self.decisions.get(who.key, Decision())
        marks = marks_of(who, results, self.overview.terms, decision, lateness_of(who, self.book))
        marks.notes += notes
        return marks

    def feed_back(self, marks: Marks, results: list[ExerciseResult]) -> None:
        with self.kept_to(marks, "feedback"):
            page = pages.feedback_page(marks, results, self.overview.terms)
            self.returns.add(marks, results, page)
            self.folder.write(outputs.feedback_file(marks.who.key), page)

    def file(self, marks: Marks, results: list[ExerciseResult], reading: Reading | None) -> None:
        if self.entering:
            self.entering.enter(marks)
        self.overview.add(marks, results)
        if outputs.feedback_file(marks.who.key) in self.folder.written or reading:
            with self.kept_to(marks, "part of the report"):
                terms = self.overview.terms
                self.sections.write(pages.student_section(marks, results, terms, reading))

    @contextmanager
    def kept_to(self, marks: Marks, what: str) -> Iterator[None]:
        """The mark stands, and so do all other students' pages."""
        try:
            yield
        except Exception as error:
            cause = traceback.format_exception_only(error)[-1].strip()
            marks.remarks.append(f"Their {what} could not be written ({cause}).")
            self.overview.faults.setdefault(marks.who.key, cause)
