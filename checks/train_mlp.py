from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from grader.kit import (
    Draw,
    Message,
    Part,
    Reference,
    Student,
    expect,
    expect_tensor,
    expect_tuple,
    one_of,
    showing,
    size,
)
from grader.kit.chance import expect_normal, has_spread

from .shared import classifiers, datasets
from .shared.classifiers import Model, Outcome

HINTS = [
    "torch.randn has standard deviation 1, and multiplying by s makes that s. "
    "To train, start from your train_softmax: only the model changes.",
    "A product of a tensor that requires grad is no leaf. Scale first, and call "
    "requires_grad_() last.",
    "For each batch: mlp_forward(X, *params), softmax, cross_entropy, sum, backward, and sgd on "
    "params itself. After an epoch's last batch, take the mean loss on all the data, with .item().",
]

init_params = Part("init_params", is_random=True)
train_mlp = Part("train_mlp", banned=["torch.optim.*"], is_random=True)

NAMES = ["W1", "b1", "W2", "b2"]
SIZES: dict[str, Any] = {"d": size("d"), "h": size("h"), "q": size("q")}
NUDGE = 1e-5  # more than rounding, or a guard in the loss, moves the input of a relu


def initialised(student: Student, d: int, h: int, q: int) -> dict[str, Tensor]:
    params = expect_tuple(student.init_params(d, h, q), ", ".join(NAMES))
    for name, param, shape in zip(NAMES, params, [(d, h), (h,), (h, q), (q,)], strict=True):
        if isinstance(param, Tensor) and param.shape != shape and param.shape == shape[::-1]:
            said = Message("{name} should have shape {shape}.", name=name, shape=shape)
            mistake = "Rows and columns are swapped, as in nn.Linear. Here each input has a row."
            expect(False, said, got=param, mistake=mistake)
        expect_tensor(param, shape, name)
    return dict(zip(NAMES, params, strict=True))


@init_params.check("value", basic=True, points=2, cases=200, **SIZES)
def shapes_and_biases(student: Student, d: int, h: int, q: int) -> None:
    """The four tensors have the right shapes. The biases are zeros, and the weights differ."""
    for name, param in initialised(student, d, h, q).items():
        if param.dim() == 1:
            said = Message("{name} is not 0.", name=name)
            mistake = "Only the weights start at random. The biases start as zeros."
            expect(not param.any(), said, got=param, mistake=mistake)
        elif param.numel() > 3:
            said = Message("Many entries of {name} are equal.", name=name)
            mistake = "Your weights repeat. Units that start alike stay alike, so draw each weight."
            expect(len(param.unique()) > param.numel() / 2, said, got=param, mistake=mistake)


def wrong_spread(W: Tensor, num_inputs: int) -> str | None:
    if W.min() >= 0:
        return "Your weights are not centred on 0. torch.rand and torch.randn differ."
    (rows, columns), spread = W.shape, float(W.std())
    spreads = {
        "Your weights are not scaled: torch.randn alone has standard deviation 1.": 1,
        "You use a fixed 0.01, as the book does. Here the spread depends on the rows.": 0.01,
        "2 / m is the variance. The standard deviation is its square root.": 2 / rows,
        "You take m from the columns. It counts a unit's inputs: the rows.": (2 / columns) ** 0.5,
        "You left out the 2, which makes up for what relu cuts off.": (1 / rows) ** 0.5,
        "W2 is scaled like W1. Each matrix has its own m.": (2 / num_inputs) ** 0.5,
    }
    return next((said for said, std in spreads.items() if abs(spread / std - 1) < 0.04), None)


def expect_spread(params: dict[str, Tensor], name: str, mistake: str | None = None) -> None:
    W, right = params[name], (2 / len(params[name])) ** 0.5
    got = W.double().square().mean().sqrt().item()
    said = Message("The weights in {name} are too far from 0, or too near.", name=name)
    with showing(f"result[{NAMES.index(name)}].double().square().mean().sqrt().item()"):
        expect(has_spread(W, right), said, got=got, expected=right, mistake=mistake)


LARGE = [{"d": 3, "h": 6000, "q": 6}, {"d": 6000, "h": 6, "q": 1}, {"d": 200, "h": 60, "q": 250}]
ENOUGH = 12_000  # weights, to tell a spread that is 5% off


