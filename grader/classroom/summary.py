"""What `grade class` says in the terminal."""

from collections import Counter
from collections.abc import Iterator

from grader.classroom import outputs
from grader.classroom.outputs import Outputs
from grader.classroom.recording import Recorder
from grader.classroom.spreadsheets import to_number
from grader.classroom.terms import number
from grader.intake.roster import Roster

MOST_NAMED = 5  # in one line of the terminal; the report names everyone


def some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return "; ".join(names[:MOST_NAMED]) + more


def summary(recorder: Recorder, roster: Roster, changes: list[str], moved: int) -> Iterator[str]:
    overview, book, out = recorder.overview, recorder.book, recorder.folder.folder
    everyone, most = overview.everyone, number(overview.terms.most)
    by_hand = [*dict.fromkeys(recorder.returns.by_hand)]
    systems = Counter(student.owner.system for student in roster.students)
    layouts = ", ".join(f"{system}: {count}" for system, count in systems.items())
    yield f"Graded {len(everyone)} student{'s' * (len(everyone) != 1)} ({layouts})."
    if averages := overview.averages():
        yield f"The median is {number(averages['median'])} of {most}."
    groups = {
        "Attempted by no one, yet part of the total (see --only)": overview.unattempted(),
        "The grader itself broke, so run again for": [*overview.faults],
        "The cause": [*dict.fromkeys(overview.faults.values())][:1],
        "No total yet": [marks.who.name for marks in everyone if marks.total is None],
        "With a note in grades.csv": [marks.who.name for marks in everyone if marks.all_notes],
        "Files that belong to no student": roster.strays,
        "Not entered in the gradebook (the notes say why)": [
            marks.who.key for marks in everyone if book and not marks.who.person
        ],
        "Handed in nothing": [marks.who.name for marks in overview.absent],
        f"{outputs.RETURNS} may not reach these, so return their pages by hand": by_hand,
    }
    yield from (f"{title}: {some(names)}" for title, names in groups.items() if names)
    if changes:
        yield "Changed since the last run:"
        yield from (f"  {line}" for line in changes)
    if recorder.entering and recorder.entering.left:
        yield "Someone else entered these grades. To replace them, add --replace-grades:"
        yield from (f"  {line}" for line in recorder.entering.left)
    if overview.terms.late_penalty and not systems.keys() & {"Canvas", "Moodle"}:
        yield f"This download does not say who was late. Set days_late in {outputs.ADJUSTMENTS}."
    if "Moodle" in systems and not book:
        yield "If these are teams, add --gradebook: only the worksheet says who is in each."
    if recorder.options.course.sealed:
        yield "This is a handout, whose cases students have. For credit, name your own --course."
    if moved:
        yield f"Files of an earlier run that no longer apply are now in {out / outputs.PREVIOUS}."
    if book:
        scale = f"scaled to {book.points}" if to_number(book.points) else f"out of {most}"
        column = book.rows[0][book.column]
        yield f"Import {out / outputs.GRADEBOOK} into {book.system}: {column}, {scale}."
    yield f"Open {out / outputs.REPORT}. The marks are in {out / outputs.GRADES}."
    yield f"The feedback to return is in {out / outputs.RETURNS}."


def kept_edits(folder: Outputs) -> Iterator[str]:
    if folder.kept:
        what = "were changed by hand" if folder.has_hashes else "may have been changed by hand"
        yield f"These {what}, so copies are kept in {folder.copies}: {some(sorted(folder.kept))}"
        yield f"A decision lasts through every rerun in {folder.path(outputs.ADJUSTMENTS)}."
