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
    showing,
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
FAR_OUT = (
    [[0.0, 89.0]],
    [[-104.0, -105.0]],
    [[1e4, -1e4]],
    [[-1000.0, 5.0]],
    [[1.0, 2.0], [1000.0, 1002.0]],
)


def oracle(X: Tensor) -> Tensor:
    return torch.softmax(X.double(), dim=1)


def extreme_logits(draw: Draw) -> Tensor:
    """Rows far from 0 and from each other: some close together within, some spread wide."""
    centres = draw.tensor("n 1", -9, 9) * draw.choose([100, 1000, 10])
    return centres + draw.tensor("n q") * draw.choose([1, 30, 300])


def rounding(X: Tensor) -> Tensor:
    """Large logits are coarsely rounded, and an honest sum of them inherits that."""
    return 2 * torch.finfo(X.dtype).eps * X.abs().amax(dim=1, keepdim=True) + GUARD


@softmax.check("value", basic=True, points=3.5, X=tensor("n q"))
def values(student: Student, X: Tensor) -> None:
    """Each entry is exp of its logit, divided by the sum of those in its row."""
    expect_close(student.softmax(X), oracle(X), slack=GUARD)


@softmax.check("probability", points=0.75, X=tensor("n q", -20, 20))
def rows_sum_to_one(student: Student, X: Tensor) -> None:
    """Each row is a probability distribution, in which a larger logit has a larger share."""
    P = expect_tensor(student.softmax(X), X.shape)
    expect(P.isfinite().all() and (P >= 0).all(), "That is not a probability.", got=P)
    with showing("result.sum(dim=1)"):
        expect_close(P.sum(dim=1), torch.ones(len(X)), "The sum of a row")
    is_larger = X[:, :, None] > X[:, None, :] + 0.01
    expect((P[:, :, None] > P[:, None, :])[is_larger].all(), "The order has changed.", got=P)


@softmax.check("gradient", points=1, X=tensor("n q"))
def gradient(student: Student, X: Tensor) -> None:
    """Autograd gives the right gradient through your softmax."""
    expect_gradient(student.softmax, oracle, X, slack=4 * GUARD)


@softmax.check(
    "probability",
    points=2.5,
    X=extreme_logits,
    always=[{"X": torch.tensor(rows)} for rows in FAR_OUT + NEAR_THE_LIMITS],
)
def large_logits(student: Student, X: Tensor) -> None:
    """It is right for logits up to 10,000 either way, also when rows differ widely."""
    P = expect_tensor(student.softmax(X), X.shape)
    mistake = None if P.isfinite().all() and P.any(dim=1).all() else OUT_OF_RANGE
    expect_close(P, oracle(X), slack=rounding(X), mistake=mistake)


@softmax.check(
    "gradient",
    points=0.75,
    X=extreme_logits,
    always=[{"X": torch.tensor(rows)} for rows in ([[0.0, 0.0]], [[1e4, -1e4]])],
)
def hard_gradient(student: Student, X: Tensor) -> None:
    """The gradient is right at large logits and at ties too."""
    expect_gradient(student.softmax, oracle, X, slack=4 * rounding(X))


def train(softmax: Callable[[Tensor], Tensor], X: Tensor, y: Tensor) -> Tensor:
    W = X.new_zeros(2, 3, requires_grad=True)
    for _ in range(3):
        loss = torch.nn.functional.nll_loss(softmax(X @ W).log(), y)
        W = W - torch.autograd.grad(loss, W)[0]
    return loss


@softmax.check("convergence", points=0.5, y=three_classes, X=clusters)
def learns(student: Student, y: Tensor, X: Tensor) -> None:
    """A linear model that is trained through your softmax learns three classes."""
    loss = student.run(train, X, y)
    expect(0 <= loss < 0.3, "The loss does not fall from 1.1 to below 0.3.", got=loss)


SHIFT = "X - X.amax(dim=1, keepdim=True)"
MAXIMUM = "X.amax(dim=1, keepdim=True)"
SUM = "exps.sum(dim=1, keepdim=True)"