# This check and the next make under 500 comparisons: a right answer fails once in 20 million runs.
@init_params.check("probability", basic=True, points=3.5, always=LARGE)
def random_weights(student: Student, d: int, h: int, q: int) -> None:
    """Each weight is drawn on its own, from a normal distribution with mean 0 and the He spread."""
    params = initialised(student, d, h, q)
    for name in ("W1", "W2"):
        if (W := params[name].detach().double()).numel() >= ENOUGH:
            mistake = wrong_spread(W, d)
            expect_spread(params, name, mistake)
            said = Message("Many entries of {name} are equal.", name=name)
            expect(len(W.unique()) > 0.9 * W.numel(), said)
            expect_normal(W, (2 / len(W)) ** 0.5, name, mistake)


@init_params.check("probability", points=0.75, cases=90, **SIZES, wide=one_of("", "h", "q"))
def any_sizes(student: Student, d: int, h: int, q: int, wide: str) -> None:
    """The spread is right for any sizes."""
    # With few rows, only many columns show the spread well.
    h, q = 1000 // max(d, q) if wide == "h" else h, 1000 // h if wide == "q" else q
    params = initialised(student, d, h, q)
    expect_spread(params, "W1")
    expect_spread(params, "W2")


@init_params.check("probability", points=0.75, cases=10, **SIZES)
def fresh_weights(student: Student, d: int, h: int, q: int) -> None:
    """Each call draws new weights."""
    first, second = initialised(student, d, h, q), initialised(student, d, h, q)
    for name in ("W1", "W2"):
        expect(
            not torch.equal(first[name], second[name]),
            Message("Two calls give the same {name}.", name=name),
            mistake="Every call draws the same numbers. Do you set a seed inside the function?",
        )


def flags(init_params: Callable[..., list[Tensor]]) -> Any:
    return [{"requires_grad": p.requires_grad, "is_leaf": p.is_leaf} for p in init_params(2, 3, 2)]


@init_params.check("contract", points=1.5)
def trainable(student: Student) -> None:
    """All four are leaves that require grad."""
    for name, got in zip(NAMES, student.run(flags), strict=False):
        said = Message("{name} does not require grad.", name=name)
        mistake = "Autograd gives a gradient only to a tensor whose requires_grad is set."
        expect(got["requires_grad"], said, got=got, mistake=mistake)
        said = Message("{name} is not a leaf.", name=name)
        mistake = "A tensor computed from one that requires grad never gets a .grad. Scale first."
        expect(got["is_leaf"], said, got=got, mistake=mistake)


@init_params.check("contract", points=0.5)
def float32(student: Student) -> None:
    """All four are float32."""
    for name, param in initialised(student, 2, 3, 2).items():
        mistake = "NumPy's numbers are float64 unless you convert them, and torch's are float32."
        said = Message("{name} is {dtype}.", name=name, dtype=param.dtype)
        is_double = param.dtype == torch.float64
        expect(param.dtype == torch.float32, said, mistake=mistake if is_double else None)


def training(
    train_mlp: Callable[..., Any],
    start: list[Tensor],
    features: Tensor,
    labels: Tensor,
    lr: float,
    num_epochs: int,
    batch_size: int,
) -> Any:
    W1, b1, W2, b2 = [p.clone().requires_grad_() for p in start]
    losses = train_mlp([W1, b1, W2, b2], features, labels, lr, num_epochs, batch_size)
    return W1, b1, W2, b2, losses


def trained(who: Student, start: list[Tensor], **call: Any) -> Outcome:
    order = "features", "labels", "lr", "num_epochs", "batch_size"
    *params, losses = who.run(training, start, *(call[name] for name in order))
    named = zip(NAMES, params, start, strict=True)
    return Outcome({name: expect_tensor(p, was.shape, name) for name, p, was in named}, losses)


def rightly_trained(
    reference: Reference, start: list[Tensor], **call: Any
) -> tuple[Outcome, float]:
    """A relu that lands on its kink may take any slope, and then no one result is right.

    Moving b1 a little each way shows whether that happens.
    """
    W1, b1, W2, b2 = start
    up, down = (trained(reference, [W1, b1.double() + x, W2, b2], **call) for x in (NUDGE, -NUDGE))
    params = {name: (up.params[name] + down.params[name]).detach() / 2 for name in NAMES}
    losses = [(one + other) / 2 for one, other in zip(up.losses, down.losses, strict=True)]
    gaps = [(up.params[name] - down.params[name]).abs().max().item() for name in NAMES]
    gaps += [abs(one - other) for one, other in zip(up.losses, down.losses, strict=True)]
    return Outcome(params, losses), max(gaps) if max(gaps) < 10 * NUDGE else torch.inf


def hidden(X: Tensor, W1: Tensor, b1: Tensor) -> Tensor:
    return F.relu(F.linear(X, W1.T, b1))


