"""What real people get wrong is named, at their own line, and nothing is named falsely."""

import tomllib
from pathlib import Path

import pytest
import torch
from samples import said, solution

from grader.checking.common_mistakes import rounded, wrong_shape
from grader.checking.example import folded
from grader.kit.show import literal
from grader.views.text import failure_text
from tools.bank import course

CASES = tomllib.loads(Path(__file__).with_name("mistakes.toml").read_text("utf-8"))["case"]


def files_of(case):
    return {name.removesuffix(".py"): code.encode() for name, code in case["files"].items()}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(judge, case):
    [(name, (least, most))] = case["marks"].items()
    result = judge(course.task(name, files_of(case)))
    text = f"{said(result)} {result.failures[0].printed}"
    assert least <= result.score <= most
    assert bool(result.failures[0].mistake) == case["named"]
    assert [word for word in case.get("says", []) if word not in text] == []
    assert [word for word in case.get("never", []) if word in text] == []


def test_where_is_the_call_if_the_called_exercise_passes_and_else_its_own_line(judge):
    files = files_of(next(case for case in CASES if case["id"] == "weights-are-no-leaf"))
    failure = judge(course.task("train_linreg", files)).failures[0]
    assert failure.location == "train_linreg.py, line 15: sgd([w, b], lr, batch_size)"
    assert "retain_grad()" in failure_text(failure)
    assert "grader" not in failure_text(failure)
    files["linreg"] = b"def linreg(X, w, b):\n    return w @ X.no\n"
    failure = judge(course.task("train_linreg", files)).failures[0]
    assert failure.location.startswith("linreg.py, line 2")
    assert "Fix linreg first" in failure.mistake


MLP = "def mlp_forward({}):\n    return (X @ W1 + b1).clamp(min=0) @ W2 + b2"
RELU = "import numpy as np, torch\ndef relu({}):\n    return {}"
NAMED = [
    ("mlp_forward", MLP.format("X, W1, b1, W2"), "lacks b2"),
    ("mlp_forward", MLP.format("self, X, W1, b1, W2, b2"), "also asks for self"),
    ("mlp_forward", MLP.format("X, W1, W2, b1, b2"), "`def mlp_forward(X, W1, b1, W2, b2)`"),
    ("mlp_forward", MLP.format("X, W1, b1, W2, b2").replace("@ W1", "@ W1.T"), "do not fit"),
    ("relu", RELU.format("X", "X.astype(float)"), "to(dtype)"),
    ("relu", RELU.format("X", "X.clmp(min=0)"), "`clamp`"),
    ("relu", RELU.format("X", "torch.maximum(X, 0)"), "two tensors"),
    ("relu", RELU.format("X", "X.reshape(-1, 784)"), "size 784"),
    ("relu", RELU.format("X", "X.clamp(min=0).round(decimals=2)"), "2 decimals"),
    ("softmax", "import numpy as np\ndef softmax(X):\n    return X / np.sum(X, axis=1)", "NumPy"),
    ("relu", RELU.format("X", "X.T()"), "as if it were a function"),
    ("relu", RELU.format("X", "X * X.grad"), ".grad is None"),
    ("softmax", "def softmax(X):\n    return X.sin().sum()", "one number for the whole batch"),
    ("closed_form", "def closed_form(X, y):\n    return X.T.mv(y)", "torch.mv"),
]


@pytest.mark.parametrize("name, code, words", NAMED, ids=[each[2] for each in NAMED])
def test_named(verdict, name, code, words):
    assert words in verdict(name, code).failures[0].mistake


def test_parameters_that_only_have_other_names_are_not_blamed(verdict):
    code = "def cross_entropy(y, y_hat):\n    return -y.gather(1, y_hat[:, None]).log(){}"
    assert verdict("cross_entropy", code.format("[:, 0]")).status == "passed"
    assert "parameters" not in said(verdict("cross_entropy", code.format("[:, 0].sin()")))


def test_tiny_and_symmetric_cases_are_no_evidence():
    symmetric, one = torch.tensor([[1.0, 2.0], [2.0, 3.0]]), torch.tensor([[0.3]])
    assert wrong_shape([(symmetric + 1e-5, symmetric), (one + 1e-6, one)]) is None
    assert wrong_shape([(torch.tensor([[5.0]]), torch.tensor([0.3]))]) is None
    assert wrong_shape([(torch.tensor(0.0), torch.zeros(3))]) is None
    assert rounded([(torch.zeros(3), torch.tensor([0.1, 0.2, 0.3]))]) is None
    assert "transposed" in wrong_shape([(symmetric.triu().T, symmetric.triu())])


def test_a_device_example_shows_the_fault_with_torch_alone(verdict):
    code = RELU.format("X", "X.maximum(torch.zeros(X.shape, dtype=X.dtype))")
    example = verdict("relu", code).failures[0].example
    assert "grader" not in example
    with pytest.raises(RuntimeError, match="device cpu"):
        exec(f"{code}\n{example}", {})
    exec(f"{solution('relu')}\n{example}", {})


@pytest.mark.parametrize("tall", [torch.ones(300, 2), torch.arange(40.0).reshape(20, 2)])
def test_a_tall_input_takes_few_lines(tall):
    code = literal(tall.requires_grad_())
    again = eval(code, {"torch": torch})
    assert (again.equal(tall), again.is_leaf, again.requires_grad) == (True, True, True)
    assert code.count("\n") < 5


def test_a_long_example_is_folded_and_still_runs():
    value = {"text": ["a, b" * 3] * 9, "X": torch.tensor([-torch.inf, 1.0]), "most": torch.inf}
    code = folded(literal(value))
    again = eval(code, {"torch": torch})
    assert max(map(len, code.splitlines())) < 80
    assert repr(again) == repr(value)
