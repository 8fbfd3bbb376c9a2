import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from grader.kit import (
    Draw,
    Part,
    Student,
    expect,
    expect_close,
    expect_tensor,
    expect_tuple,
    one_of,
)

from .shared import classifiers, datasets
from .shared.classifiers import COPIES, ONE_BATCH, TINY_STEPS, Outcome, Trainer

HINTS = [
    "To split, cut one torch.randperm(n) in two, and pick features and labels at each piece. "
    "To train, start from your train_linreg: only the model and the loss change.",
    "features.new_zeros(..., requires_grad=True) has the dtype and the device of features.",
    "For each batch: logits, softmax, cross_entropy, sum, backward, sgd. sgd divides by the batch "
    "size for you. After an epoch's last batch, take the mean loss on all the data, with .item().",
]

split_data = Part("split_data")
train_softmax = Part("train_softmax", banned=["torch.optim.*"])

SETS = "X_train, y_train, X_test, y_test"


def two_or_more_rows(draw: Draw) -> Tensor:
    return draw.uniform((draw.size("n") + 1, draw.size("d")))


def row_numbers(draw: Draw) -> Tensor:
    return torch.tensor(draw.rng.permutation(len(draw.inputs["features"])))


def number_held_out(draw: Draw) -> int:
    n = len(draw.inputs["features"])
    return draw.choose([1, n - 1, 1 + n // 3])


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


ROWS = torch.arange(12)
TWINS = {"features": (ROWS // 2 * 1.0)[:, None], "labels": ROWS // 4, "num_test": 5}


@split_data.check(
    "value",
    basic=True,
    always=[TWINS],
    features=two_or_more_rows,
    labels=row_numbers,
    num_test=number_held_out,
)
def two_sets(student: Student, features: Tensor, labels: Tensor, num_test: int) -> None:
    """num_test examples are in the test set and the rest in the other, each with its label."""
    n, d = features.shape
    sets = expect_tuple(student.split_data(features, labels, num_test), SETS)
    shapes = [(n - num_test, d), (n - num_test,), (num_test, d), (num_test,)]
    for name, part, shape in zip(SETS.split(", "), sets, shapes, strict=True):
        if isinstance(part, Tensor) and part.shape != shape:
            message = f"{name} has shape {tuple(part.shape)}, not {shape}."
            expect(False, message, got=sets, mistake=wrong_sets(sets, n, num_test))
        expect_tensor(part, shape, name)
    expect(
        sets[1].dtype == sets[3].dtype == torch.int64,
        "The labels are no longer int64.",
        got=sets,
        mistake="You convert the labels, as joining them to the features does. Keep them apart.",
    )
    got = torch.cat([torch.column_stack(sets[:2]), torch.column_stack(sets[2:])]).float()
    right = torch.column_stack([features, labels]).float()
    if sorted(got.tolist()) != sorted(right.tolist()):
        mistake = wrong_examples(got, right)
        expect(False, "These are not the given examples.", got=sets, mistake=mistake)


def held_out(split_data: Callable[..., Any], n: int, num_test: int, calls: int) -> Any:
    rows = torch.arange(n)
    splits = [split_data(rows[:, None] * 1.0, rows, num_test) for _ in range(calls)]
    return torch.stack([y_test for _, _, _, y_test in splits]).sort().values


@split_data.check("probability", basic=True, replay=False)
def chosen_at_random(student: Student) -> None:
    """The test set is chosen at random, afresh on each call."""
    # Two fair choices of 15 from 30 are equal once in 155 million times.
    first, second = expect_tensor(student.run(held_out, 30, 15, 2), (2, 15))
    mistake = (
        "You cut the data where it lies. If it is sorted, whole classes end up in one set."
        if (first.diff() == 1).all()
        else "Every call makes the same choice. Do you set a seed inside the function?"
    )
    expect((first != second).any(), "Two calls give one test set.", got=first, mistake=mistake)


@split_data.check("probability", replay=False)
def fair_choice(student: Student) -> None:
    """Each choice of 2 test examples from 4 is equally likely."""
    pairs = expect_tensor(student.run(held_out, 4, 2, 240), (240, 2))
    counts = pairs.unique(dim=0, return_counts=True)[1].tolist()
    expect(
        len(counts) == 6 and min(counts) >= 12 and max(counts) <= 74,  # binomial tails: 2e-7
        "In 240 calls, the six choices should each come about 40 times.",
        got=counts,
        mistake="Your choice is biased, as a block of neighbours is. Shuffle all the rows.",
    )


RIGHT = Trainer(lambda X, W, b: X @ W + b)


@functools.lru_cache(maxsize=256)  # the same tensors, so that right_outcomes knows them
def zeros(features: Tensor, num_classes: int) -> list[Tensor]:
    return [features.new_zeros(features.shape[1], num_classes), features.new_zeros(num_classes)]


def trained(
    student: Student,
    features: Tensor,
    labels: Tensor,
    num_classes: int,
    lr: float,
    num_epochs: int,
    batch_size: int,
) -> Outcome:
    result = student.train_softmax(features, labels, num_classes, lr, num_epochs, batch_size)
    W, b, losses = expect_tuple(result, "W, b, losses")
    shape = features.shape[1], num_classes
    expect(
        not isinstance(W, Tensor) or W.shape == shape or W.shape != (shape[0], labels.max() + 1),
        f"W should have {num_classes} columns.",
        got=W,
        mistake="You count the classes from the labels, where some may not occur. Use num_classes.",
    )
    params = {"W": expect_tensor(W, shape, "W"), "b": expect_tensor(b, shape[1:], "b")}
    return Outcome(params, losses)


@train_softmax.check("contract", basic=True, replay=False)
def starts_at_zero(student: Student) -> None:
    """W and b have the right shapes, and after a very small step they are still almost 0."""
    got = trained(student, torch.ones(2, 3), torch.tensor([0, 1]), 2, 1e-9, 1, 2)
    for name, param in got.params.items():
        mistake = f"{name} does not start as zeros." if param.isfinite().all() else None
        expect_close(param, torch.zeros_like(param), name, scale=0, slack=1e-6, mistake=mistake)


@train_softmax.check("value", basic=True, cases=8, num_classes=datasets.num_classes, **COPIES)
def steps(student: Student, num_classes: int, **call: Any) -> None:
    """Each batch makes one step on its mean cross-entropy, and each epoch records one loss."""
    got = trained(student, num_classes=num_classes, **call)
    classifiers.expect_steps(got, RIGHT, zeros(call["features"], num_classes), **call)


@train_softmax.check("value", basic=True, replay=False)
def one_batch_is_repeatable(student: Student) -> None:
    """When one batch holds all the examples, every call gives the same result."""
    call = torch.eye(12), torch.arange(12), 12, 0.5, 2, 12
    classifiers.expect_repeatable(trained(student, *call), trained(student, *call))


@train_softmax.check("value", basic=True, cases=4, num_classes=datasets.num_classes, **ONE_BATCH)
def mixed_batch(student: Student, **call: Any) -> None:
    """The steps and losses are right for a batch of different examples."""
    steps(student, **call)


@train_softmax.check("value", basic=True, replay=False, cases=2, batch_size=one_of(3, 2))
def each_example_once(student: Student, batch_size: int) -> None:
    """An epoch uses every example once, and its loss is that of all the examples."""
    call: dict[str, Any] = TINY_STEPS | {"batch_size": batch_size}
    got = trained(student, num_classes=3, **call)
    classifiers.expect_each_example_once(got, RIGHT, zeros(call["features"], 3), **call)
    # Tiny steps leave all the examples with much the same loss. Larger ones tell them apart.
    call |= {"features": call["features"].cumsum(0), "lr": 0.25}
    classifiers.expect_last_loss(trained(student, num_classes=3, **call), RIGHT, **call)


@train_softmax.check("value", cases=1, replay=False, num_classes=datasets.num_classes, **ONE_BATCH)
def large_features(student: Student, features: Tensor, lr: float, **rest: Any) -> None:
    """The steps are right for large features, whose gradients are large too."""
    steps(student, features=features * 64, lr=lr / 64**2, **rest)


@train_softmax.check("convergence", cases=1, data=datasets.blobs)
def unseen_examples(student: Student, data: list[datasets.Examples]) -> None:
    """Trained on three clusters, it gives the right class to 90% of new points from them."""
    (X, y), unseen = data
    # One batch, so no shuffle has a say.
    call: dict[str, Any] = {"lr": 1.0, "num_epochs": 25, "batch_size": len(y)}
    got = trained(student, X, y, 3, **call)
    classifiers.expect_accuracy(got, RIGHT, unseen)
    classifiers.expect_steps(got, RIGHT, zeros(X, 3), features=X, labels=y, **call)


def answer(trainer: Trainer, features: Tensor, labels: Tensor, num_classes: int, *rest: Any) -> Any:
    params, losses = trainer(zeros(features, num_classes), features, labels, *rest)
    return *params, losses


classifiers.declare_slips(
    train_softmax,
    answer,
    RIGHT,
    {
        "b is never trained. It belongs in the logits, and in the step.": [{"frozen": (1,)}],
        "W and b never move. Does each batch call backward, and then change them in place?": [
            {"frozen": (0, 1)}
        ],
    },
)
