"""`grade update`: a `git pull` that leaves each file that a student has worked on as it is."""

import subprocess
from pathlib import Path

from grader.course import Course
from grader.errors import UsageError
from grader.files import write_atomically
from grader.messages import Message
from grader.student.workbook import back_up, started_files
from grader.views.terminal import say, shortest


def git(folder: Path, *words: str, check: bool = True) -> str:
    command = ["git", "--literal-pathspecs", *words]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    except FileNotFoundError:
        raise UsageError(Message("Updating needs git, which is not installed.")) from None
    if check and done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise UsageError(Message("Your work is as it was. git says: {said}", said=said))
    return done.stdout.decode(errors="surrogateescape")


def update(course: Course, folder: Path) -> int:
    if git(folder, "rev-parse", "--show-prefix", check=False).strip() != f"{folder.name}/":
        raise UsageError(
            Message(
                "This workbook is no git clone. Get the new one, and run "
                "`grade init . --from {old}` in it.",
                old=folder.parent,
            )
        )
    if git(folder, "rev-parse", "--quiet", "--verify", "MERGE_HEAD", check=False):
        raise UsageError(Message("A git merge is under way here. Finish or abort it first."))
    git(folder, "fetch")  # the step that may be slow, or fail, comes before any file is touched
    listing = git(folder, "diff", "--name-only", "--relative", "-z", "--diff-filter=M", "HEAD")
    edited = [path for path in listing.split("\0") if path]
    own = started_files(course, folder) | {path: (folder / path).read_bytes() for path in edited}
    for path in edited:
        back_up(folder / path)
    try:
        if edited:
            git(folder, "checkout", "HEAD", "--", *edited)
        git(folder, "merge", "--no-edit", "--strategy-option=ours", "@{upstream}")
    except BaseException:
        git(folder, "merge", "--abort", check=False)
        raise
    finally:
        for path, content in own.items():
            if not (folder / path).is_file() or (folder / path).read_bytes() != content:
                write_atomically(folder / path, content)
    template = "Up to date. Your own files in {folder} are as they were: {count}."
    say(Message(template, folder=shortest(folder), count=len(own)))
    return 0
