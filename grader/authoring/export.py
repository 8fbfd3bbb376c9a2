"""`grade export`: what an instructor gives out. Only listed files go in, so no solution does."""

import re
from pathlib import Path

from grader.course import BUNDLED, GRADER, Course
from grader.errors import UsageError
from grader.files import write_atomically
from grader.sources import task_for
from grader.student.workbook import write_workbook
from grader.views.terminal import say

TEMPLATES = Path(__file__).with_name("templates")
PACKAGE = ["**/*.py", "py.typed", "**/templates/*"]
# These need the tests, the tools or the solutions.
MAINTAINERS_RULE = re.compile(rb"^(diff: |[\w-]+: \.venv/has-dev ).*\n(\t.*\n)+\n?", re.MULTILINE)


def project_file(name: str) -> bytes:
    return (BUNDLED / name).read_bytes()


def shared_files(course: Course) -> dict[str, bytes]:
    package = sorted(file for pattern in PACKAGE for file in GRADER.glob(pattern) if file.is_file())
    files = {file.relative_to(GRADER.parent).as_posix(): file.read_bytes() for file in package}
    own = [
        course.folder / "course.toml",
        *course.folder.glob("checks/**/*.py"),
        *course.folder.glob("solutions/*.py"),
    ]
    files |= {file.relative_to(course.folder).as_posix(): file.read_bytes() for file in own}
    return files | {name: project_file(name) for name in ("pyproject.toml", "constraints.txt")}


def write_handout(course: Course, folder: Path, names: list[str]) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(
            f"{folder} is not an empty folder, and what it holds would be handed out too. "
            "Name a new one."
        )
    stubs = {name: course.stub(name) for name in course.names}
    imported = course.select({*(m for n in names for m in task_for(n, stubs).files)} - {*names})
    files = shared_files(course) | {f"exercises/{name}.py": stubs[name] for name in imported}
    files["Makefile"] = MAINTAINERS_RULE.sub(b"", project_file("Makefile"))
    files[".gitignore"] = project_file(".gitignore")
    files["README.md"] = (TEMPLATES / "handout.md").read_bytes()
    write_workbook(course, folder, names)
    for name, content in files.items():
        write_atomically(folder / name, content)
    say(f"Wrote a workbook of {count(names)} to {folder}. Students run `make grade` in it.")
    if imported:
        say(f"They import these, which are there as stubs but not graded: {', '.join(imported)}")


def count(names: list[str]) -> str:
    return f"{len(names)} exercise{'s' * (len(names) != 1)}"
