"""The checks of an activation: a function of each entry on its own, with 0 as its only kink."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from grader.kit.expect import expect, expect_close, expect_gradient, expect_tensor
from grader.kit.inputs import Draw, tensor
from grader.kit.part import Part
from grader.kit.student import Function, Student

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


def ordinary(draw: Draw) -> Tensor:
    """One entry is positive: where all is flat, an honest loop may leave no graph to follow."""
    X = draw.uniform("*")
    X.view(-1)[-1].abs_()
    return X


def any_size(draw: Draw) -> Tensor:
    return tensor("*", zeros=0.1)(draw) * draw.choose([3000, 1e-10, 10, 1e-4])


def extremes(middle: float) -> list[dict[str, Tensor]]:
    return [{"X": torch.tensor([*(-x for x in row[::-1]), middle, *row])} for row in SIZES]


def slopes_of(function: Function, X: Tensor, *arguments: Any) -> Tensor:
    slopes = function.gradient(X, *arguments, upstream=torch.ones_like(X))["X"]
    return torch.zeros_like(X) if slopes is None else expect_tensor(slopes, X.shape, "The gradient")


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
    """

    def right_slopes(X: Tensor, *rest: Any) -> Tensor:
        X = X.double().clone().requires_grad_()
        return torch.autograd.grad(oracle(X, *rest).sum(), X)[0].round(decimals=12)

    def values(student: Student, X: Tensor, **rest: Any) -> None:
        got = getattr(student, part.name)(X, *rest.values())
        scale, slack = (1, GUARD) if bounded else (X.abs() / 10, 0)
        expect_close(got, oracle(X.double(), *rest.values()), scale=scale, slack=slack)

    def gradient(student: Student, X: Tensor, **rest: Any) -> None:
        expect_gradient(getattr(student, part.name), oracle, X, *rest.values(), slack=4 * GUARD)

    def extreme_values(student: Student, X: Tensor, **rest: Any) -> None:
        """It is right at 0, very near 0, and up to 10,000 either way."""
        right = oracle(X.double(), *rest.values())
        got = expect_tensor(getattr(student, part.name)(X, *rest.values()), X.shape, expected=right)
        slack = ABSOLUTE if bounded else ABSOLUTE * X.abs()
        mistake = why_not_finite(got, X, OVERFLOW)
        expect_close(got.double(), right, scale=0, slack=slack, mistake=mistake)
        if X.dtype == torch.float64 and X.abs().max() > 1 and not bounded:
            values(student, X * BELOW_FLOAT32, **rest)

    def extreme_gradient(student: Student, X: Tensor, **rest: Any) -> None:
        """The slope is finite and right very near 0, and up to 10,000 either way."""
        extreme_values(student, X, **rest)
        got = slopes_of(getattr(student, part.name), X, *rest.values())
        right, mistake = right_slopes(X, *rest.values()), why_not_finite(got, X, OVERFLOW_IN_SLOPE)
        expect_close(got.double(), right, "The slope", slack=ABSOLUTE, mistake=mistake)

    def slope_at_zero(student: Student, X: Tensor, **rest: Any) -> None:
        extreme_values(student, X, **rest)
        got = slopes_of(getattr(student, part.name), X, *rest.values())
        low, high = right_slopes(torch.tensor([-1e-30, 1e-30]), *rest.values()).tolist()
        slope = float(got[0])
        mistake = why_not_finite(got, X, OVERFLOW_IN_SLOPE)
        if abs(got[1] - right_slopes(X, *rest.values())[1]) < ABSOLUTE:  # so only 0 is to blame
            mistake = FLAT_AT_ZERO if slope == 0 else STEEP_AT_ZERO if slope > high else mistake
        right = f"{low:g}" if low == high else f"anything from {low:g} to {high:g}"
        message = f"The slope at 0 is {slope:g}, where {right} is right."
        expect(low - ABSOLUTE <= slope <= high + ABSOLUTE, message, got=got, mistake=mistake)

    @part.mistake()
    def one_number(X: Tensor, *rest: Any, **named: Any) -> float:
        """Your code handles one number, as the math module and .item() do. torch's functions
        take a whole tensor, and return one."""
        return float(oracle(X.detach(), *rest, **named))

    values.__doc__, gradient.__doc__, slope_at_zero.__doc__ = value, slope, at_zero
    both_signs, zero = [{"X": torch.tensor([-1.0, 2.0])}], [{"X": torch.tensor([0.0, 1.0])}]
    alone = [{"X": torch.tensor([x])} for x in (0.0, -1e4, 1e4)]
    part.check("value", basic=True, always=both_signs, X=tensor("*"), **arguments)(values)
    part.check("gradient", cases=6, always=both_signs, X=ordinary, **arguments)(gradient)
    part.check("value", cases=4, always=alone + extremes(0.0), X=any_size, **arguments)(
        extreme_values
    )
    part.check("gradient", cases=0, always=extremes(1.0), **arguments)(extreme_gradient)
    part.check("gradient", cases=0, always=zero, **arguments)(slope_at_zero)
