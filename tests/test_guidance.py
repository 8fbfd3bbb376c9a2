"""What a student is told to do next, and what their own prints show."""

import json
import os

import pytest
from samples import MLP_ON_RELU, NAIVE_SOFTMAX, RIGHT_RELU, WRONG_RELU, save, solution

from grader.cli import main
from grader.course import import_from
from grader.intake.workbooks import ASSIGNED, Files
from grader.results import CheckResult, ExerciseResult
from grader.student import guidance
from grader.student.hint import first_hint
from tools.bank import EXERCISES, course


@pytest.fixture
def grade(workbook, monkeypatch, capsys):
    """What the command prints, on one line."""
    monkeypatch.chdir(workbook)
    monkeypatch.delenv("MAKELEVEL", raising=False)

    def grade(*words):
        main(list(words))
        return " ".join("".join(capsys.readouterr()).split()).replace(os.sep, "/")

    return grade


def test_a_pass_names_the_next_exercise_and_the_last_what_follows(grade, workbook):
    save(workbook, relu=RIGHT_RELU)
    assert f"Next: read exercises/{EXERCISES[EXERCISES.index('relu') + 1]}.py" in grade("relu")
    (workbook / "exercises" / ASSIGNED).write_text("relu", "utf-8")
    assert "Well done! Next: if this is homework, hand in" in grade()


def test_a_pass_names_the_demo_that_it_unlocks(workbook, judge, capsys):
    scenes = import_from(course.folder, "scenes").SCENES
    assert guidance.scenes_of(course) == {scene.title: scene.needs for scene in scenes}
    files, needs = Files(workbook / "exercises", judge.options.limits), scenes[0].needs
    for count in (len(needs) - 1, len(needs)):
        known = {name: ExerciseResult(name, "passed") for name in needs[:count]}
        guidance.show_unlocked(needs[:1], known, files)
        assert (scenes[0].title in capsys.readouterr().out) == (count == len(needs))


def test_next_agrees_with_what_to_fix_first(grade, workbook):
    save(workbook, mlp_forward=MLP_ON_RELU)
    for words in (["mlp_forward"], []):
        said = grade(*words)
        assert "Fix relu first" in said
        assert said.endswith("read exercises/relu.py, and fill it in. For a hint: grade hint relu")
    assert course.hints("relu")[0] in grade("hint")


def test_an_exercise_has_a_number(grade):
    assert course.hints(EXERCISES[10])[0] in grade("hint", "11")
    assert f"from 1 to {len(EXERCISES)}" in grade("hint", "0")


def test_hints_begin_at_what_fails(grade, workbook):
    save(workbook, softmax=NAIVE_SOFTMAX)
    said = [grade("hint") for _ in "123"]
    first, *_, last = course.hints("softmax")
    assert ["exp overflows" in text for text in said] == [True, False, False]
    assert [last in text for text in said] == [False, True, False]
    assert [first in text for text in said] == [False, False, True]
    checks = [CheckResult("f.a", "value", "passed"), CheckResult("g.a", "value", "failed")]
    result = ExerciseResult("two", "failed", checks=checks)
    assert first_hint(["In f, go on.", "In g, stop.", "In h, wait."], result) == 1


def test_a_half_written_class_reads_as_progress(grade, workbook):
    stub = course.stub("forward_mode").decode()
    add = "o = as_dual(other); return Dual(self.value + o.value, self.derivative {} o.derivative)"
    save(workbook, forward_mode=stub.replace("raise NotImplementedError", add.format("+"), 1))
    said = grade("forward_mode")
    assert ("started 1 of" in said, "Next: write Dual." in said, "fail" in said) == (1, 1, 0)
    save(workbook, forward_mode=stub.replace("raise NotImplementedError", add.format("-"), 1))
    assert "fails the check" in grade("forward_mode")


def test_a_pasted_example_shows_what_got_shows(grade, workbook):
    save(workbook, relu=WRONG_RELU)
    [result] = json.loads(grade("relu", "--json"))["exercises"]
    failure = next(check for check in result["checks"] if check["example"])
    save(workbook, relu=WRONG_RELU + failure["example"])
    said = grade()
    assert f"relu.py prints: {failure['got']} Next" in said
    assert "Not run" not in said


def test_the_top_level_changes_no_mark_and_runs_only_at_home(grade, workbook, monkeypatch):
    monkeypatch.setenv("GRADLINGS_CALL_SECONDS", "0.5")
    ran = workbook / "ran"
    top = f"print(6 * 7, '\\x1b[2J')\nopen({str(ran)!r}, 'w')\nrelu(1)\nwhile True: pass\n"
    save(workbook, relu=RIGHT_RELU + top)
    (workbook / "ann").mkdir()
    (workbook / "ann/relu.py").write_text(RIGHT_RELU + top, "utf-8")
    assert "10 of 10" in grade("relu", "--dir", "ann")
    assert json.loads(grade("relu", "--json"))["score"] == 10
    assert not ran.exists()
    said = grade("relu")
    assert "10 of 10" in said
    assert "prints: 42 \\x1b[2J Raised AttributeError" in said
    assert "Stopped relu.py, line 9: while True" in said
    ran.unlink()
    assert (grade("relu"), ran.exists()) == (said, False)


def test_a_stub_that_a_handout_only_imports_is_not_graded(grade, workbook, monkeypatch):
    monkeypatch.setattr(type(course), "is_graded", lambda self, name: name != "sgd")
    save(workbook, sgd=solution("sgd"))
    assert "sgd" not in grade() + grade("regression")
    assert "sgd is not graded in this handout" in grade("sgd")