softmax.mistake(
    "exp overflows. The book's version does not shift, and this one has to. Shifting a row leaves "
    "its softmax unchanged: which shift is safe?",
    edit={SHIFT: "X"},
)
softmax.mistake(
    "float64 only moves the overflow of exp to about 710. Which shift of a row avoids it?",
    edit={SHIFT: "X.double()", f"exps / {SUM}": f"(exps / {SUM}).to(X.dtype)"},
)
softmax.mistake(
    "You subtracted the largest value of the whole batch, not of each row. A row far below it "
    "underflows to 0 / 0.",
    edit={MAXIMUM: "X.max()"},
)
softmax.mistake(
    "Your shift leaves large positive exponents in a widely spread row. Which leaves none?",
    edit={MAXIMUM: ["X.mean(dim=1, keepdim=True)", "X.amin(dim=1, keepdim=True)", "X[:, :1]"]},
)
softmax.mistake(
    "You subtracted the largest absolute value, which pushes a negative row further from 0.",
    edit={"X.amax": "X.abs().amax"},
)
softmax.mistake(
    "You clamp the logits, which erases the differences between large ones. A shift keeps them.",
    edit={SHIFT: [f"X.clamp(-{limit}, {limit})" for limit in (10, 20, 30, 50, 60, 80, 85, 88)]},
)
softmax.mistake(
    "The row sums have shape (n,), so they divide the columns, not the rows. Look up keepdim.",
    edit={SUM: "exps.sum(dim=1)"},
)
softmax.mistake(
    "The row maxima have shape (n,), so they shift the columns, not the rows. Look up keepdim.",
    edit={MAXIMUM: "X.amax(dim=1)"},
)
softmax.mistake(
    "You subtracted the largest value of each column, not of each row.",
    edit={"amax(dim=1": "amax(dim=0"},
)
softmax.mistake(
    "Your columns add up to 1, not your rows. Which dim runs along a row?",
    edit={"sum(dim=1": "sum(dim=0", "amax(dim=1": ["amax(dim=1", "amax(dim=0"]},
)
softmax.mistake(
    "You divide by the sum of the whole batch. Each row needs its own.",
    edit={SUM: "exps.sum()", SHIFT: [SHIFT, "X"]},
)
softmax.mistake(
    "You return the exponentials without dividing them by their sum.", edit={f" / {SUM}": ""}
)
softmax.mistake(
    "You divide the logits themselves by their sum. The exp is missing.",
    edit={f"torch.exp({SHIFT})": ["X", SHIFT]},
)
softmax.mistake(
    "You shift the numerator but not the denominator. Both need the same shift.",
    edit={"exps.sum": "X.exp().sum"},
)
softmax.mistake(
    "The exponent has the wrong sign, so the smallest logit gets the largest probability.",
    edit={SHIFT: f"{MAXIMUM} - X"},
)
softmax.mistake(
    "You return the logarithms of the probabilities.",
    edit={f"exps / {SUM}": f"(exps / {SUM}).log()"},
)
softmax.mistake(
    "A guard in the denominator makes each row add up to less than 1. After a safe shift the sum "
    "is at least 1, and needs no guard.",
    edit={SUM: [f"({SUM} + 1e-{digits})" for digits in (2, 3, 4)]},
)
softmax.mistake(
    "Autograd sees your denominator as a constant: .item(), .detach() or .data has cut it off.",
    edit={SUM: f"{SUM}.detach()"},
)
softmax.mistake(
    "You divide the logits by their maximum. That changes softmax, and subtracting does not.",
    edit={"X - X": "X / X"},
)
softmax.mistake(
    "The base of your powers is not exactly e. torch.exp has all its digits.",
    edit={"torch.exp": [f"{base} ** " for base in (2, 2.7, 2.71, 2.72, 2.718, 10)]},
)
softmax.mistake(
    "You clamp the shifted logits, so no probability gets really small. After the shift, an exp "
    "that rounds to 0 does no harm.",
    edit={SHIFT: [f"({SHIFT}).clamp(min={least})" for least in (-5, -10, -12, -15)]},
)
