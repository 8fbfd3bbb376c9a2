from collections.abc import Callable

import torch
from torch import Tensor

from grader.kit import (
    Draw,
    Part,
    Student,
    expect,
    expect_close,
    expect_gradient,
    expect_tensor,
    tensor,
)

from .shared.datasets import clusters, three_classes

HINTS = [
    "Work with whole rows: exponentiate, add up each row, and divide the row by its sum.",
    "The sums need shape (n, 1) to divide an (n, q) tensor row by row. Look up keepdim.",
    "Before exp, subtract from each row its own largest logit. Then no exponent is above 0.",
]

softmax = Part("softmax", banned=["softmax", "log_softmax", "softmin"])

GUARD = 1e-8  # a tiny term in the denominator is needless, but harmless
OUT_OF_RANGE = "exp overflows, or a whole row underflows to 0. Which shift of each row is safe?"
# Each exp fits in float32, but the first sum does not, and the second has few digits left.
NEAR_THE_LIMITS = ([[88.0, 88.0, 88.0]], [[-98.0, -99.0]])


def oracle(X: Tensor) -> Tensor:
    return torch.softmax(X.double(), dim=1)


def extreme_logits(draw: Draw) -> Tensor:
    """Rows far from 0 and from each other: some close together within, some spread wide."""
    n, q = draw.shape("n q")
    centres = torch.tensor(draw.rng.choice([-9000.0, -800, -120, 0, 100, 800, 9000], (n, 1)))
    spread = draw.choose([1, 300, 1, 30])
    return (centres.float() + spread * draw.uniform((n, q))).round(decimals=2)


def rounding(X: Tensor) -> Tensor:
    """Large logits are coarsely rounded, and an honest sum of them inherits that."""
    return 2 * torch.finfo(X.dtype).eps * X.abs().amax(dim=1, keepdim=True) + GUARD


@softmax.check("value", basic=True, X=tensor("n q"))
def values(student: Student, X: Tensor) -> None:
    """Each entry is exp of its logit, divided by the sum of those in its row."""
    expect_close(student.softmax(X), oracle(X), slack=GUARD)


@softmax.check("probability", cases=3, replay=False, X=tensor("n q", -20, 20, zeros=0.2))
def rows_sum_to_one(student: Student, X: Tensor) -> None:
    """Each row is a probability distribution: finite, not negative, and adding up to 1."""
    P = expect_tensor(student.softmax(X), X.shape)
    expect(P.isfinite().all() and (P >= 0).all(), "That is not a probability.", got=P)
    expect_close(P.sum(dim=1), torch.ones(len(X)), "The sum of a row")


@softmax.check("probability", cases=3, replay=False, X=tensor("n q"))
def order_kept(student: Student, X: Tensor) -> None:
    """Within a row, a larger logit has a larger probability."""
    P = expect_tensor(student.softmax(X), X.shape)
    larger = X[:, :, None] > X[:, None, :]
    expect((P[:, :, None] > P[:, None, :])[larger].all(), "The order has changed.", got=P)


@softmax.check("probability", cases=3, replay=False, X=tensor("n q"), shift=tensor("n 1", -30, 30))
def shift_invariant(student: Student, X: Tensor, shift: Tensor) -> None:
    """Adding one number to a whole row leaves its probabilities as they were."""
    expect_close(student.softmax(X + shift), oracle(X))


@softmax.check("gradient", cases=8, X=tensor("n q"))
def gradient(student: Student, X: Tensor) -> None:
    """Autograd gives the right gradient through your softmax."""
    expect_gradient(student.softmax, oracle, X, slack=4 * GUARD)


@softmax.check(
    "probability",
    X=extreme_logits,
    always=[
        {"X": torch.tensor(rows)}
        for rows in ([[89.0]], [[-104.0]], [[1e4]], [[-1e4]], [[1e4, -1e4]], [[-1e4], [1e4]])
        + NEAR_THE_LIMITS
    ],
)
def large_logits(student: Student, X: Tensor) -> None:
    """It is right for logits up to 10,000 either way, also when rows differ widely."""
    P = expect_tensor(student.softmax(X), X.shape)
    mistake = None if P.isfinite().all() and P.any(dim=1).all() else OUT_OF_RANGE
    expect_close(P, oracle(X), slack=rounding(X), mistake=mistake)


@softmax.check(
    "gradient",
    cases=4,
    replay=False,
    X=extreme_logits,
    always=[{"X": torch.tensor(rows)} for rows in ([[0.0, 0.0]], [[1e4, -1e4]])],
)
def hard_gradient(student: Student, X: Tensor) -> None:
    """The gradient is right at large logits and at ties too."""
    expect_gradient(student.softmax, oracle, X, slack=4 * rounding(X))


def train(softmax: Callable[[Tensor], Tensor], X: Tensor, y: Tensor) -> Tensor:
    W = torch.zeros(2, 3, requires_grad=True)
    for _ in range(8):
        loss = -softmax(X @ W)[range(6), y].log().mean()
        W.data -= torch.autograd.grad(loss, W)[0]
    return loss


@softmax.check("convergence", cases=1, y=three_classes, X=clusters)
def learns(student: Student, y: Tensor, X: Tensor) -> None:
    """A linear model that is trained through your softmax learns three classes."""
    loss = student.run(train, X, y)
    expect(0 <= loss < 0.15, "The loss does not fall from 1.1 to below 0.15.", got=loss)


def normalised(exps: Tensor) -> Tensor:
    return exps / exps.sum(dim=1, keepdim=True)


