"""Made-up classes, packed as each LMS packs them."""

import csv
import io
import zipfile
from pathlib import Path

from grader.classroom import run as classroom
from grader.classroom.request import Request
from grader.intake.roster import open_download
from grader.intake.submissions import Submission
from grader.limits import Limits
from grader.options import Options
from grader.results import CheckResult, ExerciseResult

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


def run(path, out, names=("softmax",), **changes):
    """With the seed of the other tests, whose cases are drawn already."""
    asked = {"only": list(names), "seed": 0, "unconfined": True} | changes
    return classroom.grade_class(Request(path, out, **asked))


def judge_with(monkeypatch, verdict):
    """A class is graded by this function of a task, and by no worker."""
    monkeypatch.setattr(classroom, "grade", lambda tasks, **_: map(verdict, tasks))


def worth(score):
    """A file to which `as_written` gives this score."""
    return f"# {score}".encode()


def as_written(task):
    if task.name not in task.files:
        return ExerciseResult(task.name, "missing")
    score = float(task.files[task.name].split()[1])
    check = CheckResult("values", "value", "failed", points=score, max_points=10)
    status, checks = ("passed", []) if score == 10 else ("failed", [check])
    return ExerciseResult(task.name, status, score, checks=checks)


def text(path):
    return path.read_text(encoding="utf-8")


def snapshot(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != ".lock"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
