from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from grader.kit import (
    Draw,
    Part,
    Student,
    expect,
    expect_close,
    expect_gradient,
    expect_tensor,
    labels,
    one_of,
    tensor,
)

from .shared.datasets import clusters, three_classes

HINTS = [
    "Use the lesson's second form: a log-sum-exp for each row, minus that row's true logit.",
    "Both terms need shape (n,). Pick the true logits as you picked probabilities before.",
    "Subtract from each row its own largest logit first, and use those logits in both terms.",
]

loss = Part("cross_entropy_logits", banned=["cross_entropy", "nll_loss", "log_softmax"])

GUARD = 1e-8  # a tiny term inside the log is needless, but harmless
OUT_OF_RANGE = (
    "exp overflows, or something underflows to 0 before you take its log. Shift each row so that "
    "its sum is at least 1, and take the log of that sum alone."
)
CAPPED = (
    "Your loss stops growing when the model is very wrong: a guard or a clamp caps it. "
    "The lesson's second form needs neither."
)


def oracle(logits: Tensor, y: Tensor) -> Tensor:
    return F.cross_entropy(logits.double(), y, reduction="none")


def distant_rows(draw: Draw) -> Tensor:
    """Rows far from 0 and from each other: some close together within, some spread wide."""
    centres = draw.tensor("n 1", -9, 9) * draw.choose([100, 1000, 10])
    return centres + draw.tensor("n q") * draw.choose([1, 30, 300, 10])


def rounding(logits: Tensor) -> Tensor:
    """Large logits are coarsely rounded, and an honest sum of them inherits that."""
    return 4 * torch.finfo(logits.dtype).eps * logits.abs().amax(dim=1) + 2 * GUARD


def first_is_true(*examples: list[list[float]]) -> list[dict[str, Tensor]]:
    return [{"logits": torch.tensor(rows), "y": torch.tensor([0] * len(rows))} for rows in examples]


CLASSES = labels("n", below="2<=q")
LARGE = one_of(distant_rows, distant_rows, distant_rows, tensor("n q", -1e4, 1e4))
FAR_OUT = first_is_true(
    [[-1e4, 1e4]], [[1e4, -1e4]], [[0.0, 110.0]], [[0.0, 89.0]], [[-1e4, -1e4], [1e4, 1e4]]
)
# Each exp fits in float32, but the first sum does not, and the second has few digits left.
NEAR_THE_LIMITS = first_is_true([[88.0, 88.0, 88.0]], [[-98.0, -99.0]])
LOOK_ALIKE = first_is_true([[0.25, 0.75], [0.5, 0.5]])  # logits that could be probabilities
TIES = first_is_true([[0.0, 0.0]], [[0.0, 2.0, 2.0]])


@loss.check("value", basic=True, points=2.25, always=LOOK_ALIKE, y=CLASSES, logits=tensor("n q"))
def values(student: Student, y: Tensor, logits: Tensor) -> None:
    """Each example's loss is the log of the sum of its row's exps, minus its true class's logit."""
    expect_close(student.cross_entropy_logits(logits, y), oracle(logits, y), slack=GUARD)


@loss.check("gradient", points=0.75, always=TIES, y=CLASSES, logits=tensor("n q"))
def gradient(student: Student, y: Tensor, logits: Tensor) -> None:
    """Autograd gives the right gradient, at ties too: softmax minus the one-hot truth."""
    expect_gradient(student.cross_entropy_logits, oracle, logits, y, slack=4 * GUARD)


@loss.check("value", points=3.5, always=FAR_OUT + NEAR_THE_LIMITS, y=CLASSES, logits=LARGE)
def large_logits(student: Student, y: Tensor, logits: Tensor) -> None:
    """It is right for logits up to 10,000 either way, however large the loss is."""
    right = oracle(logits, y)
    got = expect_tensor(student.cross_entropy_logits(logits, y), y.shape, expected=right)
    is_capped = ((got > 1) & (got <= right / 2)).any()
    mistake = OUT_OF_RANGE if not got.isfinite().all() else CAPPED if is_capped else None
    expect_close(got, right, slack=rounding(logits), mistake=mistake)


@loss.check("gradient", points=1.75, always=FAR_OUT, y=CLASSES, logits=LARGE)
def hard_gradient(student: Student, y: Tensor, logits: Tensor) -> None:
    """The gradient is right at large logits too."""
    slack = 2 * rounding(logits)[:, None]
    expect_gradient(student.cross_entropy_logits, oracle, logits, y, slack=slack)


@loss.check(
    "value", points=0.25, always=[{"y": torch.tensor([299]), "logits": torch.eye(300)[-1:]}]
)
def many_classes(student: Student, y: Tensor, logits: Tensor) -> None:
    """It is right for hundreds of classes."""
    values(student, y, logits)


def train(cross_entropy_logits: Callable[[Tensor, Tensor], Tensor], X: Tensor, y: Tensor) -> Tensor:
    W = X.new_zeros(2, 3, requires_grad=True)
    for _ in range(3):
        loss = cross_entropy_logits(X @ W, y).mean()
        W = W - torch.autograd.grad(loss, W)[0]
    return loss


@loss.check("convergence", points=0.5, y=three_classes, X=clusters)
def learns(student: Student, y: Tensor, X: Tensor) -> None:
    """A linear model that is trained on your loss learns three classes."""
    last = student.run(train, X, y)
    expect(0 < last < 0.3, "The loss does not fall from 1.1 to between 0 and 0.3.", got=last)


