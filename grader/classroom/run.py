"""`grade class`: from a download to marks, feedback and a report."""

import tempfile
import zipfile
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain

from grader.batch.grading import grade
from grader.cache import Cache
from grader.classroom import adjustments, outputs, pages
from grader.classroom.diff import solutions_in
from grader.classroom.entering import Entering
from grader.classroom.gradebooks import Gradebook, read_gradebook, read_groups
from grader.classroom.grading import GradeAll, grade_each, read_submission
from grader.classroom.ledger import read_ledger
from grader.classroom.marks import grades_csv
from grader.classroom.outputs import Outputs, open_outputs
from grader.classroom.overview import Overview
from grader.classroom.recipients import recipients_of
from grader.classroom.recording import Recorder
from grader.classroom.request import Request
from grader.classroom.returns import Returns
from grader.classroom.spreadsheets import to_csv
from grader.classroom.summary import kept_edits, summary
from grader.classroom.terms import Terms
from grader.errors import UsageError
from grader.intake.roster import Roster, open_download
from grader.options import Options
from grader.views.terminal import say, track


def grade_class(request: Request) -> int:
    inputs = [request.download, request.gradebook, request.groups]
    with open_outputs(request.out, inputs=inputs) as folder, ExitStack() as stack:
        try:
            return grade_into(folder, request, stack)
        finally:
            for line in kept_edits(folder):
                say(line, "yellow")


def grade_into(folder: Outputs, request: Request, stack: ExitStack) -> int:
    """All input is read and checked before any output changes."""
    ledger = read_ledger(folder)
    if remembered := " ".join(request.remembered(ledger)):
        say(f"As in the last run: {remembered}")
    options, terms = request.settle(ledger)
    solutions = solutions_in(request.solutions, options)
    book = gradebook_of(request)
    roster = stack.enter_context(open_download(request.download, out=request.out, options=options))
    require_lateness(terms, roster, book)
    recipients = recipients_of(roster.students, book, by_group=bool(request.groups))
    decisions = adjustments.read_adjustments(folder.path(outputs.ADJUSTMENTS), recipients, terms)
    if not folder.path(outputs.LEDGER).exists():  # the cache is of use only with its seed
        ledger.save(folder)

    readings = (read_submission(student, terms.names, options) for student in roster.students)
    stream = stack.enter_context(closing(grade_each(readings, judge_for(request, options))))
    graded = chain([next(stream)], stream)  # a judge that refuses leaves the outputs as they were
    ledger.save(folder)
    if not folder.path(outputs.ADJUSTMENTS).exists():
        folder.replace(outputs.ADJUSTMENTS, to_csv([adjustments.HEADER]))

    overview = Overview(terms)
    sections = stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8"))  # noqa: SIM115
    entering = Entering(book, ledger, terms, replace=request.replace_grades) if book else None
    with folder.open(outputs.RETURNS) as file, zipfile.ZipFile(file, "w") as archive:
        returns = Returns(archive, recipients, book, terms)
        recorder = Recorder(overview, folder, sections, returns, book, entering, decisions, options)
        count = len(roster.students)
        for who, each in zip(recipients[:count], track(graded, count, "Grading"), strict=True):
            recorder.handed_in(who, *each)
        may_be_unmatched = not all(marks.who.person for marks in overview.everyone)
        for who in recipients[count:]:
            recorder.absent(who, may_be_unmatched=may_be_unmatched)

    everyone = overview.everyone + overview.absent
    changes = ledger.give(everyone)
    sections.seek(0)
    chunks = iter(partial(sections.read, 2**16), "")
    page = pages.report_page(
        overview,
        chunks,
        strays=roster.strays,
        changes=changes,
        solutions=solutions,
        options=options,
    )
    with folder.open(outputs.REPORT) as file:
        file.writelines(chunk.encode() for chunk in page)
    folder.write(outputs.GRADES, grades_csv(terms.names, everyone))
    if entering:
        folder.write(outputs.GRADEBOOK, entering.book.to_csv())
        ledger.columns[entering.book.title] = entering.column
    ledger.save(folder)
    for line in summary(recorder, roster, changes, moved=folder.finish()):
        say(line)
    return 3 if overview.faults else 0


def gradebook_of(request: Request) -> Gradebook | None:
    book = read_gradebook(request.gradebook, request.assignment) if request.gradebook else None
    if book and request.groups:
        read_groups(request.groups, book)
    return book


def require_lateness(terms: Terms, roster: Roster, book: Gradebook | None) -> None:
    is_moodle = any(student.owner.system == "Moodle" for student in roster.students)
    if terms.late_penalty and is_moodle and not book:
        raise UsageError(
            "Only Moodle's grading worksheet says who was late. For --late-penalty, add "
            "--gradebook FILE, or turn the penalty off with --late-penalty 0."
        )


def judge_for(request: Request, options: Options) -> GradeAll:
    private = request.download, request.out, request.gradebook, request.groups, request.solutions
    return partial(
        grade,
        options=options,
        cache=Cache(request.out / ".cache"),
        jobs=request.jobs,
        confined=not request.unconfined,
        private=[path for path in private if path],
        scheduler=request.scheduler,
    )
