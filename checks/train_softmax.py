from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from hypothesis import strategies as st
from torch import Tensor

from grader.kit import (
    Draw,
    Message,
    Part,
    Reference,
    Student,
    expect,
    expect_close,
    expect_tensor,
    expect_tuple,
    labels,
    one_of,
    showing,
    size,
    tensor,
)

from .shared import classifiers, datasets
from .shared.classifiers import Model, Outcome

HINTS = [
    "To split, cut one torch.randperm(n) in two, and pick features and labels at each piece. "
    "To train, start from your train_linreg: only the model and the loss change.",
    "features.new_zeros(..., requires_grad=True) has the dtype and the device of features.",
    "For each batch: logits, softmax, cross_entropy, sum, backward, sgd. sgd divides by the batch "
    "size for you. After an epoch's last batch, take the mean loss on all the data, with .item().",
]

split_data = Part("split_data", is_random=True)
train_softmax = Part("train_softmax", banned=["torch.optim.*"], is_random=True)

SETS = "X_train, y_train, X_test, y_test"
HUNDRED = torch.arange(100)


def row_numbers(draw: Draw) -> Tensor:
    return torch.arange(draw.size("n"))


def number_held_out(draw: Draw) -> int:
    n = draw.size("n")
    return draw(one_of(1, n - 1, st.integers(1, n - 1), st.integers(1, n - 1), n // 2))


def wrong_sets(sets: tuple[Any, ...], n: int, num_test: int) -> str | None:
    if not all(isinstance(part, Tensor) and part.dim() for part in sets):
        return None
    if [part.dim() for part in sets] == [2, 2, 1, 1]:
        return f"Both X come first, as in scikit-learn. The order here is {SETS}."
    if [len(part) for part in sets] == [num_test] * 2 + [n - num_test] * 2:
        return "The sets are swapped: num_test is the size of the test set, which comes second."
    if len(sets[0]) == n:
        return "Your training set has all the examples, so the test examples are not unseen."
    return None


def wrong_examples(got: Tensor, right: Tensor) -> str | None:
    """Each row is an example's features, and then its label."""
    if all(row in right.tolist() for row in got.tolist()):
        return "Some examples come twice and others never. Cut both sets from one order."
    if torch.equal(got.sort(0).values, right.sort(0).values):
        return "Features and labels are shuffled differently. Use one order for both."
    return None


@split_data.check(
    "value",
    basic=True,
    points=5,
    # As fractions, 29 / 100 and 57 / 100 round down.
    always=[
        {"features": HUNDRED[:, None] * 1.0, "labels": HUNDRED, "num_test": k} for k in (29, 57)
    ],
    features=tensor("2<=n d"),
    labels=one_of(row_numbers, labels("n", below="q")),
    num_test=number_held_out,
)
def two_sets(student: Student, features: Tensor, labels: Tensor, num_test: int) -> None:
    """num_test examples are in the test set and the rest in the other, each with its label."""
    n, d = features.shape
    sets = expect_tuple(student.split_data(features, labels, num_test), SETS)
    shapes = [(n - num_test, d), (n - num_test,), (num_test, d), (num_test,)]
    for name, part, shape in zip(SETS.split(", "), sets, shapes, strict=True):
        if isinstance(part, Tensor) and part.shape != shape:
            template = "{what} has shape {got}, not {right}."
            said = Message(template, what=name, got=tuple(part.shape), right=shape)
            expect(False, said, got=part, mistake=wrong_sets(sets, n, num_test))
        expect_tensor(part, shape, name)
    for part in sets[1::2]:
        mistake = "You convert the labels, as joining them to the features does. Keep them apart."
        expect(part.dtype == torch.int64, "The labels are not int64.", got=part, mistake=mistake)
    got = torch.cat([torch.column_stack(sets[:2]), torch.column_stack(sets[2:])])
    right = torch.column_stack([features, labels])
    if sorted(got.tolist()) != sorted(right.tolist()):
        why = wrong_examples(got, right)
        expect(False, "These are not the given examples.", got=sets, mistake=why)


def held_out(split_data: Callable[..., Any], rows: Tensor, num_test: int, calls: int) -> Any:
    test_sets = []
    for _ in range(calls):
        X_train, y_train, X_test, y_test = split_data(rows[:, None] * 1.0, rows, num_test)
        test_sets.append(y_test.sort().values)
    return torch.stack(test_sets)


@split_data.check(
    "probability",
    basic=True,
    points=3,
    cases=16,
    replay=["device"],
    n=st.integers(6, 20),
    num_test=st.integers(1, 5),
)
def chosen_at_random(student: Student, n: int, num_test: int) -> None:
    """The test set is chosen at random, afresh on each call."""
    # Twelve fair choices, of at least six, are all equal once in 360 million times.
    sets = expect_tensor(student.run(held_out, torch.arange(n), num_test, 12), (12, num_test))
    first, mistake = sets[0], "Every call makes the same choice. Do you set a seed in the function?"
    if (first.diff() == 1).all() and (first[0] == 0 or first[-1] == n - 1):
        mistake = "You cut the data where it lies. If it is sorted, whole classes are held out."
    expect((sets != first).any(), "Every call gives one test set.", got=sets, mistake=mistake)


@split_data.check("probability", points=1, replay=["device"])
def fair_choice(student: Student) -> None:
    """Each choice of 2 test examples from 4 is equally likely."""
    pairs = expect_tensor(student.run(held_out, torch.arange(4), 2, 240), (240, 2))
    counts = pairs.unique(dim=0, return_counts=True)[1]
    with showing("result.unique(dim=0, return_counts=True)[1]"):
        expect(
            len(counts) == 6 and counts.min() >= 12 and counts.max() <= 74,  # binomial tails: 2e-7
            "In 240 calls, the six choices should each come about 40 times.",
            got=counts,
            mistake="Your choice is biased, as a block of neighbours is. Shuffle all the rows.",
        )


def trained(who: Student, features: Tensor, labels: Tensor, **call: Any) -> Outcome:
    q, settings = call["num_classes"], [call[name] for name in ("lr", "num_epochs", "batch_size")]
    W, b, losses = expect_tuple(who.train_softmax(features, labels, q, *settings), "W, b, losses")
    W, b = expect_tensor(W, (features.shape[1], q), "W"), expect_tensor(b, (q,), "b")
    return Outcome({"W": W, "b": b}, losses)


def rightly_trained(reference: Reference, **call: Any) -> tuple[Outcome, float]:
    return trained(reference, **call), 0


MODEL = Model(
    train=trained,
    right=rightly_trained,
    logits=lambda X, W, b: F.linear(X, W.T, b),
    inputs={"num_classes": size("q")},
    blank=lambda num_features: {"num_classes": 3},
    curvature=lambda call: 1 + float(call["features"].square().sum(dim=1).max()),
)
RANDOM_START = (
    "W or b does not start as zeros. The book starts W at random, but here the start is fixed, so "
    "that your steps can be checked."
)
NEVER_MOVE = "W and b never move. Does each batch call backward, and then change them in place?"


@train_softmax.check("contract", basic=True, points=1, replay=False)
def starts_at_zero(student: Student) -> None:
    """W and b have the right shapes, and one very small step takes them only just away from 0."""
    X, y = torch.tensor([[1.0, 2, 3], [2, -1, 1], [1, 1, -2]]), torch.tensor([0, 1, 1])
    got = trained(student, X, y, num_classes=2, lr=1e-7, num_epochs=1, batch_size=3).params
    for name, param in got.items():
        # From zeros, a step of any size leaves the two classes with opposite weights.
        is_only_a_step = not param.isfinite().all() or param.sum(dim=-1).abs().max() < 1e-6
        mistake = None if is_only_a_step else RANDOM_START
        expect_close(param, torch.zeros_like(param), name, scale=0, slack=2e-6, mistake=mistake)
    mistake = None if got["b"].any() else NEVER_MOVE
    expect(got["W"].any(), "W has not moved.", got=got["W"], mistake=mistake)


classifiers.declare_checks(train_softmax, MODEL)


@train_softmax.check("convergence", basic=True, points=1.5, replay=["device"], data=datasets.blobs)
def unseen_examples(student: Student, data: list[datasets.Examples]) -> None:
    """Trained on three clusters, it gives the right class to 90% of new points from them."""
    (X, y), unseen = data
    # One batch, so no shuffle has a say.
    got = trained(student, X, y, num_classes=3, lr=2.0, num_epochs=10, batch_size=len(y))
    classifiers.expect_learnt(MODEL, got, unseen)


classifiers.declare_mistakes(train_softmax)
train_softmax.mistake(
    "b is never trained. It belongs in the logits, and in the step.", edit={"[W, b]": "[W]"}
)
train_softmax.mistake(
    "You count the classes from the labels, where some may not occur. Use num_classes.",
    edit={"W = ": "num_classes = int(labels.max()) + 1\nW = "},
)
train_softmax.mistake(
    "A size from the book, 784 features or 10 classes, is written into your code. Take the sizes "
    "from features and num_classes.",
    edit=[
        {"features.shape[1]": "784", "W = ": ["num_classes = 10\nW = ", "W = "]},
        {"W = ": "num_classes = 10\nW = "},
    ],
)
train_softmax.mistake(
    "Your step does not use lr.", edit={"lr, len(y)": [f"{lr}, len(y)" for lr in (0.1, 1, 0.01)]}
)
