from collections.abc import Callable

import numpy as np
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
)

from .shared.datasets import clusters, three_classes

HINTS = [
    "From each row of y_hat you need one number: the probability of that example's true class.",
    "y_hat[rows, columns] picks one entry for each pair of indices. The rows are 0 to n - 1.",
    "Pick first, and take the log afterwards. Then you never take the log of 0.",
]

cross_entropy = Part("cross_entropy", banned=["cross_entropy", "nll_loss"])

GUARD = 1.01e-8
LOG_OF_ZERO = (
    "You take the log of every probability, zeros too. log 0 is -inf, and 0 times that is NaN, "
    "in the value or in the gradient. What if you picked first?"
)


def picked(y_hat: Tensor, y: Tensor) -> Tensor:
    return y_hat.gather(1, y[:, None])[:, 0]


def oracle(y_hat: Tensor, y: Tensor) -> Tensor:
    return -picked(y_hat.double(), y).log()


def probabilities(draw: Draw, extra_classes: int = 0) -> Tensor:
    """Whole percentages, none of them 0."""
    n, q = draw.size("n"), draw.size("q") + extra_classes
    shares = draw.rng.dirichlet(np.ones(q), n)
    return torch.tensor((1 + draw.rng.multinomial(100 - q, shares)) / 100, dtype=torch.float32)


def uncertain(draw: Draw) -> Tensor:
    """No probability is 1, where a clamped guard has a kink."""
    return probabilities(draw, extra_classes=1)


def with_zeros(draw: Draw) -> Tensor:
    """The true class and the last one share all the probability."""
    y = draw.inputs["y"]
    share = draw.choose([0.5, 0.001, 0.9])
    y_hat = F.one_hot(y, draw.size("q") + 2) * share
    y_hat[:, -1] = 1 - share
    return y_hat


CLASSES = labels("n", below="q")
UNLIKELY = {"y": torch.tensor([1]), "y_hat": torch.tensor([[0.999, 0.001]])}
# More classes than a byte can count.
MANY_CLASSES = {"y": torch.tensor([299]), "y_hat": torch.tensor([[0.999 / 299] * 299 + [0.001]])}


@cross_entropy.check("value", basic=True, y=CLASSES, y_hat=probabilities)
def values(student: Student, y: Tensor, y_hat: Tensor) -> None:
    """Each example's loss is minus the log of the probability of its true class."""
    expect_close(student.cross_entropy(y_hat, y), oracle(y_hat, y), slack=GUARD / picked(y_hat, y))


@cross_entropy.check("gradient", cases=8, y=CLASSES, y_hat=uncertain)
def gradient(student: Student, y: Tensor, y_hat: Tensor) -> None:
    """Autograd gives the right gradient through your loss."""
    slack = 2 * GUARD / picked(y_hat, y)[:, None] ** 2
    expect_gradient(student.cross_entropy, oracle, y_hat, y, slack=slack)


@cross_entropy.check("value", always=[UNLIKELY, MANY_CLASSES])
def unlikely_truth(student: Student, y: Tensor, y_hat: Tensor) -> None:
    """It is right when the true class has a probability as low as 0.001, among many too."""
    values(student, y, y_hat)
    gradient(student, y, y_hat)


@cross_entropy.check("probability", cases=4, y=CLASSES)
def zero_at_certainty(student: Student, y: Tensor) -> None:
    """The loss is 0, and not below it, when all the probability is on the true class."""
    losses = expect_tensor(
        student.cross_entropy(F.one_hot(y, int(y.max()) + 2).float(), y), y.shape
    )
    mistake = LOG_OF_ZERO if losses.isnan().any() else None
    expect_close(losses, torch.zeros(len(y)), scale=0.001, slack=GUARD, mistake=mistake)


@cross_entropy.check("gradient", cases=4, y=CLASSES, y_hat=with_zeros)
def zero_probabilities(student: Student, y: Tensor, y_hat: Tensor) -> None:
    """Value and gradient are right when other classes have a probability of exactly 0."""
    values(student, y, y_hat)
    gradient(student, y, y_hat)


def train(cross_entropy: Callable[[Tensor, Tensor], Tensor], X: Tensor, y: Tensor) -> Tensor:
    W = torch.zeros(2, 3, requires_grad=True)
    for _ in range(8):
        loss = cross_entropy((X @ W).softmax(dim=1), y).mean()
        W.data -= torch.autograd.grad(loss, W)[0]
    return loss


@cross_entropy.check("convergence", cases=1, y=three_classes, X=clusters)
def learns(student: Student, y: Tensor, X: Tensor) -> None:
    """A linear model that is trained on your loss learns three classes."""
    loss = student.run(train, X, y)
    expect(0 <= loss < 0.15, "The loss does not fall from 1.1 to below 0.15.", got=loss)


@cross_entropy.mistake()
def log_then_pick(y_hat: Tensor, y: Tensor) -> Tensor:
    """You take the log of every probability before you pick. At a 0 its slope is infinite, and
    autograd turns 0 times that into NaN. What if you picked first?"""
    return -picked(y_hat.log(), y)


