"""`grader.check(softmax)`, in a real Jupyter kernel."""

import pytest
from jupyter_client.manager import run_kernel
from samples import NAIVE_SOFTMAX, solution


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
    assert "return X.no_such_method()" in cell("grader.check(mine, 'relu')")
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
