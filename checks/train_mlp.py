from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from grader.kit import (
    Draw,
    Part,
    Student,
    expect,
    expect_tensor,
    expect_tuple,
    one_of,
    size,
)
from grader.kit.chance import expect_normal

from .shared import classifiers, datasets
from .shared.classifiers import COPIES, ONE_BATCH, TINY_STEPS, Outcome, Trainer

HINTS = [
    "torch.randn has standard deviation 1, and multiplying by s makes that s. "
    "To train, start from your train_softmax: only the model changes.",
    "A product of a tensor that requires grad is no leaf. Scale first, and call "
    "requires_grad_() last.",
    "For each batch: mlp_forward(X, *params), softmax, cross_entropy, sum, backward, and sgd on "
    "params itself. After an epoch's last batch, take the mean loss on all the data, with .item().",
]

init_params = Part("init_params")
train_mlp = Part("train_mlp", banned=["torch.optim.*"])

NAMES = ["W1", "b1", "W2", "b2"]


def by_name(result: Any, shapes: list[tuple[int, ...]]) -> dict[str, Tensor]:
    params = zip(NAMES, expect_tuple(result, ", ".join(NAMES)), shapes, strict=True)
    return {name: expect_tensor(param, shape, name) for name, param, shape in params}


def initialised(student: Student, d: int, h: int, q: int) -> dict[str, Tensor]:
    return by_name(student.init_params(d, h, q), [(d, h), (h,), (h, q), (q,)])


@init_params.check("value", basic=True, cases=4, d=size("d"), h=size("h"), q=size("q"))
def shapes_and_biases(student: Student, d: int, h: int, q: int) -> None:
    """The four tensors have the right shapes, and the biases are zeros."""
    params = initialised(student, d, h, q)
    for name in ("b1", "b2"):
        mistake = "Only the weights start at random. The biases start as zeros."
        expect(not params[name].any(), f"{name} is not 0.", got=params[name], mistake=mistake)


def wrong_spread(W: Tensor, num_inputs: int) -> str | None:
    if W.min() >= 0:
        return "Your weights are not centred on 0. torch.rand and torch.randn differ."
    (rows, columns), spread = W.shape, float(W.std())
    spreads = {
        "Your weights are not scaled: torch.randn alone has standard deviation 1.": 1,
        "You use a fixed 0.01. The spread should depend on the number of rows.": 0.01,
        "2 / m is the variance. The standard deviation is its square root.": 2 / rows,
        "You take m from the columns. It counts a unit's inputs: the rows.": (2 / columns) ** 0.5,
        "You left out the 2, which makes up for what relu cuts off.": (1 / rows) ** 0.5,
        "W2 is scaled like W1. Each matrix has its own m.": (2 / num_inputs) ** 0.5,
    }
    return next((said for said, std in spreads.items() if abs(spread / std - 1) < 0.04), None)


LARGE = [{"d": 3, "h": 6000, "q": 6}, {"d": 6000, "h": 6, "q": 1}, {"d": 200, "h": 60, "q": 250}]
ENOUGH = 12_000  # weights, to tell a spread that is 5% off


@init_params.check("probability", basic=True, always=LARGE)
def random_weights(student: Student, d: int, h: int, q: int) -> None:
    """Each weight is drawn on its own, from a normal distribution with mean 0 and the He spread."""
    # 140 comparisons of grader.kit.chance in all: a right answer fails once in 70 million runs.
    params = initialised(student, d, h, q)
    for name in ("W1", "W2"):
        if (W := params[name].detach().double()).numel() < ENOUGH:
            continue
        expect(
            len(np.unique(W.numpy())) > 0.9 * W.numel(),
            f"Many entries of {name} are equal.",
            mistake="Your weights repeat. Units that start alike stay alike, so draw each weight.",
        )
        expect_normal(W, (2 / len(W)) ** 0.5, name, wrong_spread(W, d))


