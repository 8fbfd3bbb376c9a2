"""The checks of an activation: a function of each entry on its own, with 0 as its only kink."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from grader.kit import (
    Draw,
    Message,
    Part,
    Student,
    expect,
    expect_close,
    expect_gradient,
    expect_tensor,
    tensor,
)

ABSOLUTE = 1e-5  # the error allowed in a slope, and in a bounded value, at the extremes
GUARD = 1e-8  # a tiny term in a denominator is needless, but harmless
BELOW_FLOAT32 = 1e-60  # float64 holds it, and float32 rounds it to 0
# exp(x) overflows from 89 and exp(2x) from 45. In float64 they do from 710 and 355.
OVERFLOWING = [(45,), (89,), (1e4,), (355, 710)]
SIZES = [*OVERFLOWING, (1e-18, 1e-10, 1e-4, 0.01), (4, 6, 8, 12), (16, 25, 60, 150)]

DIVIDES_BY_ZERO = "At 0 you divide by 0, or take the root of 0."
OVERFLOW = (
    "exp overflows to infinity, and inf / inf and inf * 0 are NaN. Can you keep every exponent "
    "from growing large, whatever the sign of x?"
)
OVERFLOW_IN_SLOPE = (
    "exp overflows to infinity along the way. Even if the value survives that, or torch.where "
    "throws it away, autograd multiplies the infinity by 0, which is NaN. Make the exponent safe "
    "before you take exp."
)
FLAT_AT_ZERO = (
    "No gradient gets through at exactly 0. There, abs, sign and relu all have slope 0, and the "
    "masks X > 0 and X < 0 both leave it out. Let one formula take care of 0."
)
STEEP_AT_ZERO = (
    "Your pieces meet at 0, and their slopes there add up to too much. clamp and the masks "
    "X >= 0 and X <= 0 each let the whole gradient through at 0. Let one formula take care of it."
)


def off_the_kink(draw: Draw) -> Tensor:
    """One entry is positive: where all is flat, an honest loop may leave no graph to follow."""
    X = draw.tensor("*", zeros=0)
    X.view(-1)[draw.integer(0, X.numel() - 1)].abs_()
    return X


def any_size(draw: Draw) -> Tensor:
    return draw.tensor("*") * draw.choose([10, 3000, 1e-10, 100, 1e-4])


def any_size_but_zero(draw: Draw) -> Tensor:
    return off_the_kink(draw) * draw.choose([10, 3000, 1e-10, 100, 1e-4])


def with_zeros(draw: Draw) -> Tensor:
    """It begins with 0 and a positive number."""
    return torch.cat([torch.tensor([0.0, 1.0]), draw.tensor("2<=n<=4")[2:]])


def extremes(middle: float) -> list[dict[str, Tensor]]:
    return [{"X": torch.tensor([*(-x for x in row[::-1]), middle, *row])} for row in SIZES]


def why_not_finite(got: Tensor, X: Tensor, overflow: str) -> str | None:
    at = X[~got.isfinite()].abs()
    if len(at) and at.max() == 0:
        return DIVIDES_BY_ZERO
    return overflow if len(at) and at.min() > 20 else None


def add_activation_checks(
    part: Part,
    oracle: Callable[..., Tensor],
    *,
    value: str,
    slope: str,
    at_zero: str,
    bounded: bool = False,
    **arguments: Any,
) -> None:
    """`value`, `slope` and `at_zero` are what the student reads. `arguments` are inputs after X.

    The errors of a `bounded` function count absolutely, and those of any other relative to x.
    Its lesson is to stay finite, so the extremes carry more of its points.
    """

    def right_slopes(X: Tensor, *rest: Any) -> Tensor:
        X = X.double().clone().requires_grad_()
        return torch.autograd.grad(oracle(X, *rest).sum(), X)[0].round(decimals=12)

    def slopes_of(student: Student, X: Tensor, *rest: Any) -> Tensor:
        got = getattr(student, part.name).gradient(X, *rest, upstream=torch.ones_like(X))["X"]
        return torch.zeros_like(X) if got is None else expect_tensor(got, X.shape, "The gradient")

    def values(student: Student, X: Tensor, **rest: Any) -> None:
        got = getattr(student, part.name)(X, *rest.values())
        scale, slack = (1, GUARD) if bounded else (X.abs() / 10, 0)
        right = oracle(X.double(), *rest.values())
        mistake = why_not_finite(expect_tensor(got, X.shape, expected=right), X, OVERFLOW)
        expect_close(got, right, scale=scale, slack=slack, mistake=mistake)

    def gradient(student: Student, X: Tensor, **rest: Any) -> None:
        expect_gradient(getattr(student, part.name), oracle, X, *rest.values(), slack=4 * GUARD)

    def extreme_values(student: Student, X: Tensor, **rest: Any) -> None:
        """It is right at 0, very near 0, and up to 10,000 either way."""
        right = oracle(X.double(), *rest.values())
        got = expect_tensor(getattr(student, part.name)(X, *rest.values()), X.shape, expected=right)
        slack = ABSOLUTE if bounded else ABSOLUTE * X.abs()
        mistake = why_not_finite(got, X, OVERFLOW)
        expect_close(got, right, scale=0, slack=slack, mistake=mistake)
        if X.dtype == torch.float64 and X.abs().max() > 1 and not bounded:
            values(student, X * BELOW_FLOAT32, **rest)

    def extreme_gradient(student: Student, X: Tensor, **rest: Any) -> None:
        """The slope is finite and right very near 0, and up to 10,000 either way."""
        got = slopes_of(student, X, *rest.values())
        right, mistake = right_slopes(X, *rest.values()), why_not_finite(got, X, OVERFLOW_IN_SLOPE)
        expect_close(got, right, "The slope", scale=0, slack=ABSOLUTE, mistake=mistake)

    def slope_at_zero(student: Student, X: Tensor, **rest: Any) -> None:
        got = slopes_of(student, X, *rest.values())
        low, high = sorted(right_slopes(torch.tensor([-1e-30, 1e-30]), *rest.values()).tolist())
        slope = float(got[0])
        mistake = why_not_finite(got, X, OVERFLOW_IN_SLOPE)
        if abs(got[1] - right_slopes(X, *rest.values())[1]) < ABSOLUTE:  # so only 0 is to blame
            mistake = FLAT_AT_ZERO if slope == 0 else STEEP_AT_ZERO if slope > high else mistake
        wanted = "{low:g}" if low == high else "anything from {low:g} to {high:g}"
        right = Message(wanted, low=low, high=high)
        said = Message("The slope at 0 is {got:g}, where {right} is right.", got=slope, right=right)
        expect(low - ABSOLUTE <= slope <= high + ABSOLUTE, said, got=got, mistake=mistake)

    @part.mistake()
    def one_number(X: Tensor, *rest: Any, **named: Any) -> float:
        """Your code handles one number, as the math module and .item() do. torch's functions
        take a whole tensor, and return one."""
        return float(oracle(X.detach(), *rest, **named))

    def add(body: Callable[..., None], kind: Any, points: float, **options: Any) -> None:
        part.check(kind, points=points, **options, **arguments)(body)

    values.__doc__, gradient.__doc__, slope_at_zero.__doc__ = value, slope, at_zero
    both_signs = [{"X": torch.tensor([-1.0, 2.0])}]
    alone = [{"X": torch.tensor([x, x])} for x in (0.0, -1e4, 1e4)]
    add(values, "value", 4 if bounded else 5, basic=True, always=both_signs, X=tensor("*"))
    add(gradient, "gradient", 1.5 if bounded else 2, always=both_signs, X=off_the_kink)
    add(extreme_values, "value", 1.5 if bounded else 1, always=alone + extremes(0.0), X=any_size)
    add(
        extreme_gradient,
        "gradient",
        1.5 if bounded else 0.5,
        always=extremes(1.0),
        X=any_size_but_zero,
    )
    add(slope_at_zero, "gradient", 0.5, cases=10, X=with_zeros)
