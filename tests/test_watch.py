"""`grade watch`, driven through a terminal and through --json."""

import json
import os
import sys

import pexpect
import pytest
from pexpect.popen_spawn import PopenSpawn
from samples import MLP_ON_RELU, RIGHT_RELU, WRONG_RELU, relu_that, save

from grader.cli import main
from grader.course import find_course
from grader.intake.workbooks import ASSIGNED

WATCH = ["-m", "grader", "watch"]
PATIENT = {"GRADLINGS_CALL_SECONDS": "900", "GRADLINGS_EXERCISE_SECONDS": "900", "NO_COLOR": "1"}


@pytest.fixture(autouse=True)
def few_exercises(workbook):
    (workbook / "exercises" / ASSIGNED).write_text("sgd relu mlp_forward", "utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_wrong_hanging_and_right_answers_in_a_terminal(workbook, tmp_path):
    os.mkfifo(hanging := tmp_path / "hanging")
    endless = relu_that(f"open({str(hanging)!r}, 'w').close()\nwhile True: pass")
    env = os.environ | PATIENT
    with pexpect.spawn(sys.executable, WATCH, cwd=workbook, env=env, timeout=90) as watch:
        watch.expect("Next: read exercises/sgd.py")
        save(workbook, relu=WRONG_RELU)
        watch.expect("Next: fix exercises/relu.py")
        for key, shown in [("h", "Likely"), ("h", "Hint 1/"), ("l", "perceptrons"), ("r", "fails")]:
            watch.send(key)
            watch.expect(shown)
        save(workbook, relu=endless)
        hanging.read_bytes()
        save(workbook, relu=RIGHT_RELU)
        watch.expect("1 of 3 passed")
        save(workbook, relu=endless)
        hanging.read_bytes()
        watch.send("q")
        watch.expect(pexpect.EOF)
    assert watch.exitstatus == 0


@pytest.mark.parametrize("workers", ["fork", "spawn"])
def test_json_follows_renames_importers_and_removals(workbook, workers):
    env = os.environ | PATIENT | {"GRADLINGS_WORKERS": workers}
    watch = PopenSpawn([sys.executable, *WATCH, "--json"], cwd=workbook, env=env, timeout=90)
    exercises = workbook / "exercises"

    def after_saving(name, code):
        (exercises / "draft~").write_text(code, "utf-8")
        (exercises / "draft~").replace(exercises / f"{name}.py")
        return next_result()

    def next_result():
        watch.expect("\n")
        return [result["status"] for result in json.loads(watch.before)["exercises"]]

    try:
        assert next_result() == ["todo", "todo", "todo"]
        assert after_saving("relu", RIGHT_RELU[:-9]) == ["todo", "failed", "todo"]
        assert after_saving("mlp_forward", MLP_ON_RELU) == ["todo", "failed", "failed"]
        assert after_saving("relu", RIGHT_RELU) == ["todo", "passed", "passed"]
        (exercises / "relu.py").unlink()
        assert next_result() == ["todo", "missing", "failed"]
        assert after_saving("week 1", RIGHT_RELU) == ["todo", "passed", "passed"]
        (exercises / "utils").mkdir()
        (exercises / "utils/cut.py").write_text(WRONG_RELU, "utf-8")
        assert after_saving("relu", "from utils.cut import relu") == ["todo", "failed", "failed"]
        assert after_saving("utils/cut", RIGHT_RELU) == ["todo", "passed", "passed"]
    finally:
        watch.proc.kill()
        watch.proc.wait()


@pytest.mark.skipif(sys.platform == "win32", reason="there it says so, and stops")
def test_it_starts_again_when_the_course_is_edited(tmp_path):
    main(["new", "course", str(folder := tmp_path / "course")])
    [name] = find_course(folder).names
    right = (folder / f"solutions/{name}.py").read_text("utf-8")
    save(folder, **{name: f"{right}\nprint(6 * 7000)\n"})
    env = os.environ | PATIENT
    with pexpect.spawn(sys.executable, WATCH, cwd=folder, env=env, timeout=90) as watch:
        watch.expect("1 of 1 passed")
        watch.expect("42000")
        with (folder / f"checks/{name}.py").open("a", encoding="utf-8") as checks:
            checks.write("1 / 0\n")
        watch.expect("The course has changed")
        watch.expect("ZeroDivisionError")
