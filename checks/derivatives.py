from typing import Any

import torch
from torch import Tensor

from grader.kit import (
    Draw,
    Part,
    Reference,
    Student,
    expect,
    expect_close,
    expect_tensor,
    one_of,
    tensor,
)

HINTS = [
    "Give each piece a name, look its derivative up in the table, and only then combine them.",
    "log(2 + sin(x**2)) is three functions deep, so its derivative is a product of three slopes.",
    "Try x = 0 by hand. 0 * (1 / 0) and 0 / 0 are NaN to a computer, so avoid those forms there.",
]

d_power = Part("d_power", banned=["autograd"])
d_sum = Part("d_sum", banned=["autograd"])
d_product = Part("d_product", banned=["autograd"])
d_chain = Part("d_chain", banned=["autograd"])
d_abs = Part("d_abs", banned=["autograd"])

POSITIVE = tensor("*", 0.01, 5)
HALVES = [{"x": torch.tensor([2.0, 4.0]), "n": n} for n in (0.5, -0.5, 1.5, -1.5)]
AT_ZERO: dict[str, Any] = {
    "points": 1,
    "cases": 40,
    "x": tensor("*", -5, 5, zeros=0.3),
    "always": [{"x": torch.tensor(x)} for x in ([0.0, 1.0], [-5.0, 0.0, 0.001, 5.0])],
}
DIVIDES_BY_ZERO = "At x = 0 your formula divides by 0. Can you write it without that division?"


def signed(draw: Draw) -> Tensor:
    """Of either sign, and at least 0.01 away from 0."""
    x = draw.tensor("*", -5, 5, zeros=0)
    return x.sign() * x.abs().clamp(min=0.01)


def with_zeros(draw: Draw) -> Tensor:
    x = draw.tensor("*", -5, 5, zeros=0.3)
    return torch.where(x.abs() < 0.01, 0, x)


def whole(draw: Draw, options: list[int]) -> float:
    """3 and 3.0 are both whole."""
    return draw.choose(options) * draw.choose([1, 1.0])


def whole_exponent(draw: Draw) -> float:
    return whole(draw, [3, 2, -1, -2, 4, 1, 0, -3, -4])


def eighths(draw: Draw) -> float:
    return draw.integer(-32, 32) / 8


def expect_slope(got: Any, right: Tensor, x: Tensor, scale: Tensor | float) -> None:
    is_nan_at_zero = expect_tensor(got, x.shape, expected=right).isnan()[x == 0].any()
    expect_close(got, right, scale=scale, mistake=DIVIDES_BY_ZERO if is_nan_at_zero else None)


@d_power.check(
    "value", basic=True, points=6, always=HALVES, x=POSITIVE, n=one_of(whole_exponent, eighths, 0.5)
)
def power_rule(student: Student, reference: Reference, x: Tensor, n: float) -> None:
    """It is the slope of x**n for positive x."""
    expect_slope(student.d_power(x, n), reference.d_power(x, n), x, scale=0.01)


@d_power.check(
    "value",
    points=1.5,
    x=signed,
    n=whole_exponent,
    always=[{"x": torch.tensor([-2.0, 0.01]), "n": n} for n in (-4, -3, 0, 1, 2, 3.0)],
)
def negative_x(student: Student, reference: Reference, x: Tensor, n: float) -> None:
    """With a whole n, it is right for negative x too."""
    power_rule(student, reference, x, n)


@d_power.check(
    "value",
    points=1.5,
    cases=50,
    x=with_zeros,
    n=lambda draw: whole(draw, [2, 0, 1, 3, 4]),
    always=[{"x": torch.tensor([0.0, 2.0]), "n": n} for n in range(5)],
)
def power_at_zero(student: Student, reference: Reference, x: Tensor, n: float) -> None:
    """It is right at x = 0, for n from 0 to 4."""
    power_rule(student, reference, x, n)


@d_sum.check("value", basic=True, points=9, x=POSITIVE, always=[{"x": torch.tensor([0.01, 5.0])}])
def sum_rule(student: Student, reference: Reference, x: Tensor) -> None:
    """It is the slope of 3 x**2 - 4 exp(x) + 2 log(x) + 5."""
    expect_close(student.d_sum(x), reference.d_sum(x), scale=5)


@d_product.check("value", basic=True, points=8, x=tensor("*", -5, 5, zeros=0))
def product_rule(student: Student, reference: Reference, x: Tensor) -> None:
    """It is the slope of x**2 sin(x)."""
    expect_slope(student.d_product(x), reference.d_product(x), x, scale=1 + x.abs())


@d_product.check("value", **AT_ZERO)
def product_at_zero(student: Student, reference: Reference, x: Tensor) -> None:
    """It is right at 0."""
    product_rule(student, reference, x)


@d_chain.check("value", basic=True, points=8, x=tensor("*", -5, 5, zeros=0))
def chain_rule(student: Student, reference: Reference, x: Tensor) -> None:
    """It is the slope of log(2 + sin(x**2))."""
    expect_slope(student.d_chain(x), reference.d_chain(x), x, scale=1 + x.abs())


@d_chain.check("value", **AT_ZERO)
def chain_at_zero(student: Student, reference: Reference, x: Tensor) -> None:
    """It is right at 0."""
    chain_rule(student, reference, x)


@d_abs.check("value", basic=True, points=5.5, x=signed, always=[{"x": torch.tensor([-2.0, 2.0])}])
def either_side(student: Student, reference: Reference, x: Tensor) -> None:
    """It is the slope of |x| on both sides of 0."""
    expect_close(student.d_abs(x), reference.d_abs(x))


