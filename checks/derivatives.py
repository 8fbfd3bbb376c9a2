from collections.abc import Callable

import torch
from torch import Tensor

from grader.kit import Draw, Part, Student, expect, expect_close, expect_tensor, one_of, tensor

HINTS = [
    "Give each piece a name, look its derivative up in the table, and only then combine them.",
    "log(2 + sin(x^2)) is three functions deep, so its derivative is a product of three slopes.",
    "Try x = 0 by hand. 0 * (1 / 0) and 0 / 0 are NaN to a computer, so avoid those forms there.",
]

d_power = Part("d_power", banned=["autograd"])
d_sum = Part("d_sum", banned=["autograd"])
d_product = Part("d_product", banned=["autograd"])
d_chain = Part("d_chain", banned=["autograd"])
d_abs = Part("d_abs", banned=["autograd"])

Formula = Callable[[Tensor], Tensor]

POSITIVE_ENDS = [{"x": torch.tensor([0.01, 5.0])}]
AROUND_ZERO = [{"x": torch.tensor(x)} for x in ([0.0], [-5.0, 0.0, 0.001, 5.0])]
DIVIDES_BY_ZERO = "At x = 0 your formula divides by 0. Can you write it without that division?"


def slope(f: Formula, x: Tensor) -> Tensor:
    leaf = x.double().clone().requires_grad_()
    return torch.autograd.grad(f(leaf).sum(), leaf)[0]


def expect_slope(got: Tensor, f: Formula, x: Tensor, scale: Tensor | float) -> None:
    right = slope(f, x)
    is_nan_at_zero = expect_tensor(got, x.shape, expected=right).isnan()[x == 0].any()
    expect_close(got, right, scale=scale, mistake=DIVIDES_BY_ZERO if is_nan_at_zero else None)


def exponent(draw: Draw) -> float:
    return draw.choose([3, 0.5, -2, 2, -1.5, 1, 4.0, 2.25])


@d_power.check("value", basic=True, cases=8, x=tensor("*", 0.01, 5), n=exponent)
def power_rule(student: Student, x: Tensor, n: float) -> None:
    """It is the slope of x^n for positive x."""
    expect_slope(student.d_power(x, n), lambda x: x**n, x, scale=0.01)


@d_power.check(
    "value",
    cases=4,
    replay=False,
    x=tensor("*", -5, 5),
    n=one_of(2, -1, 3, -4),
    always=[{"x": torch.tensor([-2.0, 0.01]), "n": n} for n in (-4, -3, 0, 1, 2, 3.0)],
)
def negative_x(student: Student, x: Tensor, n: float) -> None:
    """With a whole n, it is right for negative x too."""
    power_rule(student, x, n)


@d_power.check("value", always=[{"x": torch.tensor([0.0, 2.0]), "n": n} for n in (0, 1, 2, 3, 4)])
def power_at_zero(student: Student, x: Tensor, n: float) -> None:
    """It is right at x = 0, for n from 0 to 4."""
    power_rule(student, x, n)


@d_sum.check("value", basic=True, cases=5, x=tensor("*", 0.01, 5), always=POSITIVE_ENDS)
def sum_rule(student: Student, x: Tensor) -> None:
    """It is the slope of 3 x^2 - 4 exp(x) + 2 log(x) + 5."""
    expect_slope(student.d_sum(x), lambda x: 3 * x**2 - 4 * x.exp() + 2 * x.log(), x, scale=5)


@d_product.check("value", basic=True, cases=5, x=tensor("*", -5, 5))
def product_rule(student: Student, x: Tensor) -> None:
    """It is the slope of x^2 sin(x)."""
    expect_slope(student.d_product(x), lambda x: x**2 * x.sin(), x, scale=1 + x.abs())


@d_product.check("value", replay=False, always=AROUND_ZERO)
def product_at_zero(student: Student, x: Tensor) -> None:
    """It is right at and near 0."""
    product_rule(student, x)


@d_chain.check("value", basic=True, cases=5, x=tensor("*", -5, 5))
def chain_rule(student: Student, x: Tensor) -> None:
    """It is the slope of log(2 + sin(x^2))."""
    expect_slope(student.d_chain(x), lambda x: (2 + (x**2).sin()).log(), x, scale=1 + x.abs())


@d_chain.check("value", replay=False, always=AROUND_ZERO)
def chain_at_zero(student: Student, x: Tensor) -> None:
    """It is right at and near 0."""
    chain_rule(student, x)


@d_abs.check("value", basic=True, cases=5, x=tensor("*"), always=[{"x": torch.tensor([-2.0, 2])}])
def either_side(student: Student, x: Tensor) -> None:
    """It is the slope of |x| on both sides of 0."""
    expect_slope(student.d_abs(x), torch.abs, x, scale=1)


@d_abs.check("value", replay=False, always=[{"x": torch.tensor([-1e-30, 1e-30, -1e-9, 1e-9])}])
def near_the_corner(student: Student, x: Tensor) -> None:
    """The slope stays the same right up to the corner."""
    mistake = "A guard, a threshold or a square blurs tiny entries. Only their sign matters."
    expect_close(student.d_abs(x), x.sign(), mistake=mistake)