@cross_entropy.mistake()
def one_hot_times_log(y_hat: Tensor, y: Tensor) -> Tensor:
    """You multiply a one-hot row by the log of every probability. log 0 is -inf, and 0 times
    that is NaN. What if you picked first?"""
    return -(F.one_hot(y, y_hat.shape[1]) * y_hat.log()).sum(dim=1)


@cross_entropy.mistake(order=["pick first", "log first"])
def guessed_classes(y_hat: Tensor, y: Tensor, *, order: str) -> Tensor:
    """one_hot guesses the number of classes from the largest label, but the last classes may not
    occur in y. y_hat knows how many there are."""
    if order == "pick first":
        return -(F.one_hot(y) * y_hat).sum(dim=1).log()
    return -(F.one_hot(y) * y_hat.log()).sum(dim=1)


@cross_entropy.mistake(guard=[1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2])
def large_guard(y_hat: Tensor, y: Tensor, *, guard: float) -> Tensor:
    """The guard that you add before the log is large enough to change the loss. You need none."""
    return -(picked(y_hat, y) + guard).log()


@cross_entropy.mistake(least=[5e-3, 1e-2, 0.05, 0.1])
def large_clamp(y_hat: Tensor, y: Tensor, *, least: float) -> Tensor:
    """You clamp the probability so high that it caps the loss. You need no guard."""
    return -picked(y_hat, y).clamp(min=least).log()


@cross_entropy.mistake(guard=[1e-7, 1e-6, 1e-5, 1e-4])
def clamped_below_one(y_hat: Tensor, y: Tensor, *, guard: float) -> Tensor:
    """You keep the probability below 1, so certainty still has a loss. log 1 needs no guard."""
    return -picked(y_hat, y).clamp(max=1 - guard).log()


@cross_entropy.mistake()
def binary(y_hat: Tensor, y: Tensor) -> Tensor:
    """You add log(1 - p) for the other classes, as the binary loss does. Only y counts here."""
    return F.binary_cross_entropy(
        y_hat, F.one_hot(y, y_hat.shape[1]).float(), reduction="none"
    ).sum(1)


@cross_entropy.mistake()
def softmax_again(y_hat: Tensor, y: Tensor) -> Tensor:
    """You apply softmax to y_hat, which holds probabilities already."""
    return F.cross_entropy(y_hat, y, reduction="none")


@cross_entropy.mistake(log=[torch.log2, torch.log10])
def other_base(y_hat: Tensor, y: Tensor, *, log: Callable[[Tensor], Tensor]) -> Tensor:
    """Your logarithm has the wrong base. The loss uses the natural one."""
    return -log(picked(y_hat, y))


@cross_entropy.mistake(offset=[0, 1])
def no_log(y_hat: Tensor, y: Tensor, *, offset: int) -> Tensor:
    """You pick the right probability, but the log is missing."""
    return offset - picked(y_hat, y)


@cross_entropy.mistake(whole_row=[False, True])
def entropy(y_hat: Tensor, y: Tensor, *, whole_row: bool) -> Tensor:
    """You multiply log p by p, as entropy does. Here the factor is the one-hot truth, 1 or 0."""
    terms = -y_hat * y_hat.log()
    return terms.sum(dim=1) if whole_row else picked(terms, y)


@cross_entropy.mistake()
def whole_columns(y_hat: Tensor, y: Tensor) -> Tensor:
    """y_hat[:, y] takes n whole columns. You want one entry of each row, so index the rows too."""
    return -y_hat[:, y].log()


@cross_entropy.mistake()
def whole_rows(y_hat: Tensor, y: Tensor) -> Tensor:
    """y_hat[y] takes whole rows. You want one entry of each row, so index rows and columns."""
    return -y_hat[y].log()


@cross_entropy.mistake()
def swapped_indices(y_hat: Tensor, y: Tensor) -> Tensor:
    """Your indices are swapped. The example chooses the row, and its label the column."""
    return -y_hat[y, torch.arange(len(y))].log()


@cross_entropy.mistake()
def predicted_class(y_hat: Tensor, y: Tensor) -> Tensor:
    """You use the largest probability of each row, not that of the true class."""
    return -y_hat.amax(dim=1).log()


@cross_entropy.mistake()
def averaged_over_classes(y_hat: Tensor, y: Tensor) -> Tensor:
    """You average over the classes, which divides the loss by q. The formula has a sum."""
    return -picked(y_hat, y).log() / y_hat.shape[1]


@cross_entropy.mistake()
def renormalised(y_hat: Tensor, y: Tensor) -> Tensor:
    """You divide y_hat by its row sums. They are 1 already, but dividing changes the gradient."""
    return -(picked(y_hat, y) / y_hat.sum(dim=1)).log()


@cross_entropy.mistake()
def times_label(y_hat: Tensor, y: Tensor) -> Tensor:
    """You multiply by y as if it were one-hot. It holds class numbers, which only say where to
    look."""
    return -y * picked(y_hat, y).log()


@cross_entropy.mistake(row=[0, -1], shape=[(), (1,)])
def one_example(y_hat: Tensor, y: Tensor, *, row: int, shape: tuple[int, ...]) -> Tensor:
    """You return the loss of one example only. Is `return` inside your loop, or does each turn
    overwrite the one before?"""
    return oracle(y_hat, y)[row].float().reshape(shape)
