import torch
import torch.nn.functional as F
from grader.checks.cross_entropy import CLASSES, picked
from grader.checks.softmax import GUARD, NEAR_THE_LIMITS, extreme_logits, rounding, shifted
from torch import Tensor

from grader.kit import Part, Student, expect_close, expect_gradient, expect_tensor, tensor

HINTS = [
    "Use the lesson's second form: a log-sum-exp for each row, minus that row's true logit.",
    "Both terms need shape (n,). Pick the true logits as you picked probabilities before.",
    "Subtract from each row its own largest logit first, and use those logits in both terms.",
]

loss = Part("cross_entropy_logits", banned=["cross_entropy", "nll_loss", "log_softmax"])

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


def first_is_true(*examples: list[list[float]]) -> list[dict[str, Tensor]]:
    return [{"logits": torch.tensor(rows), "y": torch.tensor([0] * len(rows))} for rows in examples]


EXTREMES = first_is_true(
    [[-1e4, 1e4]], [[1e4, -1e4]], [[0.0, 110.0]], [[0.0, 89.0]], [[-1e4, -1e4], [1e4, 1e4]]
)
# More classes than a byte can count.
MANY_CLASSES = {"logits": torch.tensor([[0.0] * 299 + [2.0]]), "y": torch.tensor([299])}


@loss.check("value", basic=True, y=CLASSES, logits=tensor("n q"))
def values(student: Student, y: Tensor, logits: Tensor) -> None:
    """Each example's loss is the log of the sum of its row's exps, minus its true class's logit."""
    expect_close(student.cross_entropy_logits(logits, y), oracle(logits, y), slack=GUARD)


@loss.check("gradient", cases=8, y=CLASSES, logits=tensor("n q"))
def gradient(student: Student, y: Tensor, logits: Tensor) -> None:
    """Autograd gives the right gradient: softmax minus the one-hot truth."""
    expect_gradient(student.cross_entropy_logits, oracle, logits, y, slack=4 * GUARD)


@loss.check(
    "value",
    cases=8,
    always=[*EXTREMES, *first_is_true(*NEAR_THE_LIMITS), MANY_CLASSES],
    y=CLASSES,
    logits=extreme_logits,
)
def large_logits(student: Student, y: Tensor, logits: Tensor) -> None:
    """It is right for logits up to 10,000 either way, for rows far apart and for long ones."""
    right = oracle(logits, y)
    got = expect_tensor(student.cross_entropy_logits(logits, y), y.shape, expected=right)
    is_capped = ((got > 1) & (got <= right / 2)).any()
    mistake = OUT_OF_RANGE if not got.isfinite().all() else CAPPED if is_capped else None
    expect_close(got, right, slack=2 * rounding(logits)[:, 0], mistake=mistake)


@loss.check(
    "gradient",
    cases=3,
    replay=False,
    always=first_is_true([[0.0, 0.0]], [[0.0, 2.0, 2.0]]) + EXTREMES,
    y=CLASSES,
    logits=extreme_logits,
)
def hard_gradient(student: Student, y: Tensor, logits: Tensor) -> None:
    """The gradient is right at large logits and at ties too."""
    expect_gradient(student.cross_entropy_logits, oracle, logits, y, slack=4 * rounding(logits))


def textbook(logits: Tensor, y: Tensor) -> Tensor:
    return logits.exp().sum(dim=1).log() - picked(logits, y)


@loss.mistake()
def no_shift(logits: Tensor, y: Tensor) -> Tensor:
    """exp overflows, or a whole row underflows to 0. Which m in the lesson's identity is safe?"""
    return textbook(logits, y)


@loss.mistake()
def float64_instead(logits: Tensor, y: Tensor) -> Tensor:
    """float64 only moves the overflow of exp to about 710. Which shift of a row avoids it?"""
    return textbook(logits.double(), y).to(logits.dtype)


@loss.mistake(dtype=[torch.float32, torch.float64])
def log_of_softmax(logits: Tensor, y: Tensor, *, dtype: torch.dtype) -> Tensor:
    """You compute the probability and then its log. Even a safe softmax rounds a tiny probability
    to 0, whose log is -inf. Let the log cancel the exp on paper."""
    return -picked(logits.to(dtype).softmax(dim=1), y).log().to(logits.dtype)


@loss.mistake()
def batch_maximum(logits: Tensor, y: Tensor) -> Tensor:
    """You subtracted the largest value of the whole batch, not of each row. A row far below it
    underflows to log 0."""
    return textbook(logits - logits.max(), y)


