"""The contract leaves the start and the order free. Huge labels make the start too small to matter,
and copies of one example, or a single batch, do the same for the order."""

import itertools
import math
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
    expect_close,
    expect_tensor,
    expect_tuple,
    one_of,
    size,
    tensor,
)

HINTS = [
    "Make w and b once, before both loops, with the dtype and device of features.",
    "For each batch: sum its losses, call backward(), and then sgd([w, b], lr, batch_size).",
    "After an epoch's last batch, work out the mean loss on all the data, and keep its .item().",
]

SOLVERS = ["lstsq", "solve", "cholesky_solve", "lu_solve", "inv", "inverse", "pinv", "pinverse"]
train_linreg = Part("train_linreg", banned=["torch.optim.*", *SOLVERS], is_random=True)

Train = Callable[..., tuple[Tensor, Tensor, list[float]]]
Call = tuple[Tensor, Tensor, float, int, int]
HUGE = 1e7


def problem(draw: Draw, features: Tensor, labels: Tensor, batch_size: int) -> Call:
    """Its lr is a power of two that is safe for any batch."""
    power = math.ceil(math.log2(features.square().sum(dim=1).max() + 1))
    lr = draw.choose([1 / 4, 1 / 8, 1 / 32]) / 2**power
    return features, labels, lr, draw.choose([2, 1, 3, 2, 1, 1, 4]), batch_size


def copies(draw: Draw, n: int, batch_size: int) -> Call:
    x, y = draw.tensor("1 d"), draw.tensor("1 1", -9, 9) * HUGE
    return problem(draw, x.repeat(n, 1), y.repeat(n, 1), batch_size)


def whole_batches(draw: Draw) -> Call:
    batch_size = draw.size("k")
    return copies(draw, batch_size * draw.choose([2, 1, 3]), batch_size)


def with_short_batch(draw: Draw) -> Call:
    batch_size = draw.size("2<=k")
    n = batch_size * draw.choose([1, 0, 2]) + draw.integer(1, batch_size - 1)
    return copies(draw, n, batch_size)


def one_batch(draw: Draw) -> Call:
    X, y = draw.tensor("n d"), draw.tensor("n 1", -9, 9) * HUGE
    return problem(draw, X, y, len(X) + draw.choose([0, 0, 1, 10]))


def weights_of(
    train_linreg: Train, features: Tensor, labels: Tensor, lr: float, epochs: int, batch_size: int
) -> Any:
    w, b, _ = train_linreg(features, labels, lr, epochs, batch_size)
    return w, b


def expect_steps(student: Student, call: Call, *rights: tuple[Tensor, Tensor]) -> None:
    """w and b are those of the nearest of the right results."""
    X, y, lr, epochs, batch_size = call
    w, b = student.run(weights_of, *call)
    w, b = expect_tensor(w, (X.shape[1], 1), "w"), expect_tensor(b, (1,), "b")
    right_w, right_b = min(rights, key=lambda right: (right[0] - w).norm() + (right[1] - b).norm())
    step = lr * float(y.abs().max()) * max(1, float(X.abs().max()))
    terms = step * epochs * math.ceil(len(X) / batch_size)
    start = 6 * len(w) ** 0.5  # one that is too large has a check of its own
    is_stuck = w.double().norm() < 0.07 * len(w) ** 0.5 and not b.any()
    stuck = "w and b do not move. Is the step missing, or does it change other tensors?"
    mistake = stuck if is_stuck and len(X) >= batch_size else None
    expect_close(w, right_w, "w", scale=terms / 5, slack=start, mistake=mistake)
    expect_close(b, right_b, "b", scale=terms / 5, slack=start, mistake=mistake)


@train_linreg.check("value", basic=True, points=1.5, cases=70, call=whole_batches)
def steps(student: Student, reference: Reference, call: Call) -> None:
    """Each batch makes one step down its mean gradient. (The examples are alike and the labels
    huge, so that your order and your start do not matter.)"""
    expect_steps(student, call, reference.run(weights_of, *call))