def shifted(X: Tensor) -> Tensor:
    return X - X.amax(dim=1, keepdim=True)


@softmax.mistake()
def no_shift(X: Tensor) -> Tensor:
    """exp overflows. Shifting a row leaves its softmax unchanged: which shift is safe?"""
    return normalised(X.exp())


@softmax.mistake()
def float64_instead(X: Tensor) -> Tensor:
    """float64 only moves the overflow of exp to about 710. Which shift of a row avoids it?"""
    return normalised(X.double().exp()).to(X.dtype)


@softmax.mistake()
def batch_maximum(X: Tensor) -> Tensor:
    """You subtracted the largest value of the whole batch, not of each row. A row far below it
    underflows to 0 / 0."""
    return normalised((X - X.max()).exp())


@softmax.mistake(by=[torch.mean, torch.amin, lambda X, **_: X[:, :1]])
def unsafe_shift(X: Tensor, *, by: Callable[..., Tensor]) -> Tensor:
    """Your shift leaves large positive exponents in a widely spread row. Which leaves none?"""
    return normalised((X - by(X, dim=1, keepdim=True)).exp())


@softmax.mistake()
def largest_magnitude(X: Tensor) -> Tensor:
    """You subtracted the largest absolute value, which pushes a negative row further from 0."""
    return normalised((X - X.abs().amax(dim=1, keepdim=True)).exp())


@softmax.mistake(limit=[10, 20, 30, 50, 60, 80, 85, 87, 88])
def clamped(X: Tensor, *, limit: float) -> Tensor:
    """You clamp the logits, which erases the differences between large ones. A shift keeps them."""
    return normalised(X.clamp(-limit, limit).exp())


@softmax.mistake(prepare=[shifted, torch.clone, lambda X: X - X.max()])
def sum_without_keepdim(X: Tensor, *, prepare: Callable[[Tensor], Tensor]) -> Tensor:
    """The row sums have shape (n,), so they divide the columns, not the rows. Look up keepdim."""
    return prepare(X).exp() / prepare(X).exp().sum(dim=1)


@softmax.mistake()
def maximum_without_keepdim(X: Tensor) -> Tensor:
    """The row maxima have shape (n,), so they shift the columns, not the rows. Look up keepdim."""
    return normalised((X - X.amax(dim=1)).exp())


@softmax.mistake()
def column_maximum(X: Tensor) -> Tensor:
    """You subtracted the largest value of each column, not of each row."""
    return normalised((X - X.amax(dim=0)).exp())


@softmax.mistake(prepare=[shifted, torch.clone])
def by_column(X: Tensor, *, prepare: Callable[[Tensor], Tensor]) -> Tensor:
    """Your columns add up to 1, not your rows. Which dim runs along a row?"""
    return prepare(X).softmax(dim=0)


@softmax.mistake(prepare=[shifted, torch.clone])
def whole_batch(X: Tensor, *, prepare: Callable[[Tensor], Tensor]) -> Tensor:
    """You divide by the sum of the whole batch. Each row needs its own."""
    return prepare(X).exp() / prepare(X).exp().sum()


@softmax.mistake(prepare=[shifted, torch.clone])
def not_divided(X: Tensor, *, prepare: Callable[[Tensor], Tensor]) -> Tensor:
    """You return the exponentials without dividing them by their sum."""
    return prepare(X).exp()


@softmax.mistake()
def no_exp(X: Tensor) -> Tensor:
    """You divide the logits themselves by their sum. The exp is missing."""
    return normalised(X)


@softmax.mistake()
def half_shifted(X: Tensor) -> Tensor:
    """You shift the numerator but not the denominator. Both need the same shift."""
    return shifted(X).exp() / X.exp().sum(dim=1, keepdim=True)


@softmax.mistake()
def negated(X: Tensor) -> Tensor:
    """The exponent has the wrong sign, so the smallest logit gets the largest probability."""
    return (-X).softmax(dim=1)


@softmax.mistake()
def logarithms(X: Tensor) -> Tensor:
    """You return the logarithms of the probabilities."""
    return X.log_softmax(dim=1)


@softmax.mistake(guard=[1e-7, 1e-6, 1e-5, 1e-4, 1e-3])
def guarded(X: Tensor, *, guard: float) -> Tensor:
    """A guard in the denominator makes each row add up to less than 1. After a safe shift the sum
    is at least 1, and needs no guard."""
    return shifted(X).exp() / (shifted(X).exp().sum(dim=1, keepdim=True) + guard)


@softmax.mistake()
def constant_denominator(X: Tensor) -> Tensor:
    """Autograd sees your denominator as a constant: .item(), .detach() or .data has cut it off."""
    return shifted(X).exp() / shifted(X).exp().sum(dim=1, keepdim=True).detach()


@softmax.mistake()
def divided_by_maximum(X: Tensor) -> Tensor:
    """You divide the logits by their maximum. That changes softmax, and subtracting does not."""
    return (X / X.amax(dim=1, keepdim=True)).softmax(dim=1)


@softmax.mistake(base=[2, 2.7, 2.71, 2.72, 2.718, 10])
def other_base(X: Tensor, *, base: float) -> Tensor:
    """The base of your powers is not exactly e. torch.exp has all its digits."""
    return normalised(base ** shifted(X))


@softmax.mistake(least=[-5, -10, -12, -15])
def floored(X: Tensor, *, least: float) -> Tensor:
    """You clamp the shifted logits, so no probability gets really small. After the shift, an exp
    that rounds to 0 does no harm."""
    return normalised(shifted(X).clamp(min=least).exp())