@d_abs.check(
    "value",
    points=1,
    replay=["device"],
    x=lambda draw: signed(draw) * draw.choose([1e-9, 1e-28, 1e-4, 1e-15, 1e4]),
    always=[{"x": torch.tensor([-1e-30, 1e-30, -1e-9, 1e-9])}],
)
def near_the_corner(student: Student, reference: Reference, x: Tensor) -> None:
    """The slope stays the same right up to the corner, and far from it."""
    blurred = "A guard, a threshold or a square blurs tiny entries. Only their sign matters."
    mistake = blurred if x.abs().min() < 0.01 else None
    expect_close(student.d_abs(x), reference.d_abs(x), mistake=mistake)


@d_abs.check("value", points=2.5, x=with_zeros, always=[{"x": torch.tensor([0.0, -2.0, 2.0])}])
def at_the_corner(student: Student, reference: Reference, x: Tensor) -> None:
    """At 0 it gives a subgradient: a number from -1 to 1."""
    right = reference.d_abs(x)
    got = expect_tensor(student.d_abs(x), x.shape)
    corner = got[x == 0].double()
    mistake = DIVIDES_BY_ZERO if corner.isnan().any() else None
    expect((corner.abs() <= 1).all(), "At 0, that is no subgradient.", got=got, mistake=mistake)
    expect_close(got, right, slack=x == 0)


d_power.mistake(
    "You bring n down as a factor, but leave the exponent as it was.", edit={"(n - 1)": "n"}
)
d_power.mistake(
    "You lower the exponent, but the old one also comes down as a factor.",
    edit={"n * ": "", "n == 0": ["n == 0", "False"]},
)
d_power.mistake(
    "** binds more tightly than minus, so the exponent needs brackets.",
    edit={"(n - 1)": "n - 1", "n == 0": ["n == 0", "False"]},
)
d_power.mistake(
    "For n = 0 the power rule computes 0 times 1 / 0, which is NaN. What is the slope of x**0?",
    edit={"n == 0": "False"},
)
d_power.mistake(
    "You give 0 at x = 0 for every n. x**1 is a straight line: what is its slope?",
    edit={"n * ": "(x != 0) * n * "},
)
d_power.mistake(
    "For n = 0 you return the value of x**0, which is 1. What is the slope of a constant?",
    edit={"zeros_like": "ones_like"},
)
d_power.mistake(
    "You go through log(x), which does not exist for negative x. ** needs no log.",
    edit={"x ** (n - 1)": "((n - 1) * x.log()).exp()"},
)
d_sum.mistake(
    "The constant 5 is still there. What is the slope of a constant?", edit={"/ x": "/ x + 5"}
)
d_sum.mistake(
    "Your slope of 2 log(x) is wrong. Look log up in the table, and keep the factor.",
    edit={"2 / x": ["1 / x", "2 * x.log()", "-2 / x", "0.5 / x"]},
)
d_sum.mistake(
    "Your slope of -4 exp(x) is wrong. Look exp up in the table, and keep the factor and sign.",
    edit=[{"- 4 * ": ["+ 4 * ", "- "]}, {"torch.exp(x)": "x * torch.exp(x - 1)"}],
)
d_sum.mistake(
    "Your slope of 3 x**2 is wrong. Use the power rule, and keep the factor.",
    edit={"6 * x": ["2 * x", "3 * x", "6 * x**2"]},
)
d_product.mistake(
    "You multiply the two slopes. The product rule has two terms, with one slope in each.",
    edit={"torch.sin(x) + x**2 * ": ""},
)
d_product.mistake(
    "You have only one of the product rule's two terms. Both factors change with x.",
    edit=[{" + x**2 * torch.cos(x)": ""}, {"2 * x * torch.sin(x) + ": ""}],
)
d_product.mistake(
    "One term has the wrong sign. The product rule adds, and the slope of sin is plus cos.",
    edit={"+": "-"},
)
d_product.mistake(
    "Each term needs the slope of one factor, times the other factor as it is.",
    edit={"sin": "cos", "cos": "sin"},
)
d_chain.mistake(
    "The chain stops one link early: the slope of x**2 is missing.", edit={"2 * x * ": ""}
)
d_chain.mistake(
    "The slope of sin is missing. Each function in the chain gives one factor.",
    edit={"torch.cos(x**2)": "1", "2 * x": ["2 * x", "1"]},
)
d_chain.mistake(
    "The slope of log is missing. Each function in the chain gives one factor.",
    edit={" / (2 + torch.sin(x**2))": ""},
)
d_chain.mistake(
    "You take the slope of sin at x, but sin receives x**2.", edit={"cos(x**2)": "cos(x)"}
)
d_chain.mistake(
    "You take the slope of log at the wrong place. log receives 2 + sin(x**2).",
    edit={"(2 + torch.sin(x**2))": ["x", "torch.sin(x**2)"]},
)
d_chain.mistake(
    "You divide by 2 alone, and then add the sine. A divisor that is a sum needs brackets.",
    edit=[
        {"(2 + torch.sin(x**2))": "2 + torch.sin(x**2)"},
        {"return ": "return 1 / 2 + torch.sin(x**2) * ", " / (2 + torch.sin(x**2))": ""},
    ],
)
d_abs.mistake(
    "That is the slope of relu. Left of 0, |x| is not flat: it falls.",
    edit={"(x)": "(x).clamp(min=0)"},
)
d_abs.mistake("Your slope is 1 everywhere. Left of 0, |x| falls.", edit={"sign": "ones_like"})
d_abs.mistake("You return |x| itself, and not its slope.", edit={"sign": "abs"})
