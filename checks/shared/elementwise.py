"""The checks of an activation: a function of each entry on its own, with 0 as its only kink."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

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
SIZES = [*OVERFLOWING, (1e-18, 1e-10, 1e-4, 0.01), (4, 6.25, 8, 12), (16, 25, 60, 150)]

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


class Points(NamedTuple):
    values: float = 5
    gradient: float = 2
    extreme_values: float = 1
    extreme_gradient: float = 0.5
    slope_at_zero: float = 0.5


USUAL = Points()
# Where the lesson is to stay finite, the extremes carry more.
STABILITY = Points(3.25, 1, 1.25, 2.75, 0.75)


def any_size(draw: Draw, zeros: float | None) -> Tensor:
    return draw.tensor("*", zeros=zeros) * draw.choose([10, 1, 3000, 1e-10, 100, 1e-4])


def maybe_zeros(draw: Draw) -> Tensor:
    return any_size(draw, zeros=draw.choose([None, 0.3]))


def float32_error(numbers: dict[str, float]) -> float:
    """Honest code may round a Python number to float32, even where X is float64."""
    return sum(abs(number - float(torch.tensor(number))) for number in numbers.values())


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
    points: Points = USUAL,
    listed: Sequence[dict[str, float]] = ({},),
    **arguments: Any,
) -> None:
    """`value`, `slope` and `at_zero` are what the student reads. `arguments` are inputs after X,
    and each check meets the `listed` values of them.

    The errors of a `bounded` function count absolutely, and those of any other relative to x.
    """

    def right_slopes(X: Tensor, *rest: Any) -> Tensor:
        X = X.double().clone().requires_grad_()
        return torch.autograd.grad(oracle(X, *rest).sum(), X)[0].round(decimals=12)

    def not_flat(draw: Draw, X: Tensor) -> Tensor:
        """Where all is flat, an honest loop may leave no graph to follow."""
        if right_slopes(X, *draw.inputs.values()).max() < 1e-3:
            X.view(-1)[-1] = 1
        return X

    def off_the_kink(draw: Draw) -> Tensor:
        return not_flat(draw, draw.tensor("*", zeros=0))

    def any_size_but_zero(draw: Draw) -> Tensor:
        return not_flat(draw, any_size(draw, zeros=0))

    def with_zeros(draw: Draw) -> Tensor:
        X = draw.tensor(draw.choose(["2<=n", "2<=n 2<=m"]))
        X.view(-1)[draw.integer(0, X.numel() - 2)] = 0
        return not_flat(draw, X)

    def slopes_of(student: Student, X: Tensor, *rest: Any) -> Tensor:
        got = getattr(student, part.name).gradient(X, *rest, upstream=torch.ones_like(X))["X"]
        return torch.zeros_like(X) if got is None else expect_tensor(got, X.shape, "The gradient")

    def values(student: Student, X: Tensor, **rest: Any) -> None:
        got = getattr(student, part.name)(X, *rest.values())
        scale, slack = (1, GUARD) if bounded else (X.abs() / 10, X.abs() * float32_error(rest))
        right = oracle(X.double(), *rest.values())
        mistake = why_not_finite(expect_tensor(got, X.shape, expected=right), X, OVERFLOW)
        expect_close(got, right, scale=scale, slack=slack, mistake=mistake)

    def gradient(student: Student, X: Tensor, **rest: Any) -> None:
        slack = 4 * (GUARD + float32_error(rest))
        expect_gradient(getattr(student, part.name), oracle, X, *rest.values(), slack=slack)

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
        slope = float(got[X == 0][(got[X == 0] - (low + high) / 2).abs().argmax()])  # the worst
        elsewhere = torch.where(X == 0, got, right_slopes(X, *rest.values()))
        mistake = why_not_finite(got, X, OVERFLOW_IN_SLOPE)
        if ((got - elsewhere).abs() < ABSOLUTE).all():  # so only 0 is to blame
            mistake = FLAT_AT_ZERO if slope == 0 else STEEP_AT_ZERO if slope > high else mistake
        wanted = "{low:g}" if low == high else "anything from {low:g} to {high:g}"
        right = Message(wanted, low=low, high=high)
        said = Message("The slope at 0 is {got:g}, where {right} is right.", got=slope, right=right)
        expect(low - ABSOLUTE <= slope <= high + ABSOLUTE, said, got=got, mistake=mistake)
        expect_close(got, elsewhere, "The slope", scale=0, slack=ABSOLUTE)

    @part.mistake()
    def one_number(X: Tensor, *rest: Any, **named: Any) -> float:
        """Your code handles one number, as the math module and .item() do. torch's functions
        take a whole tensor, and return one."""
        return float(oracle(X.detach(), *rest, **named))

    def add(body: Callable[..., None], kind: Any, X: Any, always: list[Any], **more: Any) -> None:
        always = [case | each for case in always for each in listed]
        share = getattr(points, body.__name__)
        part.check(kind, points=share, always=always, **more, **arguments, X=X)(body)

    values.__doc__, gradient.__doc__, slope_at_zero.__doc__ = value, slope, at_zero
    both_signs = [{"X": torch.tensor([-1.0, 2.0])}]
    # Where all is flat, an honest loop may leave no graph to follow.
    zeros = [{"X": torch.tensor([0.0, x])} for x in ([1.0, 0.0] if bounded else [1.0])]
    alone = [{"X": torch.tensor([x, x])} for x in (0.0, -1e4, 1e4)]
    add(values, "value", tensor("*", zeros=0), both_signs, basic=True)
    add(gradient, "gradient", off_the_kink, both_signs, cases=70)
    add(extreme_values, "value", maybe_zeros, alone + extremes(0.0), cases=70)
    add(extreme_gradient, "gradient", any_size_but_zero, extremes(1.0), cases=40)
    add(slope_at_zero, "gradient", with_zeros, zeros, cases=20)
