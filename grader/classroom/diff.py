"""`grade diff`: a student's code against the solution, as text and in behaviour."""

import contextlib
import difflib
from pathlib import Path

from grader.batch.grading import grade
from grader.cache import Cache
from grader.errors import UsageError
from grader.intake.workbooks import Files, find_exercises
from grader.options import Options
from grader.results import ExerciseResult, exit_code
from grader.sources import task_for, without_docstrings
from grader.views.terminal import say, shortest, show_failure

STYLES = {"-": "red", "+": "green", "@": "dim"}
CONTEXT_LINES = 20


def is_own(folder: Path) -> bool:
    """The workbook that we are in, as against files that someone handed in."""
    with contextlib.suppress(UsageError):
        exercises = find_exercises().resolve()
        return folder.resolve() in (exercises, exercises.with_name("solutions"))
    return False


def diff(
    folder: Path, names: list[str], solutions: Path | None, options: Options, *, unconfined: bool
) -> int:
    if solutions is None:
        raise UsageError(
            "There is no solutions folder here to compare with. Name one with --solutions."
        )
    theirs, ours = Files(folder, options.limits), Files(solutions, options.limits)
    compared = names or [
        name
        for name in options.course.names
        if name in theirs and name in ours and not options.course.is_untouched(name, theirs[name])
    ]
    if absent := [name for name in compared if name not in ours]:
        raise UsageError(f"{solutions} has no {absent[0]}.py.")
    if not compared:
        say(f"No exercise in {shortest(folder)} is started, so there is nothing to compare.")
    tasks = [task_for(name, files) for name in compared for files in (theirs, ours)]
    confined = not unconfined and not is_own(folder)
    private = [folder, solutions]
    results = list(grade(tasks, options, cache=Cache.of_user(), confined=confined, private=private))
    for name, student, solution in zip(compared, results[::2], results[1::2], strict=True):
        say(f"- {shortest(folder / name)}.py", "bold red")
        say(f"+ {shortest(solutions / name)}.py", "bold green")
        show_code(theirs.get(name, b""), ours[name])
        show_behaviour(student, solution)
    return exit_code(results, strict=True)


def show_code(theirs: bytes, ours: bytes) -> None:
    sides = [without_docstrings(source).splitlines() for source in (theirs, ours)]
    lines = list(difflib.unified_diff(sides[0], sides[1], n=CONTEXT_LINES, lineterm=""))[3:]
    for line in lines or ["  The code is the same."]:
        say(
            "  ..." if line[0] == "@" else f"{line[0]} {line[1:]}".rstrip(), STYLES.get(line[0], "")
        )


def show_behaviour(student: ExerciseResult, solution: ExerciseResult) -> None:
    """Alike means that both meet the contract, which leaves room for shuffles and subgradients."""
    say()
    if solution.status != "passed":
        say("The solution does not pass the checks itself, so behaviour cannot be compared.", "red")
    elif student.status == "passed":
        say("They behave alike on every input that was tried.", "green")
    elif student.status in ("todo", "missing"):
        state = "not started" if student.status == "todo" else "missing"
        say(f"They differ: {student.name} is {state}.")
    else:
        say("They behave differently. The smallest input that shows it:", "red")
        show_failure(student)
    say()
