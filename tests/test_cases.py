"""Cases come from Hypothesis, are the same for everyone, and shrink from the failure."""

import json

import hypothesis
import pytest
import torch
from hypothesis.internal.conjecture import providers
from msgspec.structs import replace
from samples import NAIVE_SOFTMAX, RIGHT_RELU, save

from grader.checking import transcript
from grader.checking.cases import bulk, unround
from grader.checking.drawing import Drawing
from grader.checking.parts import parts_of
from grader.kit import labels, tensor
from grader.options import Options
from grader.worker.bans import Guard
from grader.worker.wire import SIMULATED
from tools.bank import course

SETTINGS = hypothesis.settings(derandomize=True, database=None, max_examples=40, deadline=None)


def drawing(seed=0):
    [part] = parts_of(course, "softmax")
    return Drawing(part, part.checks[0], seed, None)


def logits(seed=0):
    return [case.inputs["X"] for case, _ in drawing(seed).drawn_cases()]


@SETTINGS
@hypothesis.given(tensor("n 2<=q<=5", 1, 2), labels("n", below="q"), tensor("q", zeros=0))
def test_inputs_are_strategies_that_share_their_sizes(X, y, b):
    assert X.shape == (len(y), len(b)) and 2 <= len(b) <= 5
    assert X.min() >= 1 and X.max() <= 2 and y.max() < len(b) and b.all()


@pytest.mark.parametrize(
    "is_narrow",
    [
        lambda X: (X < 0).all() and X.numel() > 8,
        lambda X: not X.any(),
        lambda X: X.unique(dim=0).shape[0] < len(X) and X.unique().numel() > 3,
        lambda X: (X.amax(1, keepdim=True) == X).sum() > len(X) and unround(X),
        lambda X: 7 in X.shape,
        lambda X: max(X.shape) > 16,
        lambda X: len(X) == 1,
    ],
    ids=["negative", "zeros", "equal rows", "tied maximum", "seven", "large", "one row"],
)
def test_narrow_kinds_of_input_are_drawn(is_narrow):
    assert any(map(is_narrow, logits() + logits(1)))


def test_the_seed_alone_decides():
    def data(seed):
        return [case.data for case, _ in drawing(seed).drawn_cases()]

    assert data(0) == data(0) != data(1)
    assert len(set(data(0))) == len(data(0))


def test_hypothesis_still_harvests_constants_where_we_stop_it(monkeypatch):
    """That is private to Hypothesis. If it moved, cases would depend on the loaded modules."""
    harvests = []
    monkeypatch.setattr(
        providers, "_get_local_constants", lambda: harvests.append(1) or providers.Constants()
    )
    logits()
    assert not harvests
    numbers = hypothesis.strategies.lists(hypothesis.strategies.integers(), min_size=20)
    SETTINGS(hypothesis.given(numbers)(lambda numbers: None))()
    assert harvests


def test_shrinking_starts_from_the_failure_and_gets_smaller():
    tried = []

    def fails(case):
        tried.append(case.inputs["X"])
        return len(tried[-1]) >= 3

    drawn = [case for case, _ in drawing().drawn_cases() if len(case.inputs["X"]) >= 3]
    start = max((c for c in drawn if unround(c.inputs)), key=lambda case: bulk(case.inputs))
    smallest = drawing().shrink(start, fails)
    assert any(torch.equal(X, start.inputs["X"]) for X in tried[:2])
    assert smallest.inputs["X"].shape == (3, 2) and not unround(smallest.inputs)
    assert smallest.inputs["X"].unique().numel() > 1  # it still shows something


def test_a_report_shows_the_shrunk_example(verdict, judge, monkeypatch):
    """No round recorded case has this fault."""
    code = (
        RIGHT_RELU
        + "\ndef relu(X, right=relu):\n    return right(X) + (max(X.shape, default=0) > 30)\n"
    )
    shrunk = verdict("relu", code).failures[0].example
    monkeypatch.setattr(judge, "options", replace(judge.options, stops_early=True))
    assert len(shrunk) < len(verdict("relu", code).failures[0].example)


def test_kept_cases_are_not_drawn_again(judge, monkeypatch):
    judge.warm_up()
    [part], options = parts_of(course, "relu"), Options(seed=5, examples=10)
    first = transcript.transcript_of(options, part)
    transcript.kept_transcript.cache_clear()
    monkeypatch.setattr(hypothesis, "find", None)
    kept = transcript.transcript_of(options, part)
    assert kept is not first and [c.data for c in kept.cases] == [c.data for c in first.cases]


def test_the_record_is_the_same_whatever_the_cache_the_jobs_or_ci(run, workbook, tmp_path):
    narrow = RIGHT_RELU + "\ndef relu(X, right=relu):\n    return right(X) + (X.numel() > 20)\n"
    save(workbook, softmax=NAIVE_SOFTMAX, relu=narrow)
    words = "grader", "softmax", "relu", "--json", "--no-cache", "--examples=40"
    cache = {"GRADLINGS_CACHE": str(tmp_path / "cache")}
    drawn = run(*words, "--jobs=2", cwd=workbook, env=cache | {"CI": "true"}).stdout
    assert drawn == run(*words, "--jobs=1", cwd=workbook, env=cache).stdout
    assert drawn == run(*words, "--jobs=1", cwd=workbook).stdout
    assert json.loads(drawn)["exercises"][0]["checks"][1]["cases"] == 40


def on(device, judge, monkeypatch, code):
    monkeypatch.setattr(judge, "options", replace(judge.options, device=device))
    monkeypatch.setattr(judge, "ready", None)
    return judge(course.task("relu", {"relu": code.encode()}))


def test_an_accelerator_runs_the_cases_of_the_simulated_device(judge, monkeypatch):
    alone, both = (on(device, judge, monkeypatch, RIGHT_RELU) for device in ("cpu", SIMULATED))
    [few], [many] = ([c.cases for c in r.checks if c.name == "device"] for r in (alone, both))
    assert (many, both.score) == (2 * few, 10) and few >= 50


@pytest.mark.skipif(torch.cuda.is_available(), reason="this GPU starts")
def test_a_gpu_that_cannot_start_costs_no_marks(judge, monkeypatch):
    result = on("cuda", judge, monkeypatch, RIGHT_RELU)
    assert (result.score, result.repeatable) == (10, False)
    assert "could not be used" in result.notes[0] and "CUDA" in result.notes[0]


@pytest.mark.parametrize(
    "operation",
    [
        torch.nn.functional.scaled_dot_product_attention,
        torch.ops.aten.scaled_dot_product_attention.default,
        torch.ops.aten._scaled_dot_product_attention_math,
        torch.ops.aten._scaled_dot_product_flash_attention_for_cpu,
    ],
    ids=range(4),
)
def test_a_ban_on_attention_sees_each_spelling(operation):
    guard, X = Guard([], lambda: True), torch.ones(1, 1, 2, 2)
    with (
        pytest.raises(BaseException, match="attention"),
        guard.enforcing(["scaled_dot_product_attention"]),
    ):
        operation(X, X, X)
    assert guard.called
