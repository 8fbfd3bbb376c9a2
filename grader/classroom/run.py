"""`grade class`: from a download to marks, feedback and a report."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from grader.batch.grading import grade
from grader.cache import Cache
from grader.classroom import outputs, pages
from grader.classroom.gradebooks import Gradebook, read_gradebook, to_number
from grader.classroom.marks import Marks, grade_each, number
from grader.classroom.outputs import Outputs
from grader.classroom.overview import Overview
from grader.classroom.spreadsheets import grades_csv
from grader.errors import UsageError
from grader.intake.roster import Roster, open_download
from grader.intake.submissions import Submission
from grader.options import Options
from grader.results import ExerciseResult, Report
from grader.views.terminal import say, track

MOST_NAMED = 5  # in one line of the terminal; the report names everyone


def grade_class(
    path: Path,
    out: Path,
    *,
    names: list[str],
    options: Options,
    gradebook: Path | None,
    assignment: str | None,
    solutions: Path | None,
    jobs: int | None,
    scheduler: str | None,
    confined: bool,
) -> int:
    if assignment is not None and gradebook is None:
        raise UsageError("--assignment names a column of the gradebook: add --gradebook FILE.")
    folder = Outputs(out, inputs=[path, gradebook])
    book = read_gradebook(gradebook, assignment) if gradebook else None
    overview = Overview(names)

    with ExitStack() as stack:
        roster = stack.enter_context(open_download(path, out=out, options=options))
        if book:
            book.match(roster.students)
        judge = partial(
            grade,
            options=options,
            cache=Cache(out / ".cache"),
            jobs=jobs,
            confined=confined,
            private=[each for each in (path, out, gradebook, solutions) if each],
            scheduler=scheduler,
        )
        submissions = (Submission(student, names, options) for student in roster.students)
        stream = stack.enter_context(closing(grade_each(submissions, judge)))
        graded = chain([next(stream)], stream)  # a judge that refuses leaves `out` as it was
        moved = folder.prepare(planned_files(roster, book))

        sections = stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8"))
        record(graded, len(roster.students), overview, folder, sections, options)
        absent = enter_marks(book, overview) if book else []
        sections.seek(0)
        page = pages.report_page(
            overview,
            iter(partial(sections.read, 2**16), ""),
            absent=absent,
            strays=roster.strays,
            solutions=solutions,
            options=options,
        )
        folder.stream(outputs.REPORT, page)

    folder.write(outputs.GRADES, grades_csv(names, overview.everyone + absent))
    if book:
        folder.write(outputs.GRADEBOOK, book.to_csv())
    for line in summary(overview, roster, book, out, moved):
        say(line)
    return 3 if overview.faults else 0


def planned_files(roster: Roster, book: Gradebook | None) -> list[str]:
    keys = [student.key for student in roster.students]
    files = [*map(outputs.feedback_file, keys), *map(outputs.results_file, keys)]
    return [*files, outputs.GRADEBOOK] if book else files


def record(
    graded: Iterator[tuple[Submission, list[ExerciseResult]]],
    count: int,
    overview: Overview,
    folder: Outputs,
    sections: IO[str],
    options: Options,
) -> None:
    """Write all that concerns each student as they finish, and keep only their marks."""
    for submission, results in track(graded, count, "Grading"):
        marks = Marks.of(submission, results)
        report = Report.of(results, device=options.device, seed=options.seed)
        folder.write(outputs.results_file(marks.key), report.to_json().encode())
        folder.write(outputs.feedback_file(marks.key), pages.feedback_page(marks, report))
        sections.write(pages.student_section(marks, submission, results))
        overview.add(marks, results)


def enter_marks(book: Gradebook, overview: Overview) -> list[Marks]:
    """Fill in the gradebook. Returns those in it who handed in nothing."""
    for marks in overview.everyone:
        if note := book.fill(marks, overview.names):
            marks.notes.append(note)
    note = "Handed in nothing."
    if len(book.matched) < len(overview.everyone):
        note = "Handed in nothing, or under a name that matched no row of the gradebook."
    blank: list[float | None] = [None] * len(overview.names)
    return [Marks(person.name, person.id, blank, [note]) for person in book.absent()]


def summary(
    overview: Overview, roster: Roster, book: Gradebook | None, out: Path, moved: int
) -> Iterator[str]:
    everyone = overview.everyone
    systems = Counter(student.owner.system for student in roster.students)
    layouts = ", ".join(f"{system}: {count}" for system, count in systems.items())
    yield f"Graded {len(everyone)} student{'s' * (len(everyone) != 1)} ({layouts})."
    if averages := overview.averages():
        yield f"The median is {number(averages['median'])} of {overview.most}."
    groups = {
        "Attempted by no one, yet part of the total (see --only)": overview.unattempted(),
        "The grader itself broke, so these have no total; run again for": overview.faults,
        "No total yet": [marks.key for marks in everyone if marks.total is None],
        "With a note in grades.csv": [marks.key for marks in everyone if marks.notes],
        "Files that belong to no student": roster.strays,
    }
    if book:
        groups["Not in the gradebook"] = [m.key for m in everyone if m.key not in book.matched]
        groups["Handed in nothing"] = [person.name for person in book.absent()]
    for title, members in groups.items():
        if members:
            more = f" and {len(members) - MOST_NAMED} more" if len(members) > MOST_NAMED else ""
            yield f"{title}: {'; '.join(members[:MOST_NAMED])}{more}"
    if moved:
        yield f"Files of an earlier run that no longer apply are now in {out / outputs.PREVIOUS}."
    if book:
        scale = f"scaled to {book.points}" if to_number(book.points) else f"out of {overview.most}"
        column = book.rows[0][book.column]
        yield f"Import {out / outputs.GRADEBOOK} into {book.system}: {column}, {scale}."
    yield f"Open {out / outputs.REPORT}. The marks are in {out / outputs.GRADES}."
