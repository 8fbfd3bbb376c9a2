"""Checks a loop that trains a classifier by minibatch SGD, whatever its model.

The order of the examples is the student's choice, so the steps are compared only where it cannot
matter: on one batch of everything, on copies of one example, or with tiny steps.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from hypothesis import strategies as st
from torch import Tensor

from grader.kit import Draw, Message, Part, Reference, Student, expect, expect_close, one_of, tensor
from grader.kit.show import kind_of

from .datasets import Examples

GUARD = 2e-5  # a guard of 1e-8 in the student's cross_entropy, on probabilities of 0.001
RATES = [1.0, 0.5, 0.25, 0.1, 0.05, 0.03, 0.01, 0.005, *(10.0**-k for k in range(3, 11))]
TINY_LR = 1e-5
SHORT = [{"batch_size": size, "labels": torch.tensor([0, 1, 2])} for size in (2, 5)]
DROPS_SHORT_BATCH = "You drop the short last batch, as n // batch_size batches do."


class Outcome(NamedTuple):
    params: dict[str, Tensor]
    losses: Any


class Model(NamedTuple):
    """What one exercise's checks need to know of its model."""

    train: Callable[..., Outcome]  # asks the student or the reference, with a case's inputs
    right: Callable[..., tuple[Outcome, float]]  # asks the reference, and says how far to trust it
    logits: Callable[..., Tensor]  # from the features and the parameters
    inputs: dict[str, Any]  # the model's own, drawn after the features and labels
    blank: Callable[[int], dict[str, Any]]  # those for 3 classes, with a first matrix of zeros
    curvature: Callable[[dict[str, Any]], float]  # about how sharply a case's loss can bend


def copies(draw: Draw) -> Tensor:
    """One example, often enough to fill a few batches."""
    return draw.tensor("1 d").repeat(draw.inputs["batch_size"] * draw.choose([2, 3, 4]), 1)


def same_label(draw: Draw) -> Tensor:
    return torch.full((len(draw.inputs["features"]),), draw.size("2<=q") - 1)


def with_last_class(draw: Draw) -> Tensor:
    """Never equally many of each class: the bias would then stay 0 but for rounding, which two
    answers with the same mistake do not share."""
    q = draw.size("2<=q")
    y = draw.integers("n", q)
    y[y.argmax()] = q - 1
    if len(y.bincount().unique()) == 1:
        y[y.argmin()] = q - 1
    return y


def without_last_class(draw: Draw) -> Tensor:
    return draw.integers("n", draw.size("2<=q") - 1)


MIXED: dict[str, Any] = {
    "features": tensor("n d"),
    "labels": with_last_class,
    "batch_size": lambda draw: draw.size("n"),
}
BATCH_SIZE = one_of(2, 1, 3, st.integers(1, 10), st.integers(1, 32))
COPIED: dict[str, Any] = {"batch_size": BATCH_SIZE, "features": copies, "labels": same_label}


def expect_list(got: Outcome, num_epochs: int) -> None:
    mistake = "You do not return the losses." if got.losses is None else None
    if isinstance(got.losses, float):
        mistake = "You return one loss. Collect one for each epoch."
    said = Message("losses should be a list, but it is {kind}.", kind=kind_of(got.losses))
    expect(isinstance(got.losses, list), said, got=got.losses, mistake=mistake)
    count = len(got.losses)
    mistake = (
        "You record too many losses. Is that line inside the loop over the batches, or before both?"
        if count > num_epochs
        else "You record too few losses. Is that line after the loops, or a `return` inside one?"
    )
    said = Message("losses should have length {right}, not {got}.", right=num_epochs, got=count)
    expect(count == num_epochs, said, got=got.losses, mistake=mistake)


def expect_learnt(model: Model, got: Outcome, unseen: Examples) -> None:
    X, y = unseen
    losses = F.cross_entropy(model.logits(X, *got.params.values()), y, reduction="none")
    count = int((torch.exp(-losses) > 0.5).sum())
    said = "Only {count} of {n} new examples give their own class a probability above 0.5."
    expect(count >= 0.9 * len(y), Message(said, count=count, n=len(y)))


