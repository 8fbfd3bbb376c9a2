"""`grade hint`: first the mistake that was named, and then the exercise's hints, one at a time."""

import contextlib
import hashlib
from pathlib import Path

import msgspec

from grader.cache import Cache
from grader.course import Course
from grader.files import write_atomically
from grader.intake.workbooks import Files
from grader.messages import Message, as_message
from grader.options import Options
from grader.results import ExerciseResult
from grader.student.check import grade_files
from grader.views.terminal import say
from grader.views.text import labelled

PROGRESS = ".hints"  # a folder beside the exercises
Progress = tuple[str | None, int]  # the mistake that was told, and how many hints were given


def read_progress(folder: Path, name: str) -> Progress:
    file = folder / PROGRESS / name
    if not file.exists():  # version 0.1 kept it in the cache's folder, below a line of its own
        file = Cache.of_user().folder / hashlib.sha256(bytes(folder.resolve() / name)).hexdigest()
    try:
        return msgspec.json.decode(file.read_bytes().rpartition(b"\n")[2], type=Progress)
    except (OSError, msgspec.DecodeError):
        return None, 0


def show_hint(course: Course, folder: Path, result: ExerciseResult) -> None:
    hints = course.hints(result.name)
    told, given = read_progress(folder, result.name)
    mistake = next((as_message(check.mistake) for check in result.failures if check.mistake), None)
    if mistake and told not in (mistake.id, mistake):
        say(labelled("Likely", mistake), "yellow")
    elif hints:
        turn, given = given % len(hints), given + 1
        label = Message("Hint {turn}/{total}", turn=turn + 1, total=len(hints))
        say(labelled(label, hints[turn]), "yellow")
    if not hints:
        say(Message("This exercise has no other hints."), "dim")
    elif given and given % len(hints) == 0:
        say(Message("That was the last hint."), "dim")
    else:
        say(Message("Ask again for the next hint."), "dim")
    with contextlib.suppress(OSError):  # in a folder that cannot be written, they start over
        progress = msgspec.json.encode([mistake and mistake.id, given])
        write_atomically(folder / PROGRESS / result.name, progress)


def hint(folder: Path, name: str, options: Options) -> int:
    files = Files(folder, options.limits, options.course)
    show_hint(options.course, folder, grade_files(files, [name], options).exercises[0])
    return 0
