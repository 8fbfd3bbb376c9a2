"""`grade export handout`: it holds no answer, and grades as the course itself does."""

import json
import lzma
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from class_downloads import OVERFLOWS, RIGHT, write
from msgspec.structs import replace

from grader.authoring.answers import bank_of, task_with
from grader.authoring.export import imported_by, write_handout
from grader.authoring.stripping import stripped
from grader.course import find_course
from grader.errors import UsageError
from grader.options import Options
from tools.bank import course

NAMES = ["softmax", "mlp_forward"]
needs_make = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    write_handout(course, folder := tmp_path_factory.mktemp("export") / "handout", NAMES)
    return folder


@pytest.fixture
def handout(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "handout")


def make(folder, *words):
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    command = ["make", *words]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)


def test_it_holds_the_assigned_exercises_and_no_answer(handout):
    files = {file: file.read_bytes() for file in handout.rglob("*") if file.is_file()}
    files |= {f: lzma.decompress(files[f]) for f in files if f.suffix in (".cases", ".mistakes")}
    assert {file.stem for file in handout.glob("checks/*.py")} == {*NAMES}
    assert not {"solutions", "tests", "tools", "__pycache__"} & {
        p for f in files for p in f.parts[-3:]
    }
    for name in NAMES:
        stub = course.stub(name).splitlines()
        answer = [
            line.strip() for line in course.solutions()[name].splitlines() if line not in stub
        ]
        assert [file for file in files for line in answer if line in files[file]] == []
    assert not any(b".mistake(" in file.read_bytes() for file in handout.glob("checks/**/*.py"))


def outline(result):
    checks = [(check.name, check.status, check.points, check.mistake) for check in result.checks]
    return result.status, result.score, checks


def differences(judge, folder, names):
    """The bank's answers that the handout marks or names otherwise than the course."""
    usual, sealed = judge.options, replace(judge.options, course=find_course(folder))
    for name in names:
        for answer in bank_of(course, name).answers:
            expected = judge(task := task_with(course, name, answer.code))
            try:
                judge.options = sealed
                if outline(judge(task)) != outline(expected):
                    yield f"{name}/{answer.id}"
            finally:
                judge.options = usual


def test_the_bank_gets_the_same_marks_and_names(judge, exported):
    assert list(differences(judge, exported, NAMES)) == []


@pytest.mark.slow
def test_so_it_does_for_the_whole_course(judge, tmp_path):
    write_handout(course, tmp_path / "all", course.names)
    assert list(differences(judge, tmp_path / "all", course.names)) == []


def test_it_needs_neither_to_draw_nor_the_same_rounding(judge, exported, monkeypatch):
    """Another torch or Hypothesis: no reply is known by its bytes, and nothing is drawn."""
    monkeypatch.setattr("hypothesis.find", None)
    monkeypatch.setattr("grader.checking.trial.digest_of", lambda call: b"")
    monkeypatch.setattr("grader.checking.player.Player.is_known_to_pass", lambda *_: False)
    monkeypatch.setattr(judge, "options", Options(course=find_course(exported)))
    assert judge(course.task("mlp_forward", course.solutions())).status == "passed"
    assert (
        "exp overflows" in judge(course.task("softmax", {"softmax": OVERFLOWS})).failures[0].mistake
    )


@needs_make
def test_make_grade_works_in_a_handout(handout):
    write(handout, {"exercises/softmax.py": RIGHT, ".venv/has-core": b""})
    done = make(handout, "grade", f"BIN={Path(sys.executable).parent}")
    assert done.returncode == 0 and "1 of 2 passed" in done.stdout
    listed = make(handout, "help").stdout
    assert "make hint" in listed and "make test" not in listed and "make diff" not in listed


def test_pytest_and_a_notebook_name_the_mistake(handout, run):
    write(handout, {"exercises/softmax.py": OVERFLOWS})
    assert "exp overflows" in run("pytest", "exercises/softmax.py", cwd=handout).stdout
    write(handout, {"cell.py": OVERFLOWS + b"import grader\ngrader.check(softmax)\n"})
    assert "exp overflows" in run("cell", cwd=handout).stdout


def test_another_seed_is_refused(handout, run):
    done = run("grader", "--seed", 1, cwd=handout)
    assert done.returncode == 2 and "cannot draw others" in done.stderr


@needs_make
@pytest.mark.slow
def test_a_handout_installs_itself(handout):
    write(handout, {"exercises/softmax.py": RIGHT})
    done = make(handout, "grade", f"PYTHON={sys.executable}")
    assert done.returncode == 0 and "1 of 2 passed" in done.stdout, done.stderr


def test_what_is_only_imported_comes_as_an_ungraded_stub(handout, run):
    assert {"data_iter", "sgd"} <= {*imported_by(course, course.select(["classification"]))}
    assert (handout / "exercises/relu.py").read_bytes() == course.stub("relu")
    report = json.loads(run("grader", "--json", cwd=handout).stdout)
    assert [result["name"] for result in report["exercises"]] == NAMES


def test_nothing_of_the_instructors_is_handed_out(tmp_path):
    write(tmp_path, {"softmax.py": RIGHT})
    with pytest.raises(UsageError, match="not an empty folder"):
        write_handout(course, tmp_path, NAMES)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [RIGHT]


def test_whatever_only_mistakes_use_is_left_out():
    checks = b"""
from .shared import add_slips, inputs
from .other import wrong
part = Part("f")
CODE = "secret"
@part.check("value", x=inputs)
def values(student, x): ...
for each in [CODE]:
    part.mistake("said", edit={each: ""})
@part.mistake()
def formula(x): return wrong(x)
add_slips(part)
"""
    shared = b"""
CODE = 1  # only the same name as the secret
def inputs(draw): return CODE
def add_slips(part):
    "Its docstring."
    code = "secret"
    part.mistake("said", edit={code: ""})
"""
    files = {"checks.f": checks, "checks.shared": shared, "checks.other": b"def wrong(x): 'secret'"}
    left = stripped(files, ["checks.f"])
    assert left.keys() == {"checks.f", "checks.shared"}
    assert "def values" in left["checks.f"] and "def inputs" in left["checks.shared"]
    assert not any(word in code for code in left.values() for word in ("secret", "slips", "wrong"))
