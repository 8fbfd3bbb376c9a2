"""`grade hint`: first the mistake that was named, and then the exercise's hints, one at a time."""

import contextlib
import hashlib
import re
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.cache import Cache
from grader.checking.unreadable import FILE_RUNS, STILL_A_STUB
from grader.course import Course
from grader.files import write_atomically
from grader.intake.workbooks import Files, assigned
from grader.messages import Message, as_message
from grader.options import Options
from grader.results import ExerciseResult
from grader.student.check import grade_files
from grader.student.guidance import first_to_fix, most_urgent, show_next_step
from grader.views.terminal import say
from grader.views.text import in_reading_order, labelled

PROGRESS = ".hints"  # a folder beside the exercises


class Progress(Struct, array_like=True):
    told: str | None = None  # the mistake
    given: int = 0  # how many hints
    first: int = 0  # the hint that they began with


def read_progress(folder: Path, name: str) -> Progress:
    file = folder / PROGRESS / name
    if not file.exists():  # version 0.1 kept it in the cache's folder, below a line of its own
        file = Cache.of_user().folder / hashlib.sha256(bytes(folder.resolve() / name)).hexdigest()
    try:
        return msgspec.json.decode(file.read_bytes().rpartition(b"\n")[2], type=Progress)
    except (OSError, msgspec.DecodeError):
        return Progress()


def first_hint(hints: list[str], result: ExerciseResult) -> int:
    """One that names the failing function or check. Hints run from the start to the fine points."""
    if not result.failures or not hints:
        return 0
    failure = in_reading_order(result.failures)[0]
    function, _, check = failure.name.rpartition(".")
    names = [function, check if "_" in check else ""]  # `values` would be an ordinary word
    for name in filter(None, names):
        for index, hint in enumerate(hints):
            if re.search(rf"\b{re.escape(name)}\b", hint):
                return index
    own = [each for each in result.checks if each.name != FILE_RUNS]
    functions = list(dict.fromkeys(each.name.rpartition(".")[0] for each in own))
    if len(functions) > 1 and function in functions:
        return round(functions.index(function) * (len(hints) - 1) / (len(functions) - 1))
    has_basics = own and own[0].status == "passed" and failure.mistake != STILL_A_STUB
    return len(hints) - 1 if has_basics else 0


def next_hint(course: Course, result: ExerciseResult, progress: Progress) -> list[str]:
    """The lines to show. `progress` moves on."""
    hints, failures, lines = course.hints(result.name), in_reading_order(result.failures), []
    if (first := first_hint(hints, result)) != progress.first:
        progress.given, progress.first = 0, first
    for failure in failures[:1]:
        about = Message("{check}: {wanted}", check=failure.name, wanted=failure.description)
        lines.append(labelled("Fails", about))
    said = (check.mistake for check in failures if check.mistake != STILL_A_STUB)
    mistake = next((as_message(each) for each in said if each), None)
    if mistake and progress.told not in (mistake.id, mistake):
        lines.append(labelled("Likely", mistake))
    elif hints:
        turn, progress.given = progress.given % len(hints), progress.given + 1
        label = Message("Hint {turn}/{total}", turn=turn + 1, total=len(hints))
        lines.append(labelled(label, hints[(first + turn) % len(hints)]))
    progress.told = mistake and mistake.id
    if not hints:
        return [*lines, Message("This exercise has no other hints.")]
    if progress.given and progress.given % len(hints) == 0:
        return [*lines, Message("That was the last hint.")]
    return [*lines, Message("Ask again for the next hint.")]


def show_hint(course: Course, folder: Path, result: ExerciseResult) -> None:
    progress = read_progress(folder, result.name)
    *lines, last = next_hint(course, result, progress)
    for line in lines:
        say(line, "yellow")
    say(last, "dim")
    with contextlib.suppress(OSError):  # in a folder that cannot be written, they start over
        write_atomically(folder / PROGRESS / result.name, msgspec.json.encode(progress))


def hint(folder: Path, name: str | None, options: Options) -> int:
    """Without a name, for the exercise that `grade` says is next."""
    files = Files(folder, options.limits, options.course)
    results = grade_files(files, [name] if name else assigned(options.course, folder), options)
    known = {result.name: result for result in results.exercises}
    result = most_urgent(known.values())
    if not name and result.status == "passed":
        show_next_step(None, known, files)
        return 0
    if not name:
        result = known.get(first_to_fix(result), result)
        say(result.name, "bold")
    show_hint(options.course, folder, result)
    return 0
