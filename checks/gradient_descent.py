"""Students can read this file, so it gets its answers by other routes than theirs."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from grader.kit import Draw, Part, Student, expect_close, one_of, tensor

HINTS = [
    "torch.cat joins tensors along a dim. The ones need shape (n, 1), and X's dtype and device.",
    "Work out the (n, 1) errors first. X.T @ then turns them into one number for each weight.",
    "Start from (d, 1) zeros, and call your loss_gradient afresh in each turn of the loop.",
]

add_ones = Part("add_ones")
loss_gradient = Part("loss_gradient", banned=["autograd"])
gradient_descent = Part("gradient_descent", banned=["autograd"])

Slope = Callable[[Tensor, Tensor, Tensor], Tensor]
DATA: dict[str, Any] = {"X": tensor("n d"), "y": tensor("n 1")}


def with_ones(X: Tensor) -> Tensor:
    return F.pad(X, (0, 1), value=1)


def slope(X: Tensor, y: Tensor, w: Tensor) -> Tensor:
    w = w.detach().requires_grad_()
    return torch.autograd.grad(torch.addmm(y, X, -w).square().sum() / (2 * len(X)), w)[0]


def curvature(X: Tensor, slope: Slope = slope) -> Tensor:
    """Column j is what a unit of weight j adds to the slope."""
    return slope(X, torch.zeros_like(X[:, :1]), torch.eye(X.shape[1], dtype=X.dtype))


def descend(X: Tensor, y: Tensor, lr: float, num_steps: int, slope: Slope = slope) -> Tensor:
    """A step multiplies (w, 1) by a fixed matrix, so many steps are a power of that matrix."""
    slopes = torch.hstack([curvature(X, slope), slope(X, y, torch.zeros_like(X[:1].T))])
    step = torch.eye(len(slopes) + 1, dtype=X.dtype) - lr * F.pad(slopes, (0, 0, 0, 1))
    return step.matrix_power(max(num_steps, 0))[:-1, -1:]


def lambda_max(X: Tensor) -> float:
    return float(torch.linalg.matrix_norm(X.double(), 2) ** 2 / len(X))


@add_ones.check(
    "value", basic=True, X=tensor("n d"), always=[{"X": torch.tensor([[0.0, 1.0], [0.0, 1.0]])}]
)
def last_column(student: Student, X: Tensor) -> None:
    """The result is X, and then a column of ones."""
    expect_close(student.add_ones(X), with_ones(X), scale=0)


@loss_gradient.check("value", basic=True, **DATA, w=tensor("d 1"))
def values(student: Student, X: Tensor, y: Tensor, w: Tensor) -> None:
    """The gradient is X^T (X w - y) / n."""
    right, terms = slope(X.double(), y.double(), w.double()), slope(X.abs(), -y.abs(), w.abs())
    expect_close(student.loss_gradient(X, y, w), right, scale=terms / 10)


@loss_gradient.check(
    "value", cases=6, replay=False, factor=one_of(1e6, 1e-8, 0), **DATA, w=tensor("d 1")
)
def extreme_values(student: Student, factor: float, X: Tensor, y: Tensor, w: Tensor) -> None:
    """It is right for huge, tiny and zero y and w."""
    values(student, X, y * factor, w * factor)


def stable_rate(draw: Draw) -> float:
    """A power of two, from a quarter to a half of 1 / lambda_max."""
    return 2.0 ** -int(torch.tensor(lambda_max(draw.inputs["X"])).log2().ceil() + 1)


@gradient_descent.check("value", basic=True, **DATA, lr=stable_rate, num_steps=one_of(3, 1, 2, 7))
def steps(
    student: Student, X: Tensor, y: Tensor, lr: float, num_steps: int, mistake: str | None = None
) -> None:
    """Starting from 0, each step subtracts lr times the gradient at the current w."""
    growth = max(1, lr * lambda_max(X) - 1) ** num_steps  # rounding errors diverge too
    terms = num_steps * growth * lr * float((X.abs().T @ y.abs()).norm()) / len(X)
    right = descend(X.double(), y.double(), lr, num_steps)
    w = student.gradient_descent(X, y, lr, num_steps)
    expect_close(w, right, "w", scale=terms / 10, mistake=mistake)


@gradient_descent.check("value", cases=1, replay=False, **DATA)
def no_steps(student: Student, X: Tensor, y: Tensor) -> None:
    """After no steps, w is still 0."""
    steps(student, X, y, 0.125, 0)


@gradient_descent.check("value", cases=2, replay=False, **DATA)
def tiny_steps(student: Student, X: Tensor, y: Tensor) -> None:
    """Every step is taken, however tiny."""
    steps(student, X, y * 1e-12, 0.01 / lambda_max(X), 120)


def round_bowl(draw: Draw) -> Tensor:
    """Two features and the ones, with curvatures within a factor of 4 of each other."""
    while torch.linalg.cond(X := with_ones(draw.uniform((6, 2), -2, 2))) > 2:
        pass
    return X


@gradient_descent.check("convergence", cases=2, X=round_bowl, y=tensor("6 1"))
def reaches_closed_form(student: Student, X: Tensor, y: Tensor) -> None:
    """With lr below 2 / lambda_max, descent ends at the closed form."""
    w = student.gradient_descent(X, y, 1.8 / lambda_max(X), 80)
    expect_close(w, torch.linalg.pinv(X.double()) @ y.double(), "w")


@gradient_descent.check(
    "convergence", cases=2, X=round_bowl, y=tensor("6 1"), excess=one_of(1.05, 2)
)
def diverges(student: Student, X: Tensor, y: Tensor, excess: float) -> None:
    """With lr above 2 / lambda_max, w moves further away with each step."""
    mistake = "You hold w back when it diverges, by stopping, clipping or lowering lr. Let it go."
    steps(student, X, y, excess * 2 / lambda_max(X), 30, mistake)


@add_ones.mistake()
def ones_first(X: Tensor) -> Tensor:
    """Your ones are the first column. Here they are the last."""
    return F.pad(X, (1, 0), value=1)


@add_ones.mistake()
def zeros(X: Tensor) -> Tensor:
    """Your column is zeros, so its weight would add nothing."""
    return F.pad(X, (0, 1))


@add_ones.mistake(shape=[lambda X: (1, X.shape[1]), lambda X: (len(X), 1)])
def row_of_ones(X: Tensor, *, shape: Callable[[Tensor], tuple[int, int]]) -> Tensor:
    """You add rows, not a column. Which dim does cat join along?"""
    return torch.cat([X, X.new_ones(shape(X))])


@add_ones.mistake()
def many_columns(X: Tensor) -> Tensor:
    """You add as many columns as X has. One is enough."""
    return torch.cat([X, torch.ones_like(X)], dim=1)


def wrong_slope(formula: Slope) -> Slope:
    """A wrong gradient spoils the descent that uses it too."""

    def descent(X: Tensor, y: Tensor, lr: float, num_steps: int) -> Tensor:
        return descend(X, y, lr, num_steps, formula)

    descent.__doc__ = formula.__doc__
    gradient_descent.mistake()(descent)
    return loss_gradient.mistake()(formula)


@wrong_slope
def not_averaged(X: Tensor, y: Tensor, w: Tensor) -> Tensor:
    """Your gradient is not divided by n."""
    return slope(X, y, w) * len(X)


@wrong_slope
def divided_by_d(X: Tensor, y: Tensor, w: Tensor) -> Tensor:
    """You divide by the number of features. n is the number of rows."""
    return slope(X, y, w) * len(X) / len(w)


@wrong_slope
def half_kept(X: Tensor, y: Tensor, w: Tensor) -> Tensor:
    """Your gradient is half the right one. The 2 from the square cancels the 2 in 2n."""
    return slope(X, y, w) / 2


@wrong_slope
def doubled(X: Tensor, y: Tensor, w: Tensor) -> Tensor:
    """Your gradient is twice the right one. The 2 from the square cancels the 2 in 2n."""
    return slope(X, y, w) * 2


@wrong_slope
def uphill(X: Tensor, y: Tensor, w: Tensor) -> Tensor:
    """A sign is wrong. The gradient has X w - y in it and points uphill, so a step subtracts it."""
    return -slope(X, y, w)


@wrong_slope
def no_transpose(X: Tensor, y: Tensor, w: Tensor) -> Tensor:
    """You multiply the errors by X, where X^T is needed. That runs only when X is square."""
    return X.mm(torch.addmm(-y, X, w)) / len(X)


@gradient_descent.mistake(off=[-1, 1])
def miscounts(X: Tensor, y: Tensor, lr: float, num_steps: int, *, off: int) -> Tensor:
    """You take one step too many, or one too few."""
    return descend(X, y, lr, num_steps + off)


@gradient_descent.mistake()
def one_step(X: Tensor, y: Tensor, lr: float, num_steps: int) -> Tensor:
    """You take only one step. Is the `return` inside the loop, or the update outside it?"""
    return descend(X, y, lr, 1)


@gradient_descent.mistake()
def stale_gradient(X: Tensor, y: Tensor, lr: float, num_steps: int) -> Tensor:
    """You use the first gradient for every step. It changes whenever w does."""
    return num_steps * descend(X, y, lr, 1)


@gradient_descent.mistake()
def one_weight_at_a_time(X: Tensor, y: Tensor, lr: float, num_steps: int) -> Tensor:
    """You move one weight before you work out the next one's derivative. Find the whole gradient
    first, and then move them all."""
    feedback = torch.eye(X.shape[1]) + lr * curvature(X).tril(-1)
    return descend(X, y, lr, num_steps, lambda *point: feedback.inverse() @ slope(*point))


@gradient_descent.mistake()
def adds_ones(X: Tensor, y: Tensor, lr: float, num_steps: int) -> Tensor:
    """You add a column of ones. Use X as it is: that is left to the caller."""
    return descend(with_ones(X), y, lr, num_steps)


@gradient_descent.mistake()
def solves(X: Tensor, y: Tensor, lr: float, num_steps: int) -> Tensor:
    """You return the closed form, not the w that num_steps steps reach."""
    return torch.linalg.pinv(X) @ y


@gradient_descent.mistake(taken=[0, 1])
def stops_early(X: Tensor, y: Tensor, lr: float, num_steps: int, *, taken: int) -> Tensor:
    """You stop early once the steps are small. With small labels they are so from the start."""
    return descend(X, y, lr, taken if y.abs().max() < 1e-9 else num_steps)
