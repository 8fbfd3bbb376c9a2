"""The contract leaves the start and the order free. Labels in the millions make the start too small
to matter, and each check of the steps either makes the order irrelevant or tries every order."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from grader.kit import Draw, Part, Student, expect, expect_close, expect_tensor, expect_tuple
from grader.kit.expect import array

HINTS = [
    "Make w and b once, before both loops, with the dtype and device of features.",
    "For each batch: sum its losses, call backward(), and then sgd([w, b], lr, batch_size).",
    "After an epoch's last batch, work out the mean loss on all the data, and keep its .item().",
]

SOLVERS = ["lstsq", "solve", "cholesky_solve", "lu_solve", "inv", "inverse", "pinv", "pinverse"]
train_linreg = Part("train_linreg", banned=["torch.optim.*", *SOLVERS])

Fit = tuple[Tensor, Tensor, list[float]]
Train = Callable[..., Fit]
Epoch = list[list[int]]  # the rows of each batch
ONE_BATCH = "You note the loss of one batch only, such as the last. Work it out on all the data."
START = 0.07  # a normal start with std 0.01 puts a weight beyond this once in 4e11 times


def fit_in(result: Any, d: int, num_epochs: int) -> Fit:
    w, b, losses = expect_tuple(result, "w, b, losses")
    expect(isinstance(losses, list), "losses is not a list.", got=losses)
    extra = "You note too many losses. Note one after each epoch's last batch, and no others."
    missing = "You note too few losses. Is the append outside the loop, or do you stop early?"
    message = f"losses has length {len(losses)}, not {num_epochs}."
    expect(len(losses) <= num_epochs, message, mistake=extra)
    expect(len(losses) >= num_epochs, message, mistake=missing)
    tensors = "Your losses are tensors, where Python floats are wanted. What does .item() do?"
    for loss in losses:
        mistake = tensors if isinstance(loss, Tensor) else None
        expect(type(loss) is float, "A loss is not a Python float.", got=losses, mistake=mistake)
    return expect_tensor(w, (d, 1), "w"), expect_tensor(b, (1,), "b"), losses


def on_zeros(train_linreg: Train, d: int) -> Fit:
    return train_linreg(torch.zeros(2, d), torch.zeros(2, 1), 0.125, 3, 2)


@train_linreg.check("value", basic=True, replay=False, always=[{"d": 3}, {"d": 1000}])
def start(student: Student, d: int) -> None:
    """On data that is all 0 nothing moves, so w is still near zero and b is zero."""
    w, b, _ = fit_in(student.run(on_zeros, d), d, 3)
    expect(w.isfinite().all() and b.isfinite().all(), "w or b is NaN or infinite.", got=(w, b))
    # Laurent and Massart's bound for a sum of squares: a fair start fails once in 1e10 times.
    largest = 0.01 * (d + 2 * (23 * d) ** 0.5 + 2 * 23) ** 0.5
    mistake = "Your weights start too large. Scale the random numbers down, or start from zeros."
    expect(w.double().norm() < largest, "w is far from zero.", got=w, mistake=mistake)
    expect(not b.any(), "b is not zero.", got=b, mistake="Your bias does not start at zero.")


def descend(
    X: Tensor, y: Tensor, lr: float, epochs: Any, divisor: int | None = None, uncleared: float = 0
) -> Fit:
    """SGD on the given batches. `uncleared` is the share of a gradient that outlives its step."""
    A, target = np.hstack([array(X), np.ones(y.shape)]), array(y)
    weights, slope, losses = np.zeros((A.shape[1], 1)), 0.0, []
    for epoch in epochs:
        for rows in epoch:
            slope = uncleared * slope + A[rows].T @ (A[rows] @ weights - target[rows])
            weights -= lr * slope / (divisor or len(rows))
        losses.append(float(np.mean((A @ weights - target) ** 2) / 2))
    return torch.from_numpy(weights[:-1]), torch.from_numpy(weights[-1]), losses


def in_order(n: int, batch_size: int) -> Epoch:
    return [rows.tolist() for rows in torch.arange(n).split(batch_size)]


def every_order(rows: set[int], batch_size: int) -> Iterator[Epoch]:
    for batch in itertools.combinations(sorted(rows), min(batch_size, len(rows))):
        rest = rows - set(batch)
        for later in every_order(rest, batch_size) if rest else [[]]:
            yield [list(batch), *later]


@functools.lru_cache(maxsize=256)  # tensors count by identity, and all answers get the same cases
def right_fits(X: Tensor, y: Tensor, lr: float, epochs: int, size: int) -> list[Fit]:
    """One for each choice of orders, and each way to divide a short batch."""
    n, are_alike = len(y), not X.diff(dim=0).any() and not y.diff(dim=0).any()
    orders = [in_order(n, size)] if are_alike else every_order(set(range(n)), size)
    divisors = [None, size] if n % size else [None]
    runs = itertools.product(itertools.product(orders, repeat=epochs), divisors)
    return [descend(X, y, lr, run, divisor) for run, divisor in runs]


def is_loss_of_a_batch(fit: Fit, X: Tensor, y: Tensor) -> bool:
    """Whether the last loss is that of the final w and b, but on one or two examples alone."""
    each = (array(X) @ array(fit[0]) + array(fit[1]) - array(y)) ** 2 / 2
    on_all, *on_few = np.isclose(np.append(each.mean(), (each + each.T) / 2), fit[2][-1])
    return len(y) <= 4 and any(on_few) and not on_all  # among many, one would fit by chance


def expect_steps(student: Student, X: Tensor, y: Tensor, lr: float, epochs: int, size: int) -> None:
    """The result is that of SGD with some order in each epoch."""
    w, b, losses = fit_in(student.train_linreg(X, y, lr, epochs, size), X.shape[1], epochs)
    step, first_loss = lr * float(y.abs().max()), float(y.square().mean()) / 2
    fits = right_fits(X, y, lr, epochs, size)
    ws, bs, noted = zip(*fits, strict=True)
    apart = (torch.stack(ws) - w).abs().amax((1, 2)) + (torch.stack(bs) - b).abs().amax(1)
    distances = array(apart) / step + abs(np.subtract(noted, losses)).max(axis=1) / first_loss
    right = fits[distances.argmin()]
    mistake = ONE_BATCH if is_loss_of_a_batch((w, b, losses), X, y) else None
    expect_close(w, right[0], "w", scale=step, slack=START * len(w) ** 0.5, mistake=mistake)
    expect_close(b, right[1], "b", scale=step, slack=START * len(w) ** 0.5, mistake=mistake)
    for epoch, loss in enumerate(losses):
        expect_close(
            loss, right[2][epoch], f"losses[{epoch}]", scale=first_loss / 2, mistake=mistake
        )


def sizes(*cases: tuple[int, int, int]) -> list[dict[str, Any]]:
    return [dict(zip(["n", "epochs", "size"], case, strict=True)) for case in cases]


@train_linreg.check(
    "value", basic=True, replay=False, always=sizes((1, 1, 1), (2, 1, 1), (4, 2, 2), (24, 4, 12))
)
def steps(student: Student, n: int, epochs: int, size: int) -> None:
    """Each batch makes one step down its mean gradient, and each epoch notes its final loss."""
    X, y = torch.tensor([[1.0, -2.0]] * n), torch.full((n, 1), 4e6)  # alike, so any order will do
    expect_steps(student, X, y, 0.015625, epochs, size)


@train_linreg.check(
    "value", basic=True, replay=False, always=sizes((3, 1, 2), (2, 2, 5), (23, 2, 10))
)
def short_batch(student: Student, n: int, epochs: int, size: int) -> None:
    """A short last batch makes a step too."""
    steps(student, n, epochs, size)


def one_weight_each(train_linreg: Train, labels: Tensor, num_epochs: int) -> Fit:
    return train_linreg(torch.eye(len(labels)), labels, 3 / 10_000, num_epochs, 3)


@train_linreg.check(
    "value", basic=True, replay=False, always=[{"n": 6, "epochs": 1}, {"n": 24, "epochs": 2}]
)
def every_example(student: Student, n: int, epochs: int) -> None:
    """Each epoch uses every example once. Here each has a weight of its own, which one use moves
    by about its label / 10,000."""
    labels = 1e6 + 1e5 * torch.arange(n)[:, None]
    w = fit_in(student.run(one_weight_each, labels, epochs), n, epochs)[0].double()
    right, mistake = epochs * labels.double() / 10_000, None
    uses = epochs * w / right
    if (uses - uses.round()).abs().max() < 0.04:
        mistake = "You use some examples too often and others too seldom. Shuffle once an epoch."
    elif w.min() > 0 and abs(w.sum() / right.sum() - 1) < 0.02:
        mistake = "Examples meet other examples' labels: two shuffles, or an (n, n) broadcast."
    expect_close(w, right, "w", slack=0.02 * right, mistake=mistake)


def problem(draw: Draw) -> tuple[Tensor, Tensor, float, int, int]:
    """Small enough to try every order, or else one batch."""
    X, y = draw.uniform("n d"), (100 * draw.uniform("n 1", -9, 9)).round() * 1e4
    size = draw.choose([2, 3]) if len(y) <= 4 else len(y)
    return X, y, draw.choose([0.015625, 0.0078125]), 2, size


@train_linreg.check("value", basic=True, cases=8, call=problem)
def any_order(student: Student, call: tuple[Tensor, Tensor, float, int, int]) -> None:
    """w, b and the losses are those of SGD for some order of the examples. (Expected is the
    nearest such result.)"""
    expect_steps(student, *call)


@train_linreg.check("value", replay=False)
def long_run(student: Student) -> None:
    """Every epoch runs, with the same lr, even where that is too large and the loss rises."""
    expect_steps(student, torch.tensor([[1.0, -2.0]]), torch.tensor([[4e6]]), 0.3359375, 24, 1)


def houses(train_linreg: Train, seed: int) -> Any:
    Z = torch.randn(1000, 3, generator=torch.Generator().manual_seed(seed))
    X, y = Z[:, :2].clone(), Z @ torch.tensor([[2], [-3.4], [0.01]]) + 4.2
    return train_linreg(X, y, 0.3, 3, 100), X, y


@train_linreg.check("convergence", cases=1, seed=lambda draw: int(draw.rng.integers(1000)))
def recovers(student: Student, seed: int) -> None:
    """It finds w = [2, -3.4] and b = 4.2 within 0.01, and the last loss is theirs."""
    result, X, y = student.run(houses, seed)
    w, b, losses = fit_in(result, 2, 3)
    # The noise leaves each parameter a spread of 0.0005, so 0.01 is never missed by bad luck.
    expect_close(w, torch.tensor([[2], [-3.4]]), "w", slack=0.01)
    expect_close(b, torch.tensor([4.2]), "b", slack=0.01)
    loss = float((X.double() @ w.double() + b - y).square().mean() / 2)
    is_rounded = losses[-1] == round(losses[-1], 6)
    mistake = "You round the losses. Leave that to whoever prints them." if is_rounded else None
    expect_close(losses[-1], loss, "The last loss", scale=0, slack=loss / 2000, mistake=mistake)


def plain(X: Tensor, y: Tensor, lr: float, epochs: int, size: int, **faults: Any) -> Fit:
    return descend(X, y, lr, [in_order(len(y), size)] * epochs, **faults)


@train_linreg.mistake()
def divided_twice(X: Tensor, y: Tensor, lr: float, epochs: int, size: int) -> Fit:
    """You divide by the batch size twice: once in a mean, and again in the step."""
    return plain(X, y, lr / size, epochs, size)


@train_linreg.mistake()
def not_divided(X: Tensor, y: Tensor, lr: float, epochs: int, size: int) -> Fit:
    """You step down the summed loss, and never divide by the batch size."""
    return plain(X, y, lr, epochs, size, divisor=1)


@train_linreg.mistake(factors=[(2, 1), (2, 2), (1, 2)])
def not_halved(X: Tensor, y: Tensor, lr: float, *rest: int, factors: tuple[int, int]) -> Fit:
    """The half is missing from the squared error, in the steps or in the losses that you note."""
    w, b, losses = plain(X, y, factors[0] * lr, *rest)
    return w, b, [factors[1] * loss for loss in losses]


@train_linreg.mistake()
def loss_summed(X: Tensor, y: Tensor, *rest: Any) -> Fit:
    """You note the sum of the losses. Their mean is wanted."""
    w, b, losses = plain(X, y, *rest)
    return w, b, [len(y) * loss for loss in losses]


@train_linreg.mistake(kept=[slice(None), slice(-1, None)])
def loss_too_early(X: Tensor, y: Tensor, lr: float, epochs: int, size: int, *, kept: slice) -> Fit:
    """You note the batches' losses, from before their steps. Work the loss out afresh, on all the
    data, once the epoch has ended."""
    w, b, before = descend(X, y, lr, [[], *([rows] for rows in in_order(len(y), size) * epochs)])
    return w, b, np.reshape(before[:-1], (epochs, -1))[:, kept].mean(axis=1).tolist()


@train_linreg.mistake()
def never_cleared(*call: Any) -> Fit:
    """You never clear the gradients, so each backward adds to all the earlier ones."""
    return plain(*call, uncleared=1)


@train_linreg.mistake()
def uphill(X: Tensor, y: Tensor, lr: float, *rest: int) -> Fit:
    """You step uphill. Subtract the gradient, whose error is y_hat - y."""
    return plain(X, y, -lr, *rest)


@train_linreg.mistake(rate=[0.01, 0.03, 0.1])
def ignores_lr(X: Tensor, y: Tensor, lr: float, *rest: int, rate: float) -> Fit:
    """Your step uses a fixed learning rate, not lr."""
    return plain(X, y, rate, *rest)


@train_linreg.mistake(divisor=[None, 10])
def ignores_size(X: Tensor, y: Tensor, lr: float, epochs: int, _: int, *, divisor: Any) -> Fit:
    """Your batches have size 10, whatever batch_size is."""
    return plain(X, y, lr, epochs, 10, divisor=divisor)


@train_linreg.mistake(piled_up=[False, True])
def one_step(X: Tensor, y: Tensor, lr: float, epochs: int, size: int, *, piled_up: bool) -> Fit:
    """You make only one step an epoch. Each batch needs its own, inside the loop over batches."""
    return plain(X, y, lr, epochs, len(y), divisor=size if piled_up else None)


@train_linreg.mistake()
def drops_last(X: Tensor, y: Tensor, lr: float, epochs: int, size: int) -> Fit:
    """You drop the short last batch, as n // batch_size batches do."""
    return descend(X, y, lr, [in_order(len(y), size)[: len(y) // size]] * epochs)


@train_linreg.mistake()
def first_epoch_only(X: Tensor, y: Tensor, lr: float, epochs: int, size: int) -> Fit:
    """Only one epoch counts. Each needs a new iterator of batches, but not a new w and b."""
    w, b, losses = plain(X, y, lr, 1, size)
    return w, b, losses * epochs
