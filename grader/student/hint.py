"""`grade hint`: first the mistake that was named, and then the exercise's hints, one at a time."""

import hashlib
from pathlib import Path

import msgspec

from grader.cache import Cache
from grader.course import Course
from grader.options import Options
from grader.results import ExerciseResult
from grader.student.check import grade_folder
from grader.views.terminal import say
from grader.views.text import labelled


def show_hint(course: Course, folder: Path, result: ExerciseResult) -> None:
    cache, hints = Cache.of_user(), course.hints(result.name)
    key = hashlib.sha256(bytes(folder.resolve() / result.name)).hexdigest()
    told, given = msgspec.json.decode(cache.read(key) or b"[null, 0]")
    mistake = next((check.mistake for check in result.failures if check.mistake), None)
    if mistake and mistake != told:
        say(labelled("Likely", mistake), "yellow")
    else:
        turn, given = given % len(hints), given + 1
        say(labelled(f"Hint {turn + 1}/{len(hints)}", hints[turn]), "yellow")
    is_last = given and given % len(hints) == 0
    say("That was the last hint." if is_last else "Ask again for the next hint.", "dim")
    cache.write(key, msgspec.json.encode([mistake and str(mistake), given]))


def hint(folder: Path, name: str, options: Options) -> int:
    show_hint(options.course, folder, grade_folder(folder, [name], options).exercises[0])
    return 0
