import torch
import torch.nn.functional as F
from torch import Tensor

from grader.kit import Part, Student, expect_close, one_of

from .shared.elementwise import add_activation_checks

HINTS = [
    "Each entry is one of two candidates: x itself, or negative_slope * x.",
    "torch.where(condition, A, B) chooses entry by entry, so exactly one side takes care of 0.",
]

leaky_relu = Part("leaky_relu", banned=["leaky_relu", "prelu", "rrelu"])
add_activation_checks(
    leaky_relu,
    F.leaky_relu,
    value="Negative entries are multiplied by negative_slope, and the others stay as they are.",
    slope="The slope is 1 where x > 0, and negative_slope where x < 0.",
    at_zero="At exactly 0, the slope is a number from negative_slope to 1.",
    negative_slope=one_of(0.25, 0.125, 0.75),
)

BOTH_SIGNS = torch.tensor([-2.0, 3.0])


@leaky_relu.check("value", replay=False, always=[{"X": BOTH_SIGNS}])
def default_slope(student: Student, X: Tensor) -> None:
    """When negative_slope is not given, it is 0.01."""
    mistake = "The default of negative_slope has changed. Keep the `def` line as the stub had it."
    expect_close(student.leaky_relu(X), F.leaky_relu(X), scale=0.1, mistake=mistake)


@leaky_relu.check(
    "value", replay=False, always=[{"X": BOTH_SIGNS, "slope": a} for a in (0.0, 1e-4, 0.3, 0.999)]
)
def any_slope(student: Student, X: Tensor, slope: float) -> None:
    """It is right for every negative_slope from 0 to nearly 1."""
    expect_close(student.leaky_relu(X, negative_slope=slope), F.leaky_relu(X, slope), scale=0.1)


@leaky_relu.mistake(fixed=[0.01, 0.1, 0.2])
def fixed_slope(X: Tensor, negative_slope: float = 0.01, *, fixed: float) -> Tensor:
    """You always use the same slope, whatever negative_slope is."""
    return F.leaky_relu(X, fixed)


@leaky_relu.mistake()
def zero_taken_as_missing(X: Tensor, negative_slope: float = 0.01) -> Tensor:
    """A negative_slope of 0 gets replaced by 0.01. To `or` and `if`, 0 counts as false."""
    return F.leaky_relu(X, negative_slope or 0.01)


@leaky_relu.mistake()
def negated_slope(X: Tensor, negative_slope: float = 0.01) -> Tensor:
    """Your negative entries come out positive. negative_slope is the slope on the negative side,
    and needs no minus sign."""
    return F.leaky_relu(X, -negative_slope)


@leaky_relu.mistake()
def wrong_side(X: Tensor, negative_slope: float = 0.01) -> Tensor:
    """You shrink the positive entries, and keep the negative ones. It is the other way round."""
    return torch.minimum(X, negative_slope * X)


@leaky_relu.mistake()
def plain_relu(X: Tensor, negative_slope: float = 0.01) -> Tensor:
    """Your negative entries become 0, as in relu. They should only shrink."""
    return X.relu()


@leaky_relu.mistake()
def slope_as_value(X: Tensor, negative_slope: float = 0.01) -> Tensor:
    """You put negative_slope itself in place of a negative entry. It should multiply the entry."""
    return torch.where(X > 0, X, negative_slope)


@leaky_relu.mistake()
def slope_as_floor(X: Tensor, negative_slope: float = 0.01) -> Tensor:
    """You use negative_slope as a floor for the values. It should multiply the negative ones."""
    return X.clamp(min=negative_slope)


@leaky_relu.mistake()
def leak_on_both_sides(X: Tensor, negative_slope: float = 0.01) -> Tensor:
    """You add negative_slope * x to the positive entries too. They should stay as they are."""
    return X.relu() + negative_slope * X


@leaky_relu.mistake()
def derivative(X: Tensor, negative_slope: float = 0.01) -> Tensor:
    """You return the slopes, 1 and negative_slope. That is the derivative, not the value."""
    return torch.where(X > 0, 1.0, negative_slope)


@leaky_relu.mistake()
def hidden_from_autograd(X: Tensor, negative_slope: float = 0.01) -> Tensor:
    """The gradient passes whole through negative entries, because autograd did not see you shrink
    them. .data, .detach() and torch.no_grad() hide a change from it."""
    return X + (F.leaky_relu(X, negative_slope) - X).detach()
