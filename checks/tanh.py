import torch
from torch import Tensor

from grader.kit import Part

from .shared.elementwise import add_activation_checks

HINTS = [
    "Write one of the lesson's formulas with torch.exp first. That earns most of the points.",
    "The second form has the denominator of sigmoid(2x). Can you write all of it with sigmoid?",
    "Call that denominator D. The numerator, 1 - exp(-2x), is 2 - D.",
]

tanh = Part("tanh", banned=["tanh"])
add_activation_checks(
    tanh,
    torch.tanh,
    value="Each entry is (exp(x) - exp(-x)) / (exp(x) + exp(-x)).",
    slope="Autograd gives the slope 1 - t * t, where t is tanh(x).",
    at_zero="At exactly 0, the slope is 1.",
    bounded=True,
)


@tanh.mistake()
def negative_exponent(X: Tensor) -> Tensor:
    """From x = -45 downwards, exp(-2x) overflows to infinity, and inf / inf is NaN. That form is
    safe only for x >= 0. How does tanh(-x) follow from tanh(x)?"""
    return (1 - torch.exp(-2 * X)) / (1 + torch.exp(-2 * X))


@tanh.mistake()
def positive_exponent(X: Tensor) -> Tensor:
    """From x = 45 upwards, exp(2x) overflows to infinity, and inf / inf is NaN. That form is safe
    only for x <= 0. How does tanh(x) follow from tanh(-x)?"""
    return -negative_exponent(-X)


@tanh.mistake(limit=[2, 3, 4, 5, 6])
def clamped_input(X: Tensor, *, limit: float) -> Tensor:
    """You clamp x where the curve is not flat yet, so it never gets near enough to -1 and 1."""
    return X.clamp(-limit, limit).tanh()


@tanh.mistake()
def half_as_steep(X: Tensor) -> Tensor:
    """You compute tanh(x / 2). The factor 2 in the exponent, or inside sigmoid, is missing."""
    return (X / 2).tanh()


@tanh.mistake(steepness=[1, 2], height=[1, 2])
def not_centred(X: Tensor, *, steepness: int, height: int) -> Tensor:
    """Your curve starts from 0, as sigmoid's does. tanh runs from -1 to 1."""
    return height * (steepness * X).sigmoid()


@tanh.mistake()
def sign_lost(X: Tensor) -> Tensor:
    """You compute tanh(|x|), and never put the sign back."""
    return X.abs().tanh()


@tanh.mistake()
def upside_down(X: Tensor) -> Tensor:
    """Your numerator and denominator are swapped. The difference goes on top."""
    return 1 / X.tanh()


@tanh.mistake()
def tangent(X: Tensor) -> Tensor:
    """That is tan, the tangent of an angle. tanh is made of exponentials."""
    return X.tan()


@tanh.mistake()
def straight_pieces(X: Tensor) -> Tensor:
    """You cut x off at -1 and 1. tanh bends smoothly towards them."""
    return X.clamp(-1, 1)


@tanh.mistake()
def derivative(X: Tensor) -> Tensor:
    """You return 1 - t * t, which is tanh's derivative, not its value."""
    return 1 - X.tanh() ** 2


@tanh.mistake()
def slope_from_input(X: Tensor) -> Tensor:
    """Your backward gives 1 - x * x. In 1 - t * t, t is the output, not the input."""
    return X.detach().tanh() + (X - X.detach()) * (1 - X * X).detach()


@tanh.mistake(form=["top", "bottom", "both"])
def no_brackets(X: Tensor, *, form: str) -> Tensor:
    """Brackets are missing: / binds more tightly than + and -, so only part is divided."""
    up, down = X.exp(), (-X).exp()
    if form == "top":
        return up - down / (up + down)
    return (up - down) / up + down if form == "bottom" else up - down / up + down