def small_network(draw: Draw) -> list[Tensor]:
    """No relu starts at its kink, and no probability is near a student's guard against log 0."""
    X, W1, b1 = draw.inputs["features"], draw.tensor("d h", -1, 1), draw.tensor("h", -1, 1)
    W2, b2 = draw.tensor("h q", -1, 1), draw.tensor("q", -1, 1)
    while F.linear(X, W1.T).abs().max() > 4:
        W1 = W1 / 2
    while (is_at_kink := (F.linear(X, W1.T, b1).abs() < 0.001).any(dim=0)).any():
        b1 = b1 + 0.01 * is_at_kink
    while F.linear(hidden(X, W1, b1), W2.T).abs().max() > 2:
        W2 = W2 / 2
    return [W1, b1, W2, b2]


def curvature(call: dict[str, Any]) -> float:
    X, (W1, b1, W2, _) = call["features"], call["start"]
    rows = X, hidden(X, W1, b1), W2.T
    inputs, units, weights = (float(each.square().sum(dim=1).max()) for each in rows)
    return (1 + inputs) * max(weights, 0.25) + 1 + units


MODEL = Model(
    train=trained,
    right=rightly_trained,
    logits=lambda X, W1, b1, W2, b2: F.linear(hidden(X, W1, b1), W2.T, b2),
    inputs={"start": small_network},
    blank=lambda d: {"start": [torch.zeros(d, 3), torch.ones(3), torch.eye(3), torch.zeros(3)]},
    curvature=curvature,
)


@train_mlp.check("contract", basic=True, points=1, replay=False)
def in_place(student: Student) -> None:
    """One small step moves the caller's own tensors, and only a little."""
    start = [torch.ones(1, 1), torch.ones(1), torch.tensor([[0.5, 0.25]]), torch.ones(2)]
    example = {"features": torch.tensor([[1.0], [2.0]]), "labels": torch.tensor([0, 1])}
    got = trained(student, start, **example, lr=1e-4, num_epochs=1, batch_size=2).params
    mistake = "Your code overwrites the values that it is given, or its step does not use lr."
    for (name, param), was in zip(got.items(), start, strict=True):
        said = Message("{name} has jumped.", name=name)
        expect(not ((param - was).abs() > 0.001).any(), said, got=param, mistake=mistake)
    mistake = (
        "The caller's tensors never change. Either you train new ones, as `p = p - ...`, clone and "
        "init_params make, or no step gets a gradient."
    )
    expect(
        not all(map(torch.equal, got.values(), start)), "No parameter has moved.", mistake=mistake
    )


classifiers.declare_checks(train_mlp, MODEL)


def round_network(draw: Draw) -> list[Tensor]:
    """Eight units that face all ways: a random start would now and then be too poor."""
    compass = torch.tensor([[1.0, 1, 0, -1, -1, -1, 0, 1], [0, 1, 1, 1, 0, -1, -1, -1]])
    W1 = (compass + draw.uniform((2, 8), -0.1, 0.1)).round(decimals=2)
    return [W1, torch.zeros(8), draw.uniform((8, 2), -0.1, 0.1), torch.zeros(2)]


@train_mlp.check(
    "convergence",
    basic=True,
    points=1.5,
    replay=["device"],
    data=one_of(datasets.xor, datasets.rings),
    start=round_network,
)
def beyond_lines(student: Student, data: list[datasets.Examples], start: list[Tensor]) -> None:
    """Trained on XOR, or on a ring round a cluster, it is right about 90% of new points."""
    (X, y), unseen = data
    # One batch, so no shuffle has a say.
    got = trained(student, start, features=X, labels=y, lr=0.5, num_epochs=10, batch_size=len(y))
    classifiers.expect_learnt(MODEL, got, unseen)


classifiers.declare_mistakes(train_mlp)
train_mlp.mistake(
    "Your network has no activation, so its two layers are one linear model.",
    edit={"torch.relu": ""},
)
train_mlp.mistake(
    "Your activation is not relu.",
    edit={"torch.relu": ["torch.sigmoid", "torch.tanh", "torch.nn.functional.leaky_relu"]},
)
train_mlp.mistake(
    "You apply relu to the logits too. The last layer has no activation.",
    edit={"*params)": "*params).relu()"},
)
train_mlp.mistake(
    "The hidden layer is never trained. Is it detached, or left out of the step?",
    edit={"sgd(params": "sgd(params[2:]"},
)
train_mlp.mistake(
    "The biases are never trained. All four parameters take the step.",
    edit={"sgd(params": "sgd(params[::2]"},
)
train_mlp.mistake(
    "You reshape the features to the book's 784 columns. They are rows already, of any length.",
    edit={"mlp_forward(X": "mlp_forward(X.reshape(-1, 784)"},
)
