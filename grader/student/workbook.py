"""`grade init` and `grade reset`: the only commands that write among a student's files."""

import itertools
from pathlib import Path

from grader.course import Course
from grader.files import write_atomically
from grader.intake.workbooks import ASSIGNED, assigned
from grader.views.terminal import say, shortest


def write_workbook(course: Course, folder: Path, names: list[str]) -> list[Path]:
    """Adds the files that are missing, and returns them."""
    files = {f"{name}.py": course.stub(name) for name in names}
    files["README.md"] = course.guide()
    if names != course.names:
        files[ASSIGNED] = "".join(f"{name}\n" for name in names).encode()
    missing = [path for name in files if not (path := folder / "exercises" / name).exists()]
    for path in missing:
        write_atomically(path, files[path.name])
    return missing


def init(course: Course, folder: Path) -> int:
    added = write_workbook(course, folder, assigned(course, folder / "exercises"))
    say(f"Added {len(added)} files to {folder / 'exercises'}, and changed none.")
    say(f"Next: go to {folder}, read exercises/README.md, and run `grade`.")
    return 0


def back_up(file: Path) -> Path:
    """Under the first free number. Opening with "x" cannot overwrite, even in a race."""
    content, folder = file.read_bytes(), file.with_name(".backups")
    folder.mkdir(exist_ok=True)
    for number in itertools.count(1):
        backup = folder / f"{file.stem}.{number}.py"
        try:
            with backup.open("xb") as copy:
                copy.write(content)
        except FileExistsError:
            continue
        break
    return backup


def reset(course: Course, folder: Path, name: str) -> int:
    file = folder / f"{name}.py"
    if file.exists() and file.read_bytes() != course.stub(name):
        say(f"Your work is saved in {shortest(back_up(file))}")
    write_atomically(file, course.stub(name))
    say(f"{shortest(file)} is a fresh stub.")
    return 0
