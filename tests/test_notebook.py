"""`grader.check(softmax)` and the chapters' notebooks, in a real Jupyter kernel."""

import json
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from unittest import mock

import nbformat
import pytest
from jupyter_client.manager import run_kernel
from samples import MLP_ON_RELU, NAIVE_SOFTMAX, RIGHT_RELU, save, solution

from grader.cli import main
from grader.intake.workbooks import Files
from grader.sources import left_to_do, unwritten
from grader.student.chapters import SET_UP, as_markdown, split
from grader.student.workbook import write_workbook
from tools.bank import course


@pytest.fixture(scope="module")
def cell():
    """Runs a cell, and returns what the notebook would show below it."""
    with run_kernel() as client:

        def run(code):
            shown = []

            def note(message):
                content = message["content"]
                value = content.get("data", {}).get("text/plain")
                shown.append(content.get("text") or value or content.get("evalue") or "")

            client.execute_interactive(code, output_hook=note, timeout=120)
            return "".join(shown)

        run("import grader, random, numpy, torch")
        yield run


def test_report_and_record(cell):
    cell(NAIVE_SOFTMAX)
    assert "exp overflows" in cell("result = grader.check(softmax)")
    assert cell("result.status, result.max_score") == "('failed', 10)"
    cell(solution("softmax"))
    assert "passed, 10 of 10" in cell("grader.check(softmax)")


def test_the_cells_own_line_is_named(cell):
    cell("def mine(X):\n    return X.no_such_method()")
    assert re.search(r"cell \[\d+\], line 2: return X.no_such", cell("grader.check(mine, 'relu')"))
    assert "Likely" in cell("grader.hint(mine, 'relu')")
    assert "Hint 1/" in cell("grader.hint(mine, 'relu')")
    assert "Say which one" in cell("grader.check(mine)")


def test_a_built_in_is_caught(cell):
    cell("def relu(X):\n    return X.relu()")
    assert "0 of 10" in cell("grader.check(relu)")
    assert cell("torch.ones(1).relu().item()") == "1.0"


def test_a_name_that_two_exercises_share_is_not_guessed(cell):
    cell(solution("forward_mode"))
    assert "forward_mode.gradient" in cell("grader.check(gradient)")
    assert "passed" in cell("grader.check(gradient, 'forward_mode.gradient')")
    assert "passed" in cell("grader.check(Dual)")


def test_generators_and_settings_are_left_as_they_were(cell):
    seed = "random.seed(1); numpy.random.seed(1); torch.manual_seed(1);"
    state = "random.random(), numpy.random.rand(), torch.rand(1), torch.is_grad_enabled()"
    cell("torch.set_default_dtype(torch.float64); torch.set_grad_enabled(False)")
    expected = cell(seed + state)
    cell(solution("data_iter") + solution("sgd") + seed)
    assert cell("grader.check(data_iter); grader.check(sgd);").count("passed") == 2
    assert cell(state) == expected
    assert cell("torch.get_default_dtype()") == "torch.float64"


@pytest.fixture
def go_to(cell):
    """Moves the kernel to a folder, and makes it forget what it has defined."""
    yield lambda folder: cell(f"%reset -f\nimport os; os.chdir({str(folder)!r})")
    cell(f"import grader, os, random, numpy, torch; os.chdir({str(Path.cwd())!r})")


def test_exercises_that_import_each_other_can_be_imported(cell, go_to, workbook):
    save(workbook, relu=f"{RIGHT_RELU}1 / 0", mlp_forward=MLP_ON_RELU)
    go_to(workbook)
    code = "import grader\nfrom exercises.mlp_forward import mlp_forward\ngrader.check(mlp_forward)"
    assert "passed, 10 of 10" in cell(code)


def test_solved_notebooks_run_and_are_graded_as_they_are(cell, go_to, tmp_path, run):
    """With an import within a notebook, and one across two."""
    names = ["linreg", "relu", "tanh", "mlp_forward"]
    answers = {"linreg": split(course.solutions()["linreg"])[1], "relu": RIGHT_RELU}
    answers["mlp_forward"] = MLP_ON_RELU.replace("def", "from exercises.linreg import *\ndef")
    folder = tmp_path / "class/ann/exercises"
    write_workbook(course, folder.parent, course.select(names), notebooks=True)
    go_to(folder)
    shown = []
    for file in sorted(folder.glob("*.ipynb")):
        notebook = nbformat.read(file, 4)
        nbformat.validate(notebook)
        stubs = {split(course.stub(name))[1]: code for name, code in answers.items()}
        for each in notebook.cells:
            if each.cell_type == "code":
                each.source = stubs.get(each.source, each.source)
                shown.append(cell(each.source))
        nbformat.write(notebook, file)
    verdicts = dict(re.match(r"(\w+): (passed|to do)", text).groups() for text in shown if text)
    assert verdicts == dict.fromkeys(answers, "passed") | {"tanh": "to do"}
    words = tmp_path / "class", "--out", tmp_path / "out", "--only", ",".join(names)
    run("grader", "class", *words, "--unconfined", "--jobs=1")
    results = json.loads((tmp_path / "out/results/ann.json").read_bytes())["exercises"]
    marks = {result["name"]: (result["status"], result["notes"]) for result in results}
    assert marks == dict.fromkeys(answers, ("passed", [])) | {"tanh": ("todo", [])}


@pytest.mark.parametrize("solved", ["autograd_basics", "forward_mode"])
def test_two_functions_of_one_name_stay_apart_in_a_notebook(tmp_path, judge, solved):
    names = ["autograd_basics", "forward_mode"]
    [file] = [f for f in write_workbook(course, tmp_path, names, True) if f.suffix == ".ipynb"]
    notebook = nbformat.read(file, 4)
    [stub] = [each for each in notebook.cells if each.source == split(course.stub(solved))[1]]
    stub.source = split(course.solutions()[solved])[1]
    nbformat.write(notebook, file)
    files = Files(file.parent, judge.options.limits)
    left = {name: unwritten(course.stub(name), files[name]) for name in names}
    assert left == {name: left_to_do(course.stub(name)) * (name != solved) for name in names}


def test_init_keeps_a_workbook_of_notebooks_as_it_is(tmp_path):
    main(["init", str(tmp_path), "--notebooks"])
    first, *others = sorted(tmp_path.glob("exercises/*.ipynb"))
    first.write_bytes(b"mine")
    main(["init", str(tmp_path)])
    assert (first.read_bytes(), len(others) + 1) == (b"mine", len(course.chapters))
    assert not list(tmp_path.glob("exercises/*.py"))


def test_a_lesson_stays_text():
    lesson = "x**2 * y**2 <b> `a*b`\n\n    y = x**2"
    assert as_markdown(lesson) == r"x\*\*2 \* y\*\*2 \<b\> `a*b`" + "\n\n```text\ny = x**2\n```"


def test_the_first_cell_keeps_colabs_torch(tmp_path, monkeypatch):
    (tmp_path / "handout/exercises").mkdir(parents=True)
    (tmp_path / "handout/pyproject.toml").touch()
    colab = mock.Mock()
    colab.files.upload.return_value = [
        shutil.make_archive(tmp_path / "up", "zip", tmp_path, "handout")
    ]
    modules = {"google": mock.Mock(colab=colab), "google.colab": colab}
    for name, module in (modules | {"google.colab.files": colab.files}).items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr(subprocess, "run", pip := mock.Mock())
    monkeypatch.chdir(tmp_path)
    exec(SET_UP, {})
    assert pip.call_args.args[0][-2:] == [Path.cwd().parent, f"torch=={version('torch')}"]