@d_abs.check("value", replay=False, always=[{"x": torch.tensor([0.0, -2.0, 2.0])}])
def at_the_corner(student: Student, x: Tensor) -> None:
    """At 0 it gives a subgradient: a number from -1 to 1."""
    got = expect_tensor(student.d_abs(x), x.shape)
    mistake = DIVIDES_BY_ZERO if got[0].isnan() else None
    expect(-1 <= got[0] <= 1, "The result at 0 is no subgradient.", got=got, mistake=mistake)
    expect_close(got[1:], x[1:].sign(), "The result beside the 0")


@d_power.mistake()
def exponent_kept(x: Tensor, n: float) -> Tensor:
    """You bring n down as a factor, but leave the exponent as it was."""
    return n * x**n


@d_power.mistake()
def factor_missing(x: Tensor, n: float) -> Tensor:
    """You lower the exponent, but the old one also comes down as a factor."""
    return x ** (n - 1)


@d_power.mistake()
def no_brackets(x: Tensor, n: float) -> Tensor:
    """** binds more tightly than minus, so the exponent needs brackets."""
    return n * x**n - 1


@d_power.mistake()
def constant_forgotten(x: Tensor, n: float) -> Tensor:
    """For n = 0 the power rule computes 0 times 1 / 0, which is NaN. What is the slope of x^0?"""
    return n * x ** (n - 1)


@d_power.mistake()
def flat_at_zero(x: Tensor, n: float) -> Tensor:
    """You give 0 at x = 0 for every n. x^1 is a straight line: what is its slope?"""
    return torch.where(x == 0, 0, n * x ** (n - 1))


@d_power.mistake()
def through_log(x: Tensor, n: float) -> Tensor:
    """You go through log(x), which does not exist for negative x. ** needs no log."""
    return n * ((n - 1) * x.log()).exp()


@d_sum.mistake()
def constant_kept(x: Tensor) -> Tensor:
    """The constant 5 is still there. What is the slope of a constant?"""
    return 6 * x - 4 * x.exp() + 2 / x + 5


@d_sum.mistake(term=[lambda x: 1 / x, lambda x: 2 * x.log(), lambda x: -2 / x, lambda x: 0.5 / x])
def log_term(x: Tensor, *, term: Formula) -> Tensor:
    """Your slope of 2 log(x) is wrong. Look log up in the table, and keep the factor."""
    return 6 * x - 4 * x.exp() + term(x)


@d_sum.mistake(term=[lambda x: 4 * x.exp(), lambda x: -x.exp(), lambda x: -4 * x * (x - 1).exp()])
def exp_term(x: Tensor, *, term: Formula) -> Tensor:
    """Your slope of -4 exp(x) is wrong. Look exp up in the table, and keep the factor and sign."""
    return 6 * x + term(x) + 2 / x


@d_sum.mistake(term=[lambda x: 2 * x, lambda x: 3 * x, lambda x: 6 * x**2])
def power_term(x: Tensor, *, term: Formula) -> Tensor:
    """Your slope of 3 x^2 is wrong. Use the power rule, and keep the factor."""
    return term(x) - 4 * x.exp() + 2 / x


@d_product.mistake()
def product_of_slopes(x: Tensor) -> Tensor:
    """You multiply the two slopes. The product rule has two terms, with one slope in each."""
    return 2 * x * x.cos()


@d_product.mistake(term=[lambda x: 2 * x * x.sin(), lambda x: x**2 * x.cos()])
def one_term(x: Tensor, *, term: Formula) -> Tensor:
    """You have only one of the product rule's two terms. Both factors change with x."""
    return term(x)


@d_product.mistake()
def terms_subtracted(x: Tensor) -> Tensor:
    """One term has the wrong sign. The product rule adds, and the slope of sin is plus cos."""
    return 2 * x * x.sin() - x**2 * x.cos()


@d_chain.mistake()
def innermost_missing(x: Tensor) -> Tensor:
    """The chain stops one link early: the slope of x^2 is missing."""
    return (x**2).cos() / (2 + (x**2).sin())


@d_chain.mistake(inner=[torch.ones_like, lambda x: 2 * x])
def middle_missing(x: Tensor, *, inner: Formula) -> Tensor:
    """The slope of sin is missing. Each function in the chain gives one factor."""
    return inner(x) / (2 + (x**2).sin())


@d_chain.mistake()
def outermost_missing(x: Tensor) -> Tensor:
    """The slope of log is missing. Each function in the chain gives one factor."""
    return 2 * x * (x**2).cos()


@d_chain.mistake()
def wrong_place(x: Tensor) -> Tensor:
    """You take the slope of sin at x, but sin receives x^2."""
    return 2 * x * x.cos() / (2 + (x**2).sin())


@d_chain.mistake(inner_first=[False, True])
def divisor_unbracketed(x: Tensor, *, inner_first: bool) -> Tensor:
    """You divide by 2 alone, and then add the sine. A divisor that is a sum needs brackets."""
    inner = 2 * x * (x**2).cos()
    return inner / 2 + (x**2).sin() if inner_first else 1 / 2 + (x**2).sin() * inner


@d_abs.mistake()
def flat_on_the_left(x: Tensor) -> Tensor:
    """That is the slope of relu. Left of 0, |x| is not flat: it falls."""
    return (x > 0).to(x.dtype)


@d_abs.mistake()
def rises_everywhere(x: Tensor) -> Tensor:
    """Your slope is 1 everywhere. Left of 0, |x| falls."""
    return torch.ones_like(x)
