from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from grader.kit import Draw, Part, Student, expect_close, expect_gradient, one_of, tensor

HINTS = [
    "Subtract, square and halve, entry by entry. Take no sum and no mean.",
    "Before you subtract, give y the shape of y_hat. Look up reshape.",
]

squared_loss = Part("squared_loss", banned=["mse_loss"])

EITHER_SHAPE = one_of(tensor("n 1"), tensor("n"))
PAIR: dict[str, Any] = {"y_hat": EITHER_SHAPE, "y": EITHER_SHAPE}


def same_shape(draw: Draw) -> Tensor:
    return draw.uniform(tuple(draw.inputs["y_hat"].shape))


def other_shape(draw: Draw) -> Tensor:
    return draw.uniform("n" if draw.inputs["y_hat"].dim() == 2 else "n 1")


def error(y_hat: Tensor, y: Tensor) -> Tensor:
    return y_hat - y.reshape(y_hat.shape)


def oracle(y_hat: Tensor, y: Tensor) -> Tensor:
    return error(y_hat.double(), y.double()) ** 2 / 2


@squared_loss.check("value", basic=True, y_hat=EITHER_SHAPE, y=same_shape)
def values(student: Student, y_hat: Tensor, y: Tensor) -> None:
    """Each example's loss is (y_hat - y)^2 / 2."""
    terms = oracle(y_hat.abs(), -y.abs())  # multiplying out the square is honest too
    expect_close(student.squared_loss(y_hat, y), oracle(y_hat, y), scale=terms / 50)


@squared_loss.check("value", basic=True, cases=8, y_hat=EITHER_SHAPE, y=other_shape)
def mixed_shapes(student: Student, y_hat: Tensor, y: Tensor) -> None:
    """When one input is (n,) and the other (n, 1), the result has the shape of y_hat."""
    values(student, y_hat, y)


@squared_loss.check("gradient", cases=6, **PAIR)
def gradient(student: Student, y_hat: Tensor, y: Tensor) -> None:
    """Autograd gives the right gradient for both inputs."""
    expect_gradient(student.squared_loss, oracle, y_hat, y)


@squared_loss.check("value", cases=8, replay=False, factor=one_of(1e6, 1e-8, 0), **PAIR)
def extreme_values(student: Student, factor: float, y_hat: Tensor, y: Tensor) -> None:
    """It is right for huge and tiny inputs, and for zeros."""
    values(student, y_hat * factor, y * factor)


@squared_loss.check("gradient", cases=3, replay=False, y=tensor("n 1", zeros=0.3))
def perfect_prediction(student: Student, y: Tensor) -> None:
    """Where the prediction equals the label, the loss and its gradient are 0."""
    values(student, y, y)
    expect_gradient(student.squared_loss, oracle, y, y)


@squared_loss.mistake()
def broadcasts(y_hat: Tensor, y: Tensor) -> Tensor:
    """Shapes (n,) and (n, 1) met and broadcast to (n, n). Give both the same shape first."""
    return (y_hat - y) ** 2 / 2


@squared_loss.mistake(shape=[(-1,), (-1, 1)])
def one_shape_assumed(y_hat: Tensor, y: Tensor, *, shape: tuple[int, ...]) -> Tensor:
    """You give y one fixed shape, but y_hat may have the other. Then they broadcast to (n, n)."""
    return broadcasts(y_hat, y.reshape(shape))


@squared_loss.mistake()
def only_adds_a_dimension(y_hat: Tensor, y: Tensor) -> Tensor:
    """You handle a y_hat of (n, 1) with a y of (n,), but not the other way round."""
    return broadcasts(y_hat, y[:, None] if y.dim() < y_hat.dim() else y)


@squared_loss.mistake()
def shape_of_y(y_hat: Tensor, y: Tensor) -> Tensor:
    """Your result has the shape of y. It should have that of y_hat."""
    return error(y, y_hat) ** 2 / 2


@squared_loss.mistake()
def not_halved(y_hat: Tensor, y: Tensor) -> Tensor:
    """The half is missing."""
    return error(y_hat, y) ** 2


@squared_loss.mistake()
def half_squared(y_hat: Tensor, y: Tensor) -> Tensor:
    """You halve before you square, which gives a quarter."""
    return (error(y_hat, y) / 2) ** 2


@squared_loss.mistake(size=[torch.abs, torch.clone], factor=[1, 0.5])
def not_squared(y_hat: Tensor, y: Tensor, *, size: Callable[..., Tensor], factor: float) -> Tensor:
    """The error is not squared. A power is written **."""
    return factor * size(error(y_hat, y))


@squared_loss.mistake()
def squares_first(y_hat: Tensor, y: Tensor) -> Tensor:
    """You square before you subtract. It is the difference that is squared."""
    return error(y_hat**2, y**2) / 2


@squared_loss.mistake()
def divided_by_n(y_hat: Tensor, y: Tensor) -> Tensor:
    """You divide by the number of examples. Each example's loss depends on that example alone."""
    return error(y_hat, y) ** 2 / 2 / len(y)


@squared_loss.mistake(guard=[1e-12, 1e-10, 1e-9, 1e-8, 1e-7, 1e-6])
def guarded(y_hat: Tensor, y: Tensor, *, guard: float) -> Tensor:
    """You add a small constant, which swamps a tiny loss. Nothing here needs a guard."""
    return error(y_hat, y) ** 2 / 2 + guard


@squared_loss.mistake(whole=[True, False])
def no_brackets(y_hat: Tensor, y: Tensor, *, whole: bool) -> Tensor:
    """Only y is squared, since ** comes before -. Put the difference in brackets."""
    return error(y_hat, y**2) / 2 if whole else error(y_hat, y**2 / 2)
