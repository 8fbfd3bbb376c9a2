import torch
from torch import Tensor

from grader.kit import Part

from .shared.elementwise import add_activation_checks

HINTS = [
    "Write the formula with torch.exp first. That earns most of the points.",
    "The lesson gives two forms. For which x is the exponent of each at most 0, and so safe?",
    "torch.where computes both its branches, so use it to choose the exponent, before exp. "
    "Avoid abs: its slope at 0 is 0.",
]

sigmoid = Part("sigmoid", banned=["sigmoid", "expit", "logsigmoid", "tanh"])
add_activation_checks(
    sigmoid,
    torch.sigmoid,
    value="Each entry is 1 / (1 + exp(-x)).",
    slope="Autograd gives the slope s * (1 - s), where s is sigmoid(x).",
    at_zero="At exactly 0, the slope is 0.25.",
    bounded=True,
)


@sigmoid.mistake()
def textbook(X: Tensor) -> Tensor:
    """From x = -89 downwards, exp(-x) overflows to infinity. The value survives, as 1 / inf is 0,
    but the chain rule then multiplies that infinity by 0, which is NaN. Can you keep the exponent
    from growing large when x is negative?"""
    return 1 / (1 + torch.exp(-X))


@sigmoid.mistake()
def both_branches(X: Tensor) -> Tensor:
    """Both forms are computed for every entry, as in torch.where, and the one that you throw away
    overflows. Autograd multiplies that infinity by 0, which is NaN. Choose before you take exp."""
    return torch.where(X >= 0, textbook(X), X.exp() / (1 + X.exp()))


@sigmoid.mistake()
def float64_instead(X: Tensor) -> Tensor:
    """float64 only moves the overflow of exp to 710, and there the slope is 0 * inf, which is NaN.
    Can you keep the exponent from growing large?"""
    return textbook(X.double()).to(X.dtype)


@sigmoid.mistake(limit=[4, 5, 6, 7, 8, 9, 10, 11])
def clamped_input(X: Tensor, *, limit: float) -> Tensor:
    """You clamp x where the curve is not flat yet, so it never gets near enough to 0 and 1."""
    return X.clamp(-limit, limit).sigmoid()


@sigmoid.mistake(margin=[1e-4, 1e-3, 1e-2])
def clamped_output(X: Tensor, *, margin: float) -> Tensor:
    """You keep the result away from 0 and 1. It has to come as near to them as the formula does."""
    return X.sigmoid().clamp(margin, 1 - margin)


@sigmoid.mistake(guard=[1e-5, 1e-4, 1e-3])
def guarded(X: Tensor, *, guard: float) -> Tensor:
    """A guard in the denominator changes the result. The denominator is at least 1 without it."""
    return X.sigmoid() / (1 + guard * X.sigmoid())


@sigmoid.mistake()
def mirrored(X: Tensor) -> Tensor:
    """Your curve falls from 1 to 0, where it should rise. Look at the sign of the exponent."""
    return (-X).sigmoid()


@sigmoid.mistake(side=[1, -1])
def one_side(X: Tensor, *, side: int) -> Tensor:
    """You give x and -x the same result, so only one side of 0 is right. The other needs its own
    formula: sigmoid(-x) = 1 - sigmoid(x)."""
    return (side * X.abs()).sigmoid()


@sigmoid.mistake()
def no_brackets(X: Tensor) -> Tensor:
    """Without brackets, 1 / 1 + exp(-x) divides by the 1 alone."""
    return 1 + torch.exp(-X)


@sigmoid.mistake()
def minus_in_denominator(X: Tensor) -> Tensor:
    """Your denominator subtracts the exponential. It should add it."""
    return 1 / (1 - torch.exp(-X))


@sigmoid.mistake()
def derivative(X: Tensor) -> Tensor:
    """You return s * (1 - s), which is sigmoid's derivative, not its value."""
    return X.sigmoid() * (-X).sigmoid()


@sigmoid.mistake()
def zero_left_out(X: Tensor) -> Tensor:
    """Your masks, X > 0 and X < 0, both leave out 0 itself."""
    return X.sigmoid() * (X != 0)


@sigmoid.mistake()
def zero_counted_twice(X: Tensor) -> Tensor:
    """Your masks, X >= 0 and X <= 0, both hold 0, so it is counted twice."""
    return X.sigmoid() * (1 + (X == 0))


@sigmoid.mistake()
def slope_from_input(X: Tensor) -> Tensor:
    """Your backward gives x * (1 - x). In s * (1 - s), s is the output, not the input."""
    return X.detach().sigmoid() + (X - X.detach()) * (X * (1 - X)).detach()


@sigmoid.mistake(least=[0, -torch.inf])
def one_shift_for_all(X: Tensor, *, least: float) -> Tensor:
    """You shift every entry by the largest of the whole tensor, so one far below it underflows to
    0 / 0. Each entry is a softmax of its own."""
    m = X.detach().max().clamp(min=least)
    return (X - m).exp() / ((X - m).exp() + (-m).exp())
