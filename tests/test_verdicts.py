"""What holds for any verdict: fair points, common mistakes by name, examples that reproduce."""

import pytest
from samples import MLP_ON_RELU, NAIVE_SOFTMAX, RIGHT_RELU, WRONG_RELU, said, solution

from grader.checking import judge as verdicts
from tools.bank import course


def relu(expression):
    return f"import torch\ndef relu(X):\n    {expression}\n"


@pytest.mark.parametrize(
    "code, mistake",
    [
        (relu("X.clamp(min=0)"), "returns nothing"),
        (relu("print(X.clamp(min=0))"), "You print the result"),
        (relu("return X.clamp(min=0).numpy(force=True)"), "NumPy"),
        (relu("return X.clamp(min=0).tolist()"), "plain Python numbers"),
        (relu("return X.clamp(min=0).detach()"), "cut off from autograd"),
        (relu("return X.clamp_(min=0)"), "in place"),
        (relu("return X.clamp(min=0).double()"), "fixes the dtype"),
        (relu("return X.clamp(min=0) * 1.001"), "constant factor"),
        (relu("return X.maximum(torch.zeros(X.shape, dtype=X.dtype))"), "is on the CPU"),
        (relu("return max(X, 0)"), "one truth value"),
        (relu("return np.maximum(X, 0)"), "import missing"),
        (RIGHT_RELU.replace("def relu", "def my_relu"), "renamed"),
        (RIGHT_RELU.replace("(X)", "(X, floor)"), "parameters"),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_common_mistakes_are_named(verdict, code, mistake):
    assert mistake in verdict("relu", code).failures[0].mistake


def test_no_evidence_no_guess(verdict):
    assert verdict("relu", relu("return X.sin() + 7")).failures[0].mistake is None


def test_a_later_check_does_not_rename_an_earlier_fault(verdict):
    result = verdict("linreg", "def linreg(X, w, b):\n    return X @ w + b.item()\n")
    assert len(result.failures) > 1
    assert all("cut off" in (failure.mistake or "cut off") for failure in result.failures)


def test_a_failure_costs_its_own_points(verdict):
    result = verdict("softmax", NAIVE_SOFTMAX)
    assert [check.name for check in result.failures] == ["large_logits", "hard_gradient"]
    assert sum(check.max_points for check in result.checks) == pytest.approx(10)
    assert result.score == pytest.approx(10 - sum(check.max_points for check in result.failures))


def test_without_a_basic_check_a_quarter_is_the_most(verdict):
    result = verdict("sgd", "def sgd(params, lr, batch_size):\n    return params\n")
    assert result.score == pytest.approx(sum(check.points for check in result.checks))
    assert result.score <= 2.5


def test_a_fault_at_size_one_costs_only_that_rule(verdict):
    result = verdict("relu", relu("return X.clamp(min=0).squeeze()"))
    assert [check.name for check in result.failures] == ["size_one"]
    assert result.score > 9.5


def test_two_slips_are_both_named(verdict):
    code = solution("sgd").replace("p -= lr * p.grad / batch_size", "p.add_(p.grad, alpha=lr)")
    mistake = verdict("sgd", code).failures[0].mistake
    assert "do not divide" in mistake
    assert "uphill" in mistake


def test_of_two_slips_only_the_certain_one_is_named(verdict):
    """On ordinary logits, no shift and a shift by the batch's maximum give the same."""
    code = NAIVE_SOFTMAX.replace("keepdim=True", "keepdim=False")
    assert verdict("softmax", code).failures[0].mistake.startswith("The row sums have shape (n,)")


def test_a_harmless_extra_does_not_hide_a_mistake(verdict):
    code = "def softmax(X):\n    e = (X - X.max()).exp()\n    return e / (e.sum(1, True) + 1e-30)\n"
    assert "whole batch" in verdict("softmax", code).failures[0].mistake


@pytest.mark.parametrize(
    "code",
    [
        "from torch import relu\n",
        "import torch\nrelu = torch.nn.ReLU()\n",
        relu("return getattr(X, 're' + 'lu')()"),
        relu("return X.clone().relu_()"),
        relu("try: torch.relu(X)\n    except BaseException: pass\n    return X.clamp(min=0)"),
        relu("return torch.relu(X) if X.abs().max() > 100 else X.clamp(min=0)"),
    ],
    ids=range(6),
)
def test_a_built_in_earns_nothing_under_any_name(verdict, code):
    result = verdict("relu", code)
    assert (result.score, result.failures[0].name) == (0, "no_built_ins")


def test_a_built_in_in_an_imported_file_counts(verdict):
    result = verdict("relu", "from helper import relu\n", helper=relu("return X.relu()"))
    assert (result.score, result.failures[0].name) == (0, "no_built_ins")


@pytest.mark.parametrize("module", ["relu", "exercises.relu", ".relu"])
def test_an_earlier_exercise_can_be_used(verdict, module):
    code = MLP_ON_RELU.replace("from relu", f"from {module}")
    assert verdict("mlp_forward", code, relu=RIGHT_RELU).status == "passed"
    assert "Fix relu first" in said(verdict("mlp_forward", code, relu=WRONG_RELU))
    assert "not written yet" in said(verdict("mlp_forward", code, relu=course.stub("relu")))
    assert "relu.py, which is missing" in said(verdict("mlp_forward", code))


def test_a_rare_fault_is_blamed_when_nothing_else_explains_the_failure(verdict):
    step = "p.grad += 0.9 * getattr(p, 'last', 0); p.last = p.grad.clone(); p -= lr"
    momentum = solution("sgd").replace("p -= lr", step)
    others = {name: solution(name) for name in ("data_iter", "linreg", "squared_loss")}
    result = verdict("train_linreg", solution("train_linreg"), sgd=momentum, **others)
    assert "Fix sgd first" in said(result)


def test_an_earlier_exercise_is_not_blamed_for_this_ones_fault(verdict):
    fails_only_its_ban = relu("return torch.relu(X)")
    result = verdict("mlp_forward", MLP_ON_RELU.replace(" + b2", ""), relu=fails_only_its_ban)
    assert "A bias is missing" in said(result)


def test_a_failure_after_an_earlier_call_says_so(verdict):
    code = "seen = []\ndef relu(X):\n    seen.append(X)\n    return seen[0].clamp(min=0)\n"
    assert "only after an earlier call" in said(verdict("relu", code))


def test_a_fault_of_the_grader_is_no_zero(verdict, monkeypatch):
    monkeypatch.setattr(verdicts, "blame_earlier", lambda *_: 1 / 0)
    result = verdict("relu", solution("relu"))
    assert (result.status, result.score, result.repeatable) == ("error", None, False)
