"""`grade new`: a course, or one more exercise of it, each with a small worked example."""

import string
from pathlib import Path

import tomlkit

from grader.authoring.export import TEMPLATES
from grader.course import GRADER, MANIFEST, Course, find_course, name_problem
from grader.errors import UsageError
from grader.files import write_all
from grader.student.workbook import write_workbook
from grader.views.terminal import say, shortest

FIRST_EXERCISE = "cube"
EXERCISE = {
    "solutions/$name.py": "solution.txt",
    "checks/$name.py": "checks.txt",
    "tests/answers/$name.toml": "answers.txt",
}
COURSE = {MANIFEST: "course.txt", ".gitignore": "gitignore.txt"}


def filled(templates: dict[str, str], name: str, folder: Path) -> dict[str, bytes]:
    def fill(text: str) -> str:
        return string.Template(text).substitute(name=name)

    texts = {path: (TEMPLATES / file).read_text("utf-8") for path, file in templates.items()}
    files = {fill(path): fill(text).encode() for path, text in texts.items()}
    if taken := [path for path in files if (folder / path).exists()]:
        raise UsageError(f"{folder / taken[0]} is there already, so nothing was written.")
    return files


def new_course(folder: Path) -> int:
    # A repository that was just made may have its own .gitignore.
    own = {
        path: COURSE[path] for path in COURSE if path == MANIFEST or not (folder / path).exists()
    }
    write_all(folder, filled(own | EXERCISE, FIRST_EXERCISE, folder))
    course = find_course(folder)
    write_workbook(course, folder, course.names)
    (folder / "exercises" / "README.md").unlink()  # without one, students get a current list
    say(f"Wrote a course with the exercise {FIRST_EXERCISE} to {folder}.")
    say("Next: go there, and run `grade verify` and `grade new exercise NAME`.")
    return 0


def new_exercise(course: Course, name: str) -> int:
    if course.sealed or course.folder.is_relative_to(GRADER):
        raise UsageError(
            "There is no course of yours here. Go to one, or run `grade new course DIR`."
        )
    if problem := name_problem(name):
        raise UsageError(f"An exercise cannot be called {name!r}, {problem}.")
    if name in [*course.names, *(chapter.name for chapter in course.chapters)]:
        raise UsageError(f"{course.folder / MANIFEST} lists {name} already.")
    files = filled(EXERCISE, name, course.folder)
    manifest = tomlkit.parse((course.folder / MANIFEST).read_text("utf-8-sig"))
    manifest["chapter"][-1]["exercises"].append(name)
    write_all(course.folder, files | {MANIFEST: manifest.as_string().encode()})
    for path in files:
        say(f"Wrote {shortest(course.folder / path)}")
    say(f"Next: put your exercise in them, and run `grade stubs` and `grade verify {name}`.")
    return 0
