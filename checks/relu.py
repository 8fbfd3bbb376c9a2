import torch
from torch import Tensor

from grader.kit import Part

from .shared.elementwise import add_activation_checks

HINTS = [
    "Treat all entries at once. Python's `if` and `max` cannot; a comparison such as X > 0 can.",
    "Look up torch.clamp, torch.where or torch.maximum. Each returns a new tensor.",
]

relu = Part("relu", banned=["relu", "leaky_relu", "threshold"])
add_activation_checks(
    relu,
    torch.relu,
    value="Negative entries become 0, and the others stay as they are.",
    slope="The slope is 1 where x > 0, and 0 where x < 0.",
    at_zero="At exactly 0, the slope is a number from 0 to 1.",
)

GUARDS = [10.0**-digits for digits in (15, *range(12, 2, -1))]


@relu.mistake(cap=[1, 6, 10, 100, 255, 1000])
def capped(X: Tensor, *, cap: float) -> Tensor:
    """You limit the values from above too. relu has no ceiling."""
    return X.clamp(0, cap)


@relu.mistake()
def wrong_side(X: Tensor) -> Tensor:
    """You keep the negative entries, and set the positive ones to 0. It is the other way round."""
    return X.clamp(max=0)


@relu.mistake()
def absolute_value(X: Tensor) -> Tensor:
    """You return |x|. A negative entry should become 0, not positive."""
    return X.abs()


@relu.mistake()
def mask_only(X: Tensor) -> Tensor:
    """You return the mask of 0s and 1s, which is relu's derivative, not its value."""
    return (X > 0).to(X.dtype)


@relu.mistake(pair=[True, False])
def along_a_dimension(X: Tensor, *, pair: bool) -> object:
    """In torch.max(X, 0), the 0 is a dimension to search along, not a number to compare with."""
    return torch.max(X, 0) if pair else torch.max(X, 0).values


@relu.mistake(slope=[0.01, 0.1])
def leaky(X: Tensor, *, slope: float) -> Tensor:
    """Your negative entries shrink, but do not become 0. That is leaky_relu."""
    return torch.where(X > 0, X, slope * X)


@relu.mistake(least=GUARDS)
def raised_floor(X: Tensor, *, least: float) -> Tensor:
    """You clamp at a small positive number. The floor is exactly 0."""
    return X.clamp(min=least)


@relu.mistake(least=[*GUARDS, 1])
def raised_threshold(X: Tensor, *, least: float) -> Tensor:
    """You set small positive entries to 0 as well. The threshold is exactly 0."""
    return X * (least < X)


@relu.mistake()
def hidden_from_autograd(X: Tensor) -> Tensor:
    """The gradient passes through negative entries, because autograd did not see you zero them.
    .data, .detach() and torch.no_grad() hide a change from it."""
    return X + (X.relu() - X).detach()


@relu.mistake()
def divides_by_x(X: Tensor) -> Tensor:
    """You divide by x or |x|, which at 0 is 0 / 0."""
    return X * (1 + X / X.abs()) / 2


@relu.mistake()
def selected(X: Tensor) -> Tensor:
    """X[mask] drops the other entries, and the shape with them. They should stay, as zeros."""
    return X[X > 0]