@loss.mistake()
def shift_in_one_term(logits: Tensor, y: Tensor) -> Tensor:
    """You shift the logits in the sum, but neither add the shift back nor shift the true logit."""
    return shifted(logits).logsumexp(dim=1) - picked(logits, y)


@loss.mistake()
def shift_added_twice(logits: Tensor, y: Tensor) -> Tensor:
    """Your loss is too large by the row's maximum. If you shift the true logit, the sum must be
    shifted too, with nothing added back."""
    return logits.logsumexp(dim=1) - picked(shifted(logits), y)


@loss.mistake()
def maximum_without_keepdim(logits: Tensor, y: Tensor) -> Tensor:
    """The row maxima have shape (n,), so they shift the columns, not the rows. Look up keepdim."""
    return textbook(logits - logits.amax(dim=1), y)


@loss.mistake(first=[False, True])
def by_column(logits: Tensor, y: Tensor, *, first: bool) -> Tensor:
    """You add up each column, not each row. Which dim runs along a row?"""
    total = logits.logsumexp(dim=0)
    return picked(total - logits, y) if first else total - picked(logits, y)


@loss.mistake()
def whole_batch(logits: Tensor, y: Tensor) -> Tensor:
    """You add up the exps of the whole batch. Each row needs its own sum."""
    return logits.exp().sum().log() - picked(logits, y)


@loss.mistake()
def taken_as_probabilities(logits: Tensor, y: Tensor) -> Tensor:
    """You take the log of the logits, as if they were probabilities already."""
    return -picked(logits, y).log()


@loss.mistake()
def no_log_sum_exp(logits: Tensor, y: Tensor) -> Tensor:
    """You return minus the true logit alone. The log-sum-exp of the row is missing."""
    return -picked(logits, y)


@loss.mistake()
def true_logit_added(logits: Tensor, y: Tensor) -> Tensor:
    """You add the true logit. The larger it is, the smaller the loss should be."""
    return logits.logsumexp(dim=1) + picked(logits, y)


@loss.mistake()
def maximum_alone(logits: Tensor, y: Tensor) -> Tensor:
    """You use the largest logit in place of the log-sum-exp. The other classes count too."""
    return -picked(shifted(logits), y)


@loss.mistake()
def predicted_class(logits: Tensor, y: Tensor) -> Tensor:
    """You subtract the largest logit of each row, not that of the true class."""
    return shifted(logits).logsumexp(dim=1)


@loss.mistake()
def whole_columns(logits: Tensor, y: Tensor) -> Tensor:
    """logits[:, y] takes n whole columns. You want one entry of each row, so index the rows too."""
    return logits.logsumexp(dim=1) - logits[:, y]


@loss.mistake()
def guessed_classes(logits: Tensor, y: Tensor) -> Tensor:
    """one_hot guesses the number of classes from the largest label, but the last classes may not
    occur in y. logits knows how many there are."""
    return logits.logsumexp(dim=1) - (F.one_hot(y) * logits).sum(dim=1)


@loss.mistake(inside=[True, False])
def half_detached(logits: Tensor, y: Tensor, *, inside: bool) -> Tensor:
    """Autograd sees the row's maximum in one place and not in the other, so their gradients no
    longer cancel. Detach it in both, or in neither."""
    top = logits.amax(dim=1)
    return oracle(logits, y).float() + (top - top.detach()) * (1 if inside else -1)


@loss.mistake()
def label_subtracted(logits: Tensor, y: Tensor) -> Tensor:
    """You subtract the label itself. It only says which logit of the row to subtract."""
    return logits.logsumexp(dim=1) - y


@loss.mistake(shift=[0, 1])
def log_before_sum(logits: Tensor, y: Tensor, *, shift: int) -> Tensor:
    """You add up the logits themselves, as happens when a log undoes each exp. The order is exp,
    then the sum, then the log."""
    m = shift * logits.amax(dim=1)
    return m + (logits - m[:, None]).sum(dim=1) - picked(logits, y)


@loss.mistake(shift=[0, 1])
def no_log(logits: Tensor, y: Tensor, *, shift: int) -> Tensor:
    """You add up the exps, but the log of their sum is missing."""
    m = shift * logits.amax(dim=1)
    return m + (logits - m[:, None]).exp().sum(dim=1) - picked(logits, y)


@loss.mistake(row=[0, -1], shape=[(), (1,)])
def one_example(logits: Tensor, y: Tensor, *, row: int, shape: tuple[int, ...]) -> Tensor:
    """You return the loss of one example only. Is `return` inside your loop, or does each turn
    overwrite the one before?"""
    return oracle(logits, y)[row].float().reshape(shape)
