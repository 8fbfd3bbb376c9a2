"""Made-up classes, packed as each LMS packs them."""

import csv
import io
import zipfile
from pathlib import Path

from grader.classroom.run import grade_class
from grader.intake.roster import open_download
from grader.intake.submissions import Submission
from grader.limits import Limits
from grader.options import Options

ROOT = Path(__file__).parent.parent
SOLUTIONS = ROOT / "solutions"
LAYOUTS = ["canvas", "moodle", "blackboard", "folders"]

RIGHT = (SOLUTIONS / "softmax.py").read_bytes()
OVERFLOWS = b"def softmax(X):\n    return X.exp() / X.exp().sum(dim=1, keepdim=True)\n"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def zipped_raw(files):
    """A zip whose names are the given bytes, with no UTF-8 flag."""
    blanks = {name: chr(ord("A") + i) * len(name) for i, name in enumerate(files)}
    data = zipped({blanks[name]: content for name, content in files.items()})
    for name, blank in blanks.items():
        data = data.replace(blank.encode("ascii"), name)
    return data


def write(path, files):
    """Write the files as a zip or as a folder, by the path's suffix."""
    if path.suffix == ".zip":
        path.write_bytes(zipped(files))
        return path
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)
    return path


def pack(layout, number, name, uploads):
    """One student's uploads as a download holds them, and the name of their output files."""
    user = 3000 + number
    if layout == "canvas":
        key = f"{name.lower().replace(' ', '')}_{user}"
        files = {
            f"{key}_{200_000 + 50 * number + i}_{file}": content
            for i, (file, content) in enumerate(uploads.items())
        }
        return key, files or {f"{key}_text.html": b"<p>Sorry</p>"}
    if layout == "moodle":
        key = f"{name}_{user}"
        files = {f"{key}_assignsubmission_file/{f}": content for f, content in uploads.items()}
        return key, files or {f"{key}_assignsubmission_onlinetext/onlinetext.html": b"Sorry"}
    if layout == "blackboard":
        key = f"s_{user}"
        attempt = f"Week 1_a_{key}_attempt_2027-01-02-03-04-05"
        files = {f"{attempt}_{file}": content for file, content in uploads.items()}
        return key, files | {f"{attempt}.txt": f"Name: {name} ({key})\n".encode()}
    key = f"{name} {number}"
    return key, {f"{key}/{f}": content for f, content in (uploads or {".keep": b""}).items()}


def read(path, names=("softmax",), out=None, **limits):
    """Each student's submission, by key, and the files that are no one's."""
    options = Options(limits=Limits(**limits))
    with open_download(path, out=out or path.parent / "out", options=options) as roster:
        return {s.key: Submission(s, list(names), options) for s in roster.students}, roster.strays


def answers(submission, name="softmax"):
    """The files that could be graded as this exercise."""
    return [v.task.files[name] for v in submission.versions[name] if name in v.task.files]


def run(path, out, **changes):
    arguments = {
        "names": ["softmax"],
        "options": Options(),
        "gradebook": None,
        "assignment": None,
        "solutions": SOLUTIONS,
        "jobs": None,
        "scheduler": None,
        "confined": False,
    }
    return grade_class(path, out, **arguments | changes)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