@train_linreg.check(
    "value", basic=True, points=0.75, cases=10, replay=["device"], call=whole_batches
)
def first_step(student: Student, reference: Reference, call: Call) -> None:
    """The very first step is lr times the batch's mean gradient, downhill."""
    X, y, lr, _, batch_size = call
    steps(student, reference, (X[:batch_size], y[:batch_size], lr, 1, batch_size))


@train_linreg.check("value", points=0.5, cases=30, replay=["device"], call=with_short_batch)
def short_batch(student: Student, reference: Reference, call: Call) -> None:
    """A short last batch makes a step too."""
    X, y, lr, epochs, batch_size = call
    count = math.ceil(len(X) / batch_size)
    by_own_size = reference.run(weights_of, X[:count], y[:count], lr, epochs, 1)
    expect_steps(student, call, by_own_size, reference.run(weights_of, *call))


def on_zeros(train_linreg: Train, labels: Tensor, d: int) -> Any:
    w, b, _ = train_linreg(labels.new_zeros(2, d), labels, 0.125, 1, 2)
    return w, b


@train_linreg.check(
    "value",
    points=0.5,
    cases=10,
    replay=["device"],
    always=[{"d": 1000}],
    labels=torch.zeros(2, 1),
    d=size("d"),
)
def start(student: Student, labels: Tensor, d: int) -> None:
    """On data that is all 0 nothing moves, so w is still near zero and b is zero."""
    w, b = student.run(on_zeros, labels, d)
    w, b = expect_tensor(w, (d, 1), "w"), expect_tensor(b, (1,), "b")
    expect(w.isfinite().all() and b.isfinite().all(), "w or b is NaN or infinite.")
    # Laurent and Massart's bound for a sum of squares: a fair start fails once in 1e10 times.
    largest = 0.01 * (d + 2 * (23 * d) ** 0.5 + 2 * 23) ** 0.5
    mistake = "Your weights start too large. Scale the random numbers down, or start from zeros."
    expect(w.double().norm() < largest, "w is far from zero.", got=w, mistake=mistake)
    expect(not b.any(), "b is not zero.", got=b, mistake="Your bias does not start at zero.")


def one_weight_each(train_linreg: Train, labels: Tensor, epochs: int, batch_size: int) -> Tensor:
    features = torch.eye(len(labels)).to(labels)
    w, _, _ = train_linreg(features, labels, batch_size / 10_000, epochs, batch_size)
    return w


@train_linreg.check(
    "value",
    points=0.75,
    cases=20,
    replay=["device"],
    always=[{"n": 24, "batch_size": 6}],
    n=size("2<=n<=12"),
    batch_size=one_of(2, 3, 4, 5, 1),
)
def every_example(student: Student, n: int, batch_size: int) -> None:
    """Each epoch uses every example once. Here each has a weight of its own, which one use moves
    by about its label / 10,000."""
    labels, short = 1e6 + 1e5 * torch.arange(n)[:, None], n % batch_size
    epochs = 1 if short else 2
    w = expect_tensor(student.run(one_weight_each, labels, epochs, batch_size), (n, 1), "w")
    right, mistake = epochs * labels.double() / 10_000, None
    uses = (epochs * w / right).flatten()
    if short and uses.max() > 1.1:  # the short batch is divided by its own size
        right[uses.topk(short).indices] *= batch_size / short
    if (uses - uses.round()).abs().max() < 0.04:
        mistake = "You use some examples too often and others too seldom. Shuffle once an epoch."
    elif not short and w.min() > 0 and abs(w.sum() / right.sum() - 1) < 0.02:
        mistake = "Examples meet other examples' labels: two shuffles, or an (n, n) broadcast."
    expect_close(w, right, "w", slack=0.02 * right, mistake=mistake)


@train_linreg.check("value", points=1, cases=60, call=one_batch)
def full_batch(student: Student, reference: Reference, call: Call) -> None:
    """When one batch holds all the examples, each epoch makes one step down their gradient."""
    by_own_size = reference.run(weights_of, *call[:-1], len(call[0]))
    expect_steps(student, call, by_own_size, reference.run(weights_of, *call))


