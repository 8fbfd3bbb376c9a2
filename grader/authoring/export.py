"""`grade export`: what an instructor gives out. Only listed files go in."""

import re
from pathlib import Path

from grader.course import BUNDLED, GRADER, Course
from grader.errors import UsageError
from grader.files import write_all
from grader.student.workbook import write_workbook
from grader.views.terminal import say

TEMPLATES = Path(__file__).with_name("templates")
PACKAGE = ["**/*.py", "py.typed", "**/templates/*"]
# These need the tests, the tools, the solutions or the demo, whose code gives answers away.
MAINTAINERS_RULE = re.compile(
    rb"^(diff: |demo: |[\w-]+: \.venv/has-dev ).*\n(\t.*\n)+\n?", re.MULTILINE
)


def project_file(name: str) -> bytes:
    return (BUNDLED / name).read_bytes()


def engine_files() -> dict[str, bytes]:
    """The grader and what installs it, without the course that a wheel carries."""
    found = sorted(file for pattern in PACKAGE for file in GRADER.glob(pattern) if file.is_file())
    package = [file for file in found if not file.is_relative_to(GRADER / "bundled")]
    files = {file.relative_to(GRADER.parent).as_posix(): file.read_bytes() for file in package}
    return files | {name: project_file(name) for name in ("pyproject.toml", "constraints.txt")}


def shared_files(course: Course) -> dict[str, bytes]:
    """For a machine that grades. They hold the solutions."""
    return engine_files() | course.files()


def write_handout(course: Course, folder: Path, names: list[str], notebooks: bool = False) -> None:
    from grader.authoring.sealing import sealed_files

    if course.sealed:
        raise UsageError("This is a handout already. Name its course with --course.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(
            f"{folder} is not an empty folder, and what it holds would be handed out too. "
            "Name a new one."
        )
    say(f"Recording the cases and mistakes of {count(names)}.")
    imported = imported_by(course, names)
    files = engine_files() | sealed_files(course, names, imported)
    files |= {f"exercises/{name}.py": course.stub(name) for name in imported}
    files["Makefile"] = MAINTAINERS_RULE.sub(b"", project_file("Makefile"))
    files[".gitignore"] = project_file(".gitignore")
    title = f"# {course.title or 'Gradlings'}\n".encode()
    files["README.md"] = title + (TEMPLATES / "handout.md").read_bytes()
    write_workbook(course, folder, names, notebooks)
    write_all(folder, files)
    say(f"Wrote a workbook of {count(names)} to {folder}. Students run `make grade` in it.")
    if imported:
        say(f"They import these, which are there as stubs but not graded: {', '.join(imported)}.")
        say("`grade init . --from OLD` in the handout brings a student's earlier work.")


def imported_by(course: Course, names: list[str]) -> list[str]:
    """The other exercises that their solutions import, or that their lessons offer to."""
    found, wanted = set(), list(names)
    while wanted:
        if (name := wanted.pop()) not in found and name in course.solutions():
            found.add(name)
            text = course.solutions()[name].decode(errors="replace")
            wanted += re.findall(r"(?:\bfrom|^import) (\w+)(?: import|$| as )", text, re.MULTILINE)
    return sorted(found - {*names})


def count(names: list[str]) -> str:
    return f"{len(names)} exercise{'s' * (len(names) != 1)}"
