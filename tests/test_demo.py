"""`grade demo`, with the solutions and with other honest answers in their place."""

import re
import sys

import pytest
import torch
from matplotlib.image import imread

from grader import cli
from grader.options import Options
from grader.student import demo as run
from scenes import SCENES, experiments
from tools.bank import answers, course, solutions

REGRESSION = course.select(["regression"])
SCENE = {scene.run: scene for scene in SCENES}


@pytest.fixture
def demo(tmp_path, monkeypatch, capsys):
    """demo(files) runs the command in a workbook of those files, for its exit code and text."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("grader.student.check.cores", lambda: 1)

    def demo(files):
        (tmp_path / "exercises").mkdir()
        for name, source in files.items():
            (tmp_path / "exercises" / f"{name}.py").write_bytes(source)
        code = cli.main(["demo"])
        return code, "".join(capsys.readouterr())

    return demo


def only(names):
    return {name: source for name, source in solutions().items() if name in names}


def pictures(workbook):
    return {file.name for file in workbook.glob("demo/*")}


def test_the_solutions_reach_the_targets_and_draw_every_picture(demo, tmp_path):
    code, text = demo(solutions())
    assert code == 0
    for source in ("SGD", "closed form"):
        found = re.search(rf"{source} +w = \[(.*), (.*)\], b = (.*)", text).groups()
        assert list(map(float, found)) == pytest.approx([2, -3.4, 4.2], abs=0.01)
    small, good, large = map(float, re.findall(r"loss (\S+) after", text))
    assert good < 0.001 < small < 100 < large
    assert re.search(r"sigmoid +slope from 0.01 to 0.25", text)
    linear, mlp = map(float, re.findall(r"reads (\S+)%", text))
    assert linear >= 94 and mlp >= 96
    assert "E. Alpaydin and C. Kaynak" in text and "Waits" not in text
    assert pictures(tmp_path) == {scene.file for scene in SCENES}
    assert all(imread(file).std() > 0.05 for file in tmp_path.glob("demo/*"))


def test_no_test_digit_is_trained_on():
    seen, unseen, _, _ = experiments.digits()
    assert len(seen) % experiments.BATCH_SIZE == 0
    assert len(torch.cat([seen, unseen]).unique(dim=0)) == len(seen) + len(unseen) == 1797


def test_a_fresh_workbook_is_told_what_each_part_waits_for(demo, tmp_path):
    code, text = demo({name: course.stub(name) for name in course.names})
    assert (code, pictures(tmp_path)) == (0, set())
    assert all(f"Waits for {', '.join(scene.needs)}." in text for scene in SCENES)


def test_a_wrong_answer_holds_back_its_own_part_and_a_try_out_does_no_harm(demo, tmp_path):
    files = only(REGRESSION) | {"closed_form": b"def closed_form(X, y):\n    return X.T @ y\n"}
    files["train_linreg"] += b"print('trying it out')\ntorch.set_grad_enabled(False)\n"
    code, text = demo(files)
    assert (code, pictures(tmp_path)) == (0, {"learning_rates.png"})
    assert "Waits for closed_form." in text and "trying it out" not in text
    assert torch.is_grad_enabled()


def test_an_error_that_only_the_demo_meets_is_located_and_the_rest_goes_on(demo, tmp_path):
    files = only([*REGRESSION, *experiments.ACTIVATIONS])
    files["closed_form"] += (
        b"solve = closed_form\n"
        b"def closed_form(X, y):\n"
        b"    assert X.shape != (1000, 3), 'too many houses'\n"
        b"    return solve(X, y)\n"
    )
    code, text = demo(files)
    assert (code, pictures(tmp_path)) == (1, {"learning_rates.png", "activations.png"})
    assert "too many houses" in text and "closed_form.py, line" in text


def test_a_missing_extra_is_named(demo, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    code, text = demo({})
    assert code == 2 and "pip install scikit-learn" in text


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "experiment", "target"),
    [
        ("train_softmax", experiments.read_with_softmax, 0.94),
        ("train_mlp", experiments.read_with_mlp, 0.96),
    ],
)
def test_every_right_answer_in_the_bank_reaches_the_target(
    tmp_path, name, experiment, target, seed
):
    for answer in (answer for answer in answers(name) if answer.right):
        files = solutions() | {name: answer.code.encode()}
        reading = run.perform(SCENE[experiment], tmp_path, files, Options(seed))
        assert reading.accuracy >= target, answer