def losses_in(result: Any, epochs: int) -> list[float]:
    losses = expect_tuple(result, "w, b, losses")[2]
    expect(isinstance(losses, list), "losses is not a list.", got=losses)
    extra = "You note too many losses. Note one after each epoch's last batch, and no others."
    missing = "You note too few losses. Is the append outside the loop, or do you stop early?"
    said = Message("losses has length {got}, not {right}.", got=len(losses), right=epochs)
    mistake: str | None = extra if len(losses) > epochs else missing
    expect(len(losses) == epochs, said, got=losses, mistake=mistake)
    tensors = "Your losses are tensors, where Python floats are wanted. What does .item() do?"
    for loss in losses:
        mistake = tensors if isinstance(loss, Tensor) else None
        expect(type(loss) is float, "A loss is not a Python float.", got=losses, mistake=mistake)
    return losses


@train_linreg.check("value", points=1, cases=30, call=whole_batches)
def epoch_losses(student: Student, reference: Reference, call: Call) -> None:
    """losses has one Python float for each epoch: the mean loss at that epoch's end."""
    X, y, _, epochs, _ = call
    right = reference.train_linreg(*call)[2]
    start = 0.07 * float(X[0].abs().sum())  # what it may add to a prediction
    label = float(y.abs().max())
    for k, loss in enumerate(losses_in(student.train_linreg(*call), epochs)):
        what, slack = Message("losses[{k}]", k=k), start * (2 * label + start)
        expect_close(loss, right[k], what, scale=label**2 / 4, slack=slack)


