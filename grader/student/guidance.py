"""What to do next: the exercise to work on, and what a pass has unlocked."""

import ast
import os
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from grader import sources
from grader.checking.blame import blamed
from grader.course import Course
from grader.intake.workbooks import Files, assigned
from grader.messages import Message
from grader.results import ExerciseResult
from grader.views.terminal import say, shortest, still_to_write

URGENCY = ["error", "failed", "todo", "missing", "passed"]
NEXT_STEPS = {
    "failed": "Next: fix {file}",
    "todo": "Next: read {file}, and fill it in.",
    "missing": "Next: {file} is missing. `grade reset {name}` writes it anew.",
    "unclear": "Next: keep {name} in one file, or name the file that you mean: `grade FILE`.",
    "unknown": "Next: {file} is started. Grade it to see where it stands.",
}
Known = Mapping[str, ExerciseResult]


def most_urgent(results: Iterable[ExerciseResult]) -> ExerciseResult:
    return min(results, key=lambda result: (result.score is not None, URGENCY.index(result.status)))


def first_to_fix(result: ExerciseResult) -> str:
    """The exercise itself, unless its report sends the student to an earlier one."""
    return next(filter(None, map(blamed, result.failures[:1])), result.name)


def next_exercise(current: ExerciseResult, known: Known, files: Files) -> str | None:
    """After a pass, the next one that is not known to pass, and then any that were skipped."""
    if current.status != "passed":
        return first_to_fix(current)
    names = assigned(files.course, files.path) if files.is_workbook else []
    after = names.index(current.name) if current.name in names else 0
    waiting = (name for name in names[after:] + names[:after] if not has_passed(name, known))
    return next((first_to_fix(known[name]) if name in known else name for name in waiting), None)


def has_passed(name: str, known: Known) -> bool:
    return name in known and known[name].status == "passed"


def show_next_step(name: str | None, known: Known, files: Files) -> None:
    if name is None:
        say(Message("Everything here passes. Well done!"), "green")
        if files.is_workbook:
            say(last_step(files))
        return
    file, result = str(shortest(files.file(name))), known.get(name)
    if files.file(name).name != f"{name}.py":
        file = Message("{name} in {file}", name=name, file=file)
    if result and (left := still_to_write(result, files)):
        say(Message("Next: write {function} in {file}", function=left[0], file=file))
    elif not result or result.status != "error":
        status = "unknown" if not result else "unclear" if result.score is None else result.status
        say(Message(NEXT_STEPS.get(status, NEXT_STEPS["unknown"]), file=file, name=name))


def last_step(files: Files) -> Message:
    if (files.path.parent / "solutions").is_dir():
        template = "Next: `{diff}` sets your code beside the solutions, to see another way."
        return Message(template, diff=command("diff", files))
    template = "Next: if this is homework, hand in the files in {folder}."
    return Message(template, folder=shortest(files.path))


def show_hint_command(name: str | None, known: Known, files: Files) -> None:
    if not name or name not in known or not files.course.is_graded(name):
        return
    if known[name].status in ("failed", "todo"):
        say(Message("For a hint: {command}", command=command("hint", files, name)))


def command(verb: str, files: Files, name: str = "") -> str:
    """Whoever came through make has no `grade` on their PATH."""
    elsewhere = [] if files.is_workbook else ["--dir", str(shortest(files.path))]
    if "MAKELEVEL" in os.environ and not elsewhere:
        return f"make {verb} EX={name}" if name else f"make {verb}"
    return shlex.join(filter(None, ["grade", verb, name, *elsewhere]))


def show_unlocked(names: Iterable[str], known: Known, files: Files) -> None:
    """The parts of the demo that these exercises were needed for, and that can now run."""
    passed = {name for name in names if has_passed(name, known)}
    ready = [
        f'"{title}"'
        for title, needs in (scenes_of(files.course) if passed else {}).items()
        if passed & set(needs) and all(has_passed(name, known) for name in needs)
    ]
    if ready and files.is_workbook:
        template = "Unlocked: {titles}. `{command}` runs your own code on real data."
        say(Message(template, titles=", ".join(ready), command=command("demo", files)), "green")


def scenes_of(course: Course) -> dict[str, list[str]]:
    """What each needs, by its title. Read from the source, since importing it would be slow."""
    folder, scenes = course.folder / "scenes", {}
    for node in ast.walk(tree_of(folder / "__init__.py")):
        match node:
            case ast.Call(ast.Name("Scene"), [ast.Constant(str(title)), _, needs, *_]):
                if names := listed(needs, folder):
                    scenes[title] = names
    return scenes


def listed(needs: ast.expr, folder: Path) -> list[str]:
    """A list that is written out, here or as a constant of a module beside it."""
    match needs:
        case ast.List(items) if all(isinstance(item, ast.Constant) for item in items):
            return ast.literal_eval(needs)
        case ast.Attribute(ast.Name(module), constant):
            for statement in tree_of(folder / f"{module}.py").body:
                match statement:
                    case ast.Assign([ast.Name(name)], value) if name == constant:
                        return listed(value, folder)
    return []


def tree_of(file: Path) -> ast.Module:
    try:
        return sources.parse(file.read_bytes())
    except (OSError, SyntaxError):  # `grade demo` says what is wrong
        return ast.Module([], [])