def expect_shares(
    model: Model, student: Student, reference: Reference, labels: Tensor, batch_size: int
) -> None:
    """Each example has a feature of its own, so its row of weights shows how much it counted."""
    n, short = len(labels), len(labels) % batch_size
    num_epochs = 1 if short else 2  # the short batch may have other examples in each epoch
    call = {"features": torch.eye(n), "labels": labels, "lr": TINY_LR, "num_epochs": num_epochs}
    alone, *_ = model.train(reference, **call, **model.blank(n), batch_size=1).params.values()
    got = model.train(student, **call, **model.blank(n), batch_size=batch_size)
    name, W = next(iter(got.params.items()))
    shares = (W.double() * alone).sum(dim=1) / alone.square().sum(dim=1)
    counts = (shares * batch_size).sort().values

    def is_with_short_batch(count: float) -> bool:
        right = torch.tensor([1.0] * (n - short) + [count] * short).sort().values
        return torch.allclose(counts, right.double(), 0.005, 0.005)

    mistake = None
    if short and is_with_short_batch(0):
        mistake = DROPS_SHORT_BATCH
    elif torch.allclose(counts, (2 * counts).round() / 2, 0, 0.005) and counts.any():
        mistake = (
            "An epoch's batches do not hold each example once. Cut them all from one order of the "
            "rows, and let the last one be short."
        )
    said = "Example i alone moves row i of {name}. Some rows have moved too much, or too little."
    is_right = is_with_short_batch(1) or is_with_short_batch(batch_size / max(short, 1))
    expect(is_right, Message(said, name=name), got=W, mistake=mistake)


def declare_checks(part: Part, model: Model) -> None:
    """They are worth 6.5 points. The start and the convergence are each exercise's own."""

    def safe_lr(draw: Draw) -> float:
        """Larger steps would magnify rounding, and make the true class very unlikely."""
        safe = [lr for lr in RATES if lr * model.curvature(draw.inputs) <= 2]
        return draw.choose([*safe[:1] * 5, *safe[1:3] * 2, 0.0])

    epochs = one_of(2, 1, 3, 2, st.integers(1, 6))
    rest: dict[str, Any] = model.inputs | {"lr": safe_lr, "num_epochs": epochs}
    mixed, copied = MIXED | rest, COPIED | rest
    few: dict[str, Any] = {"cases": 10, "replay": ["device"]}

    def few_with(**inputs: Any) -> dict[str, Any]:
        return few | mixed | inputs

    @part.check("contract", basic=True, points=0.25, cases=10, replay=False, **mixed)
    def repeatable(student: Student, **call: Any) -> None:
        """When one batch holds all the examples, every call gives the same result."""
        first, second = model.train(student, **call), model.train(student, **call)
        for name, param in first.params.items():
            expect(
                torch.allclose(param, second.params[name], 1e-3, 1e-3, equal_nan=True),
                Message("Two calls give different values of {name}.", name=name),
                mistake="Chance decides the step. Do you draw with replacement, or shuffle "
                "features and labels differently? Use one order of the rows for both.",
            )

    @part.check("value", basic=True, points=2, cases=48, always=[{"num_epochs": 20}], **mixed)
    def one_batch(student: Student, reference: Reference, **call: Any) -> None:
        """With all the examples in one batch, each epoch is one step on their mean loss."""
        (right, doubt), got = model.right(reference, **call), model.train(student, **call)
        for name, param in got.params.items():
            what = Message("The trained {name}", name=name)
            expect_close(param, right.params[name], what, scale=0.1, slack=GUARD + doubt)

    @part.check("value", basic=True, points=1.25, cases=20, replay=["device"], **copied)
    def several_batches(student: Student, reference: Reference, **call: Any) -> None:
        """Each batch makes one step of its own."""
        one_batch(student, reference, **call)

    @part.check("value", points=1, cases=12, replay=["dtype", "device"], **copied)
    def losses(student: Student, reference: Reference, **call: Any) -> None:
        """Each epoch records one float: the mean loss after its steps."""
        (right, doubt), got = model.right(reference, **call), model.train(student, **call)
        expect_list(got, call["num_epochs"])
        for k, loss in enumerate(right.losses):
            expect_close(got.losses[k], loss, Message("losses[{k}]", k=k), slack=GUARD + doubt)

    @part.check("value", points=0.5, **few_with(batch_size=one_of(2, 3, 1, 4, 16)))
    def loss_of_all(student: Student, **call: Any) -> None:
        """The last loss is that of the trained model on all the examples."""
        got = model.train(student, **call)
        expect_list(got, call["num_epochs"])
        logits = model.logits(call["features"], *got.params.values())
        expect_close(
            got.losses[-1],
            F.cross_entropy(logits, call["labels"]).item(),
            "The last loss",
            slack=GUARD,
            mistake="You measure the loss batch by batch, or on one batch only. Measure it on all "
            "the examples at once, when the epoch is over.",
        )

    @part.check("value", points=0.25, **few_with(labels=without_last_class))
    def absent_classes(student: Student, reference: Reference, **call: Any) -> None:
        """The steps are right when the last class does not occur in the labels."""
        one_batch(student, reference, **call)

    def full_batches(draw: Draw) -> Tensor:
        return draw.integers((draw.inputs["batch_size"] * draw.choose([3, 2, 4]),), 3)

    def leftover(draw: Draw) -> Tensor:
        size = draw.inputs["batch_size"]
        return draw.integers((size * draw.choose([1, 2, 0]) + draw.integer(1, size - 1),), 3)

    @part.check("value", points=0.5, **few, batch_size=one_of(2, 3, 1, 4), labels=full_batches)
    def each_example_once(student: Student, reference: Reference, **call: Any) -> None:
        """Each epoch uses every example once, with its label."""
        expect_shares(model, student, reference, **call)

    @part.check(
        "value", points=0.5, always=SHORT, **few, batch_size=st.integers(2, 8), labels=leftover
    )
    def short_batch(student: Student, reference: Reference, **call: Any) -> None:
        """A short last batch makes a step too, also when it is the only batch."""
        expect_shares(model, student, reference, **call)

    @part.check("value", points=0.25, **few_with(features=tensor("n d", -255, 255)))
    def large_features(student: Student, reference: Reference, **call: Any) -> None:
        """The steps are right for large features, whose gradients are large too."""
        one_batch(student, reference, **call)