@init_params.check("probability", basic=True)
def fresh_weights(student: Student) -> None:
    """Each call draws new weights."""
    first, second = initialised(student, 2, 3, 2), initialised(student, 2, 3, 2)
    for name in ("W1", "W2"):
        expect(
            not torch.equal(first[name], second[name]),
            f"Two calls give the same {name}.",
            mistake="Every call draws the same numbers. Do you set a seed inside the function?",
        )


def flags(init_params: Callable[..., list[Tensor]]) -> Any:
    return [(p.requires_grad, p.is_leaf) for p in init_params(2, 3, 2)]


@init_params.check("contract", basic=True)
def trainable(student: Student) -> None:
    """All four are leaves that require grad."""
    for name, (requires_grad, is_leaf) in zip(NAMES, student.run(flags), strict=False):
        mistake = "Autograd gives a gradient only to a tensor whose requires_grad is set."
        expect(requires_grad, f"{name} does not require grad.", mistake=mistake)
        mistake = (
            "You compute with a tensor that already requires grad, so the result is no leaf and "
            "never gets a .grad. Scale first."
        )
        expect(is_leaf, f"{name} is not a leaf.", mistake=mistake)


@init_params.check("contract")
def float32(student: Student) -> None:
    """All four are float32."""
    for name, param in initialised(student, 2, 3, 2).items():
        mistake = "NumPy's numbers are float64 unless you convert them, and torch's are float32."
        is_double = param.dtype == torch.float64
        message = f"{name} is {param.dtype}."
        expect(param.dtype == torch.float32, message, mistake=mistake if is_double else None)


def network(activation: Callable[[Tensor], Tensor]) -> Callable[..., Tensor]:
    return lambda X, W1, b1, W2, b2: activation(X @ W1 + b1) @ W2 + b2


RIGHT = Trainer(network(torch.relu))


def small_network(draw: Draw) -> list[Tensor]:
    """For whole features, relu's input is an odd number of eighths, so never on the kink."""
    d, h, q = draw.size("d"), draw.size("h"), datasets.num_classes(draw)
    quarters = torch.tensor([-0.5, -0.25, 0.25, 0.5])
    W1, b1 = quarters[draw.integers((d, h), 4)], torch.tensor([0.625, -0.375]).repeat(h)[:h]
    # Small logits keep every probability far above a student's guard against log 0.
    W2 = quarters[draw.integers((h, q), 4)] / 2 ** (h.bit_length() - 1)
    return [W1, b1, W2, torch.arange(1, q + 1) * 7 / 100]


ALL_ACTIVE = [torch.arange(36).reshape(12, 3) % 7 / 8, torch.ones(3), torch.eye(3), torch.zeros(3)]


def wide_network(draw: Draw) -> list[Tensor]:
    return [draw.normal("2 32"), torch.zeros(32), draw.normal("32 2", 0.25), torch.zeros(2)]


def training(
    train_mlp: Callable[..., Any],
    start: list[Tensor],
    features: Tensor,
    labels: Tensor,
    lr: float,
    num_epochs: int,
    batch_size: int,
) -> Any:
    params = [p.clone().requires_grad_() for p in start]
    losses = train_mlp(list(params), features, labels, lr, num_epochs, batch_size)
    return params, losses


def trained(student: Student, start: list[Tensor], **call: Any) -> Outcome:
    order = "features", "labels", "lr", "num_epochs", "batch_size"
    params, losses = student.run(training, start, *(call[name] for name in order))
    expect(losses is not None, "The result is None.", mistake="You do not return the losses.")
    return Outcome(by_name(params, [tuple(p.shape) for p in start]), losses)