MAXIMUM = "logits.amax(dim=1, keepdim=True)"
SHIFT = f" - {MAXIMUM}"
ROWS = "torch.arange(len(y))"
PICK = f"shifted[{ROWS}, y]"
LOSS = f"log_sum_exp - {PICK}"

loss.mistake(
    "exp overflows, or a whole row underflows to 0. Which m in the lesson's identity is safe?",
    edit={SHIFT: ""},
)
loss.mistake(
    "float64 only moves the overflow of exp to about 710. Which shift of a row avoids it?",
    edit={SHIFT: ".double()", LOSS: f"({LOSS}).to(logits.dtype)"},
)
loss.mistake(
    "You compute the probability, or 1 over it, and then its log. Even a safe softmax rounds a "
    "tiny probability to 0. Let the log cancel the exp on paper, and shift by the largest logit.",
    edit={
        LOSS: [
            f"-logits.softmax(dim=1)[{ROWS}, y].log()",
            f"-logits.double().softmax(dim=1)[{ROWS}, y].log().to(logits.dtype)",
            "(logits - logits.gather(1, y[:, None])).exp().sum(dim=1).log()",
        ]
    },
)
loss.mistake(
    "You subtracted the largest value of the whole batch, not of each row. A row far below it "
    "underflows to log 0.",
    edit={MAXIMUM: "logits.max()"},
)
loss.mistake(CAPPED, edit={SHIFT: [f".clamp(-{k}, {k})" for k in (20, 30, 50, 80, 88)]})
loss.mistake(
    CAPPED,
    edit={LOSS: [f"-(logits.softmax(dim=1)[{ROWS}, y] + 1e-{k}).log()" for k in (8, 9, 10, 12)]},
)
loss.mistake(
    "You shift the logits in the sum, but neither add the shift back nor shift the true logit.",
    edit={"shifted[": "logits["},
)
loss.mistake(
    "Your loss is too large by the row's maximum. If you shift the true logit, the sum must be "
    "shifted too, with nothing added back.",
    edit={"shifted.exp": "logits.exp"},
)
loss.mistake(
    "The row maxima have shape (n,), so they shift the columns, not the rows. Look up keepdim.",
    edit={", keepdim=True": ""},
)
loss.mistake(
    "You add up each column, not each row. Which dim runs along a row?",
    edit=[
        {SHIFT: "", "sum(dim=1)": "sum(dim=0)"},
        {LOSS: f"(logits.logsumexp(dim=0) - logits)[{ROWS}, y]"},
    ],
)
loss.mistake(
    "You add up the exps of the whole batch. Each row needs its own sum.",
    edit={"sum(dim=1)": "sum()", SHIFT: [SHIFT, ""]},
)
loss.mistake(
    "You take the log of the logits, as if they were probabilities already.",
    edit={LOSS: f"-logits[{ROWS}, y].log()"},
)
loss.mistake(
    "You return minus the true logit alone. The log-sum-exp of the row is missing.",
    edit={"log_sum_exp - shifted": "-logits"},
)
loss.mistake(
    "You add the true logit. The larger it is, the smaller the loss should be.",
    edit={"- shifted[": "+ shifted[", SHIFT: [SHIFT, ""]},
)
loss.mistake(
    "You use the largest logit in place of the log-sum-exp. The other classes count too.",
    edit={"log_sum_exp - ": "-"},
)
loss.mistake(
    "You subtract the largest logit of each row, not that of the true class.",
    edit={PICK: "shifted.amax(dim=1)"},
)
loss.mistake(
    "logits[:, y] takes n whole columns. You want one entry of each row, so index the rows too.",
    edit={ROWS: ":", SHIFT: [SHIFT, ""]},
)
loss.mistake(
    "one_hot guesses the number of classes from the largest label, but the last classes may not "
    "occur in y. logits knows how many there are.",
    edit={PICK: "(torch.nn.functional.one_hot(y) * shifted).sum(dim=1)", SHIFT: [SHIFT, ""]},
)
loss.mistake(
    "Autograd sees the row's maximum in one place and not in the other, so their gradients no "
    "longer cancel. Detach it in both, or in neither.",
    edit=[{f"shifted{use}": f"(logits - {MAXIMUM}.detach()){use}"} for use in ("[", ".exp")],
)
loss.mistake(
    "You subtract the label itself. It only says which logit of the row to subtract.",
    edit={PICK: "(y - logits.amax(dim=1))"},
)
loss.mistake(
    "You add up the logits themselves, as happens when a log undoes each exp. The order is exp, "
    "then the sum, then the log.",
    edit={".exp().sum(dim=1).log()": ".sum(dim=1)", SHIFT: [SHIFT, ""]},
)
loss.mistake(
    "You add up the exps, but the log of their sum is missing.",
    edit={".log()": "", SHIFT: [SHIFT, ""]},
)
loss.mistake(
    "You return one number for the whole batch, its mean or its sum, as torch's own loss does. "
    "Here each example's own loss is wanted, so that the caller can choose.",
    edit={"return ": "return (", ", y]": [", y]).mean()", ", y]).sum()"]},
)
loss.mistake(
    "You return the loss of one example only. Is `return` inside your loop, or does each turn "
    "overwrite the one before?",
    edit={"return ": "return (", ", y]": [f", y])[{rows}]" for rows in ("0", "-1", ":1", "-1:")]},
)