def ordinary(draw: Draw) -> Call:
    X, y = draw.tensor("n d"), draw.tensor("n 1") * draw.choose([1, 1e-3])
    return problem(draw, X, y, max(len(X) // 3, draw.choose([2, 3, 1, 4])))


def wrong_loss(loss: float, each: list[float], batch_size: int) -> str | None:
    """`each` holds the examples' own losses."""
    if loss and any(loss == round(sum(each) / len(each), digits) for digits in range(2, 7)):
        return "You round the losses. Leave that to whoever prints them."
    last = len(each) % batch_size or batch_size
    batches = itertools.combinations(each if len(each) <= 6 else [], last)  # or one fits by chance
    if loss and any(math.isclose(loss, sum(batch) / last, rel_tol=2e-5) for batch in batches):
        return "You note the loss of one batch only, such as the last. Work it out on all the data."
    return None


@train_linreg.check("value", points=0.75, cases=40, replay=["device"], call=ordinary)
def last_loss(student: Student, call: Call) -> None:
    """The last loss is that of the w and b that you return, on all the data."""
    X, y, _, epochs, batch_size = call
    X, y = X.double(), y.double()
    result = student.train_linreg(*call)
    loss = losses_in(result, epochs)[-1]
    w = expect_tensor(result[0], (X.shape[1], 1), "w").double()
    b = expect_tensor(result[1], (1,), "b").double()
    each = F.mse_loss(F.linear(X, w.T, b), y, reduction="none").flatten() / 2
    terms = F.mse_loss(F.linear(X.abs(), w.abs().T, b.abs()), -y.abs())
    mistake = wrong_loss(loss, each.tolist(), batch_size)
    expect_close(loss, float(each.mean()), "The last loss", scale=terms / 10, mistake=mistake)


ONE = torch.tensor([[1.0, -2.0]]), torch.tensor([[4 * HUGE]])
RUNS = [(*ONE, 0.3359375, 24, 1), (*ONE, 2.0**-10, 60, 1), (*ONE, 0.0, 2, 1), (*ONE, 1.5, 2, 1)]


@train_linreg.check("contract", points=0.25, replay=False, always=[{"call": run} for run in RUNS])
def any_run(student: Student, reference: Reference, call: Call) -> None:
    """Every epoch runs with the given lr, even if that is 0, or so large that the loss rises."""
    epoch_losses(student, reference, call)


def fitted(train_linreg: Train, true_w: Tensor, true_b: Tensor) -> Any:
    features = 3.4 * torch.rand(300, len(true_w)).to(true_w) - 1.7
    labels = torch.nn.functional.linear(features, true_w.T, true_b)
    w, b, _ = train_linreg(features, labels, 0.8, 5, 100)
    return w, b


@train_linreg.check("convergence", points=2, true_w=tensor("2<=d<=3 1"), true_b=tensor("1"))
def recovers(student: Student, true_w: Tensor, true_b: Tensor) -> None:
    """From 300 examples, it finds the true w and b within 0.01."""
    w, b = student.run(fitted, true_w, true_b)
    expect_close(w, true_w, "w", slack=0.01)
    expect_close(b, true_b, "b", slack=0.01)


BATCHES = "for X, y in "
CUT, DIVISOR = "data_iter(batch_size", "lr, batch_size)"
ON_ALL = "squared_loss(linreg(features, w, b), labels)"
CLEAR = "p.grad.zero_()"

train_linreg.mistake(
    "You divide by the batch size twice: once in a mean, and again in the step.",
    edit={"loss.sum()": "loss.mean()"},
)
train_linreg.mistake(
    "Your steps are batch_size times too large. Either you never divide the summed loss by the "
    "batch size, or shapes (n,) and (n, 1) met in it and broadcast to (n, n).",
    edit={DIVISOR: "lr, 1)"},
)
train_linreg.mistake(
    "You divide a batch's loss by the number of all examples. Divide by the batch size.",
    edit={DIVISOR: "lr, len(labels))"},
)
train_linreg.mistake(
    "The half is missing from the squared error, in the steps or in the losses that you note.",
    edit=[{".backward()": ".mul(2).backward()"}, {".item()": ".item() * 2"}],
)
train_linreg.mistake(
    "You note the sum of the losses. Their mean is wanted.", edit={".mean()": ".sum()"}
)
train_linreg.mistake(
    "You note the batches' losses, from before their steps. Work the loss out afresh, on all the "
    "data, once the epoch has ended.",
    edit=[
        {ON_ALL: "loss"},
        {
            BATCHES: f"seen = []\n{BATCHES}",
            "sgd([": "seen += [loss]\nsgd([",
            ON_ALL: "torch.cat(seen)",
        },
    ],
)
train_linreg.mistake(
    "You never clear the gradients, so each backward adds to all the earlier ones.",
    edit={CLEAR: "pass"},
)
train_linreg.mistake(
    "You clear the gradients only once an epoch. They must be cleared after each step.",
    edit={CLEAR: "pass", BATCHES: f"w.grad = b.grad = None\n{BATCHES}"},
)
train_linreg.mistake(
    "You step uphill. Subtract the gradient, whose error is y_hat - y.", edit={"p -= ": "p += "}
)
train_linreg.mistake("Only w makes steps. b needs them too.", edit={"[w, b]": "[w]"})
train_linreg.mistake(
    "Your step uses a fixed learning rate, not lr.",
    edit={"], lr,": ["], 0.03,", "], 0.01,", "], 0.1,"]},
)
train_linreg.mistake(
    "Your batches have size 10, as in the book, whatever batch_size is.",
    edit={CUT: "data_iter(10", DIVISOR: ["lr, 10)", "lr, len(y))", DIVISOR]},
)
train_linreg.mistake(
    "You train for 3 epochs, as the book does. Use num_epochs.", edit={"(num_epochs)": "(3)"}
)
train_linreg.mistake(
    "Your w has two weights, as in the book. It needs one for each column of features.",
    edit={"features.shape[1]": "2"},
)
train_linreg.mistake(
    "You make only one step an epoch. Each batch needs its own, inside the loop over batches.",
    edit=[{"    sgd([": "sgd(["}, {CUT: "data_iter(len(labels)", DIVISOR: "lr, len(labels))"}],
)
train_linreg.mistake(
    "You drop the short last batch, as n // batch_size batches do.",
    edit={"loss = ": "if len(y) < batch_size: break\nloss = "},
)
train_linreg.mistake(
    "Only one epoch counts. Each needs a new iterator of batches, but not a new w and b. Or is the "
    "`return` inside the loop?",
    edit={"(num_epochs)": "(1)"},
)
