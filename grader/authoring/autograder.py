"""`grade export gradescope`: the grader and the course, as a zip that Gradescope runs."""

import io
import stat
import zipfile
from pathlib import Path

import msgspec

from grader.authoring.export import TEMPLATES, count, shared_files
from grader.classroom.gradescope import ASSIGNMENT, Assignment
from grader.classroom.terms import number
from grader.course import Course
from grader.errors import UsageError
from grader.files import write_atomically
from grader.views.terminal import say

SCRIPTS = ["setup.sh", "run_autograder"]


def write_autograder(course: Course, path: Path, assignment: Assignment) -> None:
    names, most = assignment.terms.names, number(assignment.terms.most)
    if course.sealed:
        raise UsageError("This is a handout, whose cases students have. Name your own --course.")
    if path.suffix.lower() != ".zip" or path.is_dir():
        raise UsageError(f"Name a zip file to write, such as autograder.zip, and not {path}.")
    files = shared_files(course) | {ASSIGNMENT: msgspec.json.encode(assignment)}
    # A checkout on Windows may have line endings that bash cannot read.
    files |= {name: (TEMPLATES / name).read_bytes().replace(b"\r\n", b"\n") for name in SCRIPTS}
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, or unzip would ignore the mode
            member.external_attr = (stat.S_IFREG | (0o755 if name in SCRIPTS else 0o644)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    write_atomically(path, data.getvalue())
    say(f"Wrote an autograder for {count(names)} to {path}.")
    say(f"Upload it to Gradescope, and set the autograder's points to {most}.")
