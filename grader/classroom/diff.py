"""`grade diff`: a student's code against the solution, as text and in behaviour."""

import contextlib
import difflib
import os
from collections.abc import Mapping
from pathlib import Path

from grader.batch.grading import grade
from grader.cache import Cache
from grader.classroom.recipients import Directory, recipients_of
from grader.errors import UsageError
from grader.intake import workbooks
from grader.intake.code_pages import decode
from grader.intake.roster import open_download
from grader.intake.submissions import Submission
from grader.messages import Message
from grader.options import Options
from grader.results import ExerciseResult, exit_code
from grader.sources import Task, task_for, without_docstrings
from grader.views.terminal import say, shortest, show_failure

STYLES = {"-": "red", "+": "green", "@": "dim"}
CONTEXT_LINES = 20

Answer = tuple[str, Task]  # with where it is


def is_own(folder: Path) -> bool:
    """The workbook that we are in, as against files that someone handed in."""
    with contextlib.suppress(UsageError):
        exercises = workbooks.find_exercises().resolve()
        return folder.resolve() in (exercises, exercises.with_name("solutions"))
    return False


def solutions_in(folder: Path | None, options: Options) -> Mapping[str, bytes]:
    if folder is None:
        return options.course.solutions()
    return {file.stem: file.read_bytes() for file in workbooks.find_exercises(folder).glob("*.py")}


def diff_folder(
    folder: Path | None,
    words: list[str],
    solutions: Path | None,
    options: Options,
    *,
    unconfined: bool,
) -> int:
    course = options.course
    if folder and folder.is_file():
        raise UsageError(f"{folder} is no folder. If it is a download, add --student WHO.")
    folder, names = workbooks.locate(course, words, folder)
    files = workbooks.Files(folder, options.limits, course, workbooks.named_files(words, folder))
    chosen = names or filter(course.is_graded, course.names)
    answers = [(str(shortest(files.file(name))), files.task(name)) for name in chosen]
    source = None if is_own(folder) else folder
    return compare(answers, source, solutions, options, is_named=bool(names), unconfined=unconfined)


def diff_student(
    download: Path,
    who: str,
    words: list[str],
    solutions: Path | None,
    options: Options,
    *,
    unconfined: bool,
) -> int:
    names = options.course.select(words)
    with open_download(download, out=Path(os.devnull), options=options) as roster:
        try:
            found = Directory(recipients_of(roster.students, None)).find(decode(os.fsencode(who)))
        except LookupError as error:
            such_as = ", ".join(student.key for student in roster.students[:3])
            raise UsageError(f"{error} Those of {download} begin with {such_as}.") from None
        assert found.student
        submission = Submission(found.student, names or options.course.names, options)
    for note in submission.notes:
        say(note, "yellow")
    answers = [
        (f"{found.key}: {' and '.join(v.chosen) or v.task.filename(name)}", v.task)
        for name, versions in submission.versions.items()
        for v in versions
    ]
    is_named = bool(names)
    return compare(answers, download, solutions, options, is_named=is_named, unconfined=unconfined)


def compare(
    answers: list[Answer],
    source: Path | None,
    folder: Path | None,
    options: Options,
    *,
    is_named: bool,
    unconfined: bool,
) -> int:
    """`source` is where someone else's answers lie, and `folder` where the solutions do."""
    if not (solutions := solutions_in(folder, options)):
        raise UsageError("There are no solutions here to compare with. Name some with --solutions.")
    if not is_named:
        answers = [(at, t) for at, t in answers if t.name in solutions and is_started(t, options)]
    if absent := [task.name for _, task in answers if task.name not in solutions]:
        raise UsageError(f"{folder} has no {absent[0]}.py.")
    if not answers:
        say(Message("No exercise there is started, so there is nothing to compare."))
    tasks = [each for _, task in answers for each in (task, task_for(task.name, solutions))]
    private = [path for path in (source, folder) if source and path]
    confined = bool(source) and not unconfined
    results = list(grade(tasks, options, cache=Cache.of_user(), confined=confined, private=private))
    for (place, task), theirs, ours in zip(answers, results[::2], results[1::2], strict=True):
        file = folder / f"{task.name}.py" if folder else options.course.solution_file(task.name)
        say(f"- {place}", "bold red")
        say(f"+ {shortest(file)}", "bold green")
        show_code(task.files.get(task.name, b""), solutions[task.name])
        show_behaviour(theirs, ours)
    return exit_code(results, strict=True)


def is_started(task: Task, options: Options) -> bool:
    source = task.files.get(task.name)
    return source is not None and not options.course.is_untouched(task.name, source)


def show_code(theirs: bytes, ours: bytes) -> None:
    sides = [without_docstrings(source).splitlines() for source in (theirs, ours)]
    lines = list(difflib.unified_diff(sides[0], sides[1], n=CONTEXT_LINES, lineterm=""))[3:]
    for line in lines or ["  " + Message("The code is the same.")]:
        say(
            "  ..." if line[0] == "@" else f"{line[0]} {line[1:]}".rstrip(), STYLES.get(line[0], "")
        )


def show_behaviour(student: ExerciseResult, solution: ExerciseResult) -> None:
    """Alike means that both meet the contract, which leaves room for shuffles and subgradients."""
    say()
    if solution.status != "passed":
        say(
            Message(
                "The solution does not pass the checks itself, so behaviour cannot be compared."
            ),
            "red",
        )
    elif student.status == "passed":
        say(Message("They behave alike on every input that was tried."), "green")
    elif student.status == "todo":
        say(Message("They differ: {name} is not started.", name=student.name))
    elif student.status == "missing":
        say(Message("They differ: {name} is missing.", name=student.name))
    else:
        if student.failures:
            say(Message("They behave differently. The smallest input that shows it:"), "red")
        show_failure(student)
    say()
