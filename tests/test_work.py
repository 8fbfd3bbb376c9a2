"""Right work gets its marks in the form that people write it, whichever command grades it."""

import json
import tomllib
from pathlib import Path

import pytest
from class_downloads import write

from grader.intake.archives import on_disk
from grader.intake.layouts import Owner, Upload
from grader.intake.roster import Student
from grader.intake.submissions import Submission
from grader.intake.workbooks import Files
from grader.options import Options

CASES = tomllib.loads(Path(__file__).with_name("work.toml").read_text("utf-8"))["case"]


def folder_of(case, folder):
    return write(folder, {name: text.encode() for name, text in case["files"].items()})


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_folder_and_a_submission_give_the_same_tasks(case, tmp_path):
    """So `check`, `watch` and `diff` agree with `class` and Gradescope."""
    options, owner = Options(), Owner("folder", "ann")
    folder = folder_of(case, tmp_path.resolve() / "ann")
    student = Student("ann", owner, [Upload(owner, on_disk(folder, without=tmp_path / "out"), "")])
    handed_in = Submission(student, options.course.names, options)
    at_home = Files(folder, options.limits, options.course).work
    assert handed_in.versions == {name: at_home.versions(name) for name in options.course.names}
    found = {name for name, [version] in handed_in.versions.items() if version.task.files}
    assert (found, handed_in.notes) == (set(case["marks"]), [])


def test_every_case_gets_its_marks_in_a_class(tmp_path, run):
    for case in CASES:
        folder_of(case, tmp_path / "class" / case["id"])
    words = "class", tmp_path / "class", "--out", tmp_path / "out", "--unconfined", "--jobs=1"
    done = run("grader", *words, env={"GRADLINGS_CALL_SECONDS": "2"})
    assert done.returncode == 0, done.stderr
    wrong = []
    for case in CASES:
        report = json.loads((tmp_path / f"out/results/{case['id']}.json").read_bytes())
        results = {result["name"]: result for result in report["exercises"]}
        for name, (least, most) in case["marks"].items():
            text = json.dumps(results[name]["checks"])
            is_said = all(word in text for word in case.get("says", []))
            if not (least <= results[name]["score"] <= most and is_said):
                wrong.append((case["id"], name, results[name]["score"]))
    assert wrong == []