def declare_mistakes(part: Part) -> None:
    """Those of the loop, which both solutions write alike."""
    part.mistake(
        "Your step follows the batch's summed loss. Divide by the size of the batch, once.",
        edit={"len(y))": "1)"},
    )
    part.mistake(
        "You divide by the batch size twice: the loss is a mean, and the step divides again.",
        edit={".sum()": ".mean()"},
    )
    part.mistake(
        "You divide the step by the number of all examples, not by that of one batch.",
        edit={"len(y))": "len(labels))"},
    )
    part.mistake("You step uphill. Check the minus sign in the step.", edit={"p -= ": "p += "})
    part.mistake("Your loss has lost its minus sign.", edit={"return cross": "return -cross"})
    part.mistake(
        "You never clear the gradients, so each backward adds to the earlier ones.",
        edit={"p.grad.zero_()": "pass"},
    )
    part.mistake(
        "You clear the gradients once an epoch. Each batch needs to start from zero.",
        edit={
            "p.grad.zero_()": "pass",
            "with torch.no_grad():": "for p in params: p.grad = None\nwith torch.no_grad():",
        },
    )
    part.mistake(
        "You clip large gradients. Plain SGD takes them as they are.",
        edit={"p.grad / batch_size": [f"(p.grad / batch_size).clamp(-{k}, {k})" for k in (1, 5)]},
    )
    part.mistake(
        "You apply softmax twice. F.cross_entropy and cross_entropy_logits take the logits.",
        edit={"softmax(logits)": "softmax(softmax(logits))"},
    )
    part.mistake(
        "Your softmax runs down the columns, across the examples. It belongs along each row.",
        edit={"softmax(logits)": "softmax(logits.T).T"},
    )
    part.mistake(
        "The softmax is missing: your loss takes the logits as if they were probabilities, or "
        "the logs of them.",
        edit={"softmax(logits)": ["logits", "logits.exp()"]},
    )
    part.mistake(
        "You pair every example with every label, as [:, y] does. Pick one entry from each row.",
        edit={"cross_entropy(softmax(logits), y)": "-softmax(logits)[:, y].log().mean(dim=1)"},
    )
    part.mistake(
        DROPS_SHORT_BATCH,
        edit={"split(batch_size)": "split(batch_size)[: len(order) // batch_size]"},
    )
    part.mistake(
        "Each epoch makes only one step. Do you step on all the data at once, or is the step "
        "outside the loop over the batches?",
        edit=[{"data_iter(batch_size": "data_iter(len(labels)"}, {"    sgd(": "sgd("}],
    )
    part.mistake(
        "Only one epoch counts. Each needs a new iterator of batches, but not new parameters.",
        edit={
            "losses = []": "losses, batches = [], data_iter(batch_size, features, labels)",
            "in data_iter(batch_size, features, labels)": "in batches",
        },
    )
    part.mistake(
        "You record the losses that the batches had before their steps, as the book does. Here "
        "the loss is measured afresh, on all the examples, when the epoch is over.",
        edit={
            "for X, y in": "seen = []\nfor X, y in",
            "loss(X, y).sum": "seen.append(loss(X, y))\nseen[-1].sum",
            "loss(features, labels)": ["torch.cat(seen)", "seen[-1]"],
        },
    )
    part.mistake("You record the sum of the losses, not their mean.", edit={".mean()": ".sum()"})