@train_mlp.check("contract", basic=True, replay=False)
def in_place(student: Student) -> None:
    """One small step moves the caller's own tensors, and only a little."""
    start = [torch.ones(1, 1), torch.ones(1), torch.tensor([[0.5, 0.25]]), torch.ones(2)]
    example = {"features": torch.ones(1, 1), "labels": torch.tensor([0])}
    got = trained(student, start, **example, lr=1e-4, num_epochs=1, batch_size=1).params
    moves = torch.cat([(p - was).flatten() for p, was in zip(got.values(), start, strict=True)])
    mistake = "Your code overwrites the values that it is given, or its step does not use lr."
    expect(not (moves.abs() > 0.01).any(), "A parameter has jumped.", mistake=mistake)
    mistake = (
        "The caller's tensors never change. Either you train new ones, as `p = p - ...`, clone and "
        "init_params make, or no step gets a gradient."
    )
    expect(moves.any(), "No parameter has moved.", mistake=mistake)


@train_mlp.check("value", basic=True, cases=8, **COPIES, start=small_network)
def steps(student: Student, start: list[Tensor], **call: Any) -> None:
    """Each batch makes one step on its mean cross-entropy, and each epoch records one loss."""
    classifiers.expect_steps(trained(student, start, **call), RIGHT, start, **call)


@train_mlp.check("value", basic=True, replay=False)
def one_batch_is_repeatable(student: Student) -> None:
    """When one batch holds all the examples, every call gives the same result."""
    call = TINY_STEPS | {"lr": 0.25, "batch_size": 12}
    classifiers.expect_repeatable(*(trained(student, ALL_ACTIVE, **call) for _ in range(2)))


@train_mlp.check("value", basic=True, cases=4, **ONE_BATCH, start=small_network)
def mixed_batch(student: Student, **call: Any) -> None:
    """The steps and losses are right for a batch of different examples."""
    steps(student, **call)


@train_mlp.check("value", basic=True, replay=False, cases=2, batch_size=one_of(3, 2))
def each_example_once(student: Student, batch_size: int) -> None:
    """An epoch uses every example once, and its loss is that of all the examples."""
    call = TINY_STEPS | {"batch_size": batch_size}
    got = trained(student, ALL_ACTIVE, **call)
    classifiers.expect_each_example_once(got, RIGHT, ALL_ACTIVE, **call)
    classifiers.expect_last_loss(got, RIGHT, **call)


@train_mlp.check("value", replay=False)
def large_features(student: Student) -> None:
    """The steps are right for large features, whose gradients are large too."""
    start = [torch.tensor([[1 / 128]]), torch.ones(1), torch.tensor([[0.5, -0.5]]), torch.zeros(2)]
    example = {"features": torch.tensor([[128.0]]), "labels": torch.tensor([1])}
    steps(student, start, **example, lr=2**-14, num_epochs=2, batch_size=1)


@train_mlp.check(
    "convergence", cases=2, data=one_of(datasets.xor, datasets.rings), start=wide_network
)
def beyond_lines(student: Student, data: list[datasets.Examples], start: list[Tensor]) -> None:
    """Trained on XOR, or on a ring round a cluster, it is right about 90% of new points."""
    (X, y), unseen = data
    # One batch, so no shuffle has a say.
    got = trained(student, start, features=X, labels=y, lr=0.5, num_epochs=15, batch_size=len(y))
    classifiers.expect_accuracy(got, RIGHT, unseen)
    classifiers.expect_losses(got, 15)


def answer(trainer: Trainer, params: list[Tensor], *rest: Any) -> list[float]:
    after, losses = trainer(params, *rest)
    for param, value in zip(params, after, strict=True):
        param.data = value
    return losses


classifiers.declare_slips(
    train_mlp,
    answer,
    RIGHT,
    {
        "Your network has no activation, so its two layers are one linear model.": [
            {"model": network(lambda H: H)}
        ],
        "Your activation is not relu.": [
            {"model": network(other)} for other in (torch.sigmoid, torch.tanh, F.leaky_relu)
        ],
        "You apply relu to the logits too. The last layer has no activation.": [
            {"model": lambda *args: RIGHT.model(*args).relu()}
        ],
        "The hidden layer is never trained. Is it detached, or left out of the step?": [
            {"frozen": (0, 1)}
        ],
        "The biases are never trained. All four parameters take the step.": [{"frozen": (1, 3)}],
    },
)
