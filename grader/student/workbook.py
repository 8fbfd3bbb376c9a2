"""`grade init` and `grade reset`: the only commands that write among a student's files."""

import itertools
import json
from pathlib import Path

from grader.course import BUNDLED, MANIFEST, Course, find_course
from grader.errors import UsageError
from grader.files import write_atomically
from grader.intake.finding import is_stub
from grader.intake.workbooks import ASSIGNED, Files, assigned
from grader.limits import Limits
from grader.messages import Message
from grader.views.terminal import say, shortest


def write_workbook(
    course: Course, folder: Path, names: list[str], notebooks: bool = False
) -> list[Path]:
    """Adds the files that are missing, and returns them."""
    files = {"README.md": course.guide()}
    if notebooks:
        from grader.student.chapters import notebooks_of

        for file, own, content in notebooks_of(course, names):
            files[file] = content
            for name in own:
                link, new = f"]({name}.py)".encode(), f"]({file})".encode()
                files["README.md"] = files["README.md"].replace(link, new)
    else:
        files |= {f"{name}.py": course.stub(name) for name in names}
    if names != course.names:
        files[ASSIGNED] = "".join(f"{name}\n" for name in names).encode()
    missing = [path for name in files if not (path := folder / "exercises" / name).exists()]
    for path in missing:
        write_atomically(path, files[path.name])
    return missing


def init(course: Course, folder: Path, old: Path | None = None, notebooks: bool = False) -> int:
    exercises = folder / "exercises"
    started = started_files(course, old) if old else {}
    point_to(course, folder)
    if not notebooks and not any(exercises.glob("*.py")):  # a workbook of notebooks stays one
        notebooks = any(exercises.glob("[0-9][0-9]_*.ipynb"))
    added = write_workbook(course, folder, assigned(course, exercises), notebooks)
    changed = {exercises / path: content for path, content in started.items()}
    changed = {f: new for f, new in changed.items() if not f.exists() or f.read_bytes() != new}
    if old:
        say(Message("Added {count} files to {folder}.", count=len(added), folder=exercises))
        for file, content in changed.items():
            replace_file(course, file, content)
        say(Message("Brought {count} of your files from {old}.", count=len(changed), old=old))
    else:
        template = "Added {count} files to {folder}, and changed none."
        say(Message(template, count=len(added), folder=exercises))
    if notebooks:
        say(Message("Next: open the first notebook in {folder}.", folder=exercises))
    else:
        template = "Next: go to {folder}, read exercises/README.md, and run `grade`."
        say(Message(template, folder=folder))
    return 0


def point_to(course: Course, folder: Path) -> None:
    """So that `grade` in the workbook finds the course that it was written from."""
    found = find_course(above=folder)
    if found == course or course.folder == BUNDLED and (folder / MANIFEST).exists():
        return
    if (folder / MANIFEST).exists():
        template = "{folder} belongs to the course in {course}. Name another folder."
        raise UsageError(Message(template, folder=folder, course=found.folder))
    path = json.dumps(course.folder.as_posix(), ensure_ascii=False)  # a TOML string too
    write_atomically(folder / MANIFEST, f"path = {path}\n".encode())


def started_files(course: Course, workbook: Path) -> dict[str, bytes]:
    """With their helpers and notebooks, by their paths within exercises/."""
    folder = workbook / "exercises" if (workbook / "exercises").is_dir() else workbook
    if not folder.is_dir():
        raise UsageError(Message("There is no folder {folder}.", folder=folder))
    sources = Files(folder, Limits.from_environment(), course).sources
    return {s.path: (folder / s.path).read_bytes() for s in sources if not is_stub(course, s)}


def replace_file(course: Course, file: Path, content: bytes) -> None:
    stub = course.stub(file.stem) if file.stem in course.names else None
    if file.exists() and file.read_bytes() not in (stub, content):
        say(Message("Your work is saved in {backup}", backup=shortest(back_up(file))))
    write_atomically(file, content)


def back_up(file: Path) -> Path:
    """Under the first free number. Opening with "x" cannot overwrite, even in a race."""
    content, folder = file.read_bytes(), file.with_name(".backups")
    folder.mkdir(exist_ok=True)
    for number in itertools.count(1):
        backup = folder / f"{file.stem}.{number}{file.suffix}"
        try:
            with backup.open("xb") as copy:
                copy.write(content)
        except FileExistsError:
            continue
        break
    return backup


def reset(course: Course, folder: Path, name: str) -> int:
    file = folder / f"{name}.py"
    replace_file(course, file, course.stub(name))
    say(Message("{file} is a fresh stub.", file=shortest(file)))
    if (other := Files(folder, Limits.from_environment(), course).file(name)) != file:
        template = "Until you work on it, your {name} in {other} is the one that is graded."
        say(Message(template, name=name, other=shortest(other)))
    return 0
