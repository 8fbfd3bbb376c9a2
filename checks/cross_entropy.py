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
    size,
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


def probabilities(draw: Draw) -> Tensor:
    """Rows that add up to 1, with nothing below 0.001. Small cases have whole percentages."""
    weights = draw.tensor("n q", 1, 7).double() ** draw.choose([1, 1, 3])
    whole = 100 if draw.digits == 0 and weights.shape[1] <= 10 else 1000
    spare = whole - weights.shape[1]  # each class has one part to begin with
    parts = 1 + (spare * weights / weights.sum(dim=1, keepdim=True)).floor()
    parts[:, -1] += whole - parts.sum(dim=1)
    return (parts / whole).float()


def with_ties(draw: Draw) -> Tensor:
    """Exactly equal shares, which whole parts cannot always give."""
    return torch.full(draw.shape("n q"), 1 / draw.size("q"))


def with_zeros(draw: Draw) -> Tensor:
    """The true class and one other share all the probability."""
    y, q = draw.inputs["y"], draw.size("q") + 1
    other = (y + 1 + draw.integers(y.shape, q - 1)) % q
    share = draw.choose([0.5, 0.001, 0.9, 0.25])
    return F.one_hot(y, q) * share + F.one_hot(other, q) * (1 - share)


CLASSES = labels("n", below="2<=q")
ANY = one_of(*[probabilities] * 15, with_ties)
UNLIKELY = {"y": torch.tensor([1]), "y_hat": torch.tensor([[0.999, 0.001]])}
# More classes than a byte can count.
MANY_CLASSES = {"y": torch.tensor([299]), "y_hat": torch.tensor([[0.999 / 299] * 299 + [0.001]])}


def oracle(y_hat: Tensor, y: Tensor) -> Tensor:
    return F.nll_loss(y_hat.double().clamp(min=1e-30).log(), y, reduction="none")


@cross_entropy.check("value", basic=True, points=4.5, y=CLASSES, y_hat=ANY)
def values(student: Student, y: Tensor, y_hat: Tensor) -> None:
    """Each example's loss is minus the log of the probability of its true class."""
    right = oracle(y_hat, y)
    expect_close(student.cross_entropy(y_hat, y), right, slack=GUARD * right.exp())


@cross_entropy.check("gradient", points=1.5, y=CLASSES, y_hat=ANY)
def gradient(student: Student, y: Tensor, y_hat: Tensor) -> None:
    """Autograd gives the right gradient through your loss."""
    slack = 2 * GUARD * oracle(y_hat, y).exp()[:, None] ** 2
    expect_gradient(student.cross_entropy, oracle, y_hat, y, slack=slack)


@cross_entropy.check("value", points=0.5, always=[UNLIKELY, MANY_CLASSES])
def unlikely_truth(student: Student, y: Tensor, y_hat: Tensor) -> None:
    """It is right when the true class has a probability as low as 0.001, among many too."""
    values(student, y, y_hat)
    gradient(student, y, y_hat)


@cross_entropy.check("probability", points=0.75, y=labels("n", below="q"), q=size("q"))
def zero_at_certainty(student: Student, y: Tensor, q: int) -> None:
    """The loss is 0, and not below it, when all the probability is on the true class."""
    losses = expect_tensor(student.cross_entropy(F.one_hot(y, q).float(), y), y.shape)
    mistake = LOG_OF_ZERO if losses.isnan().any() else None
    expect_close(losses, torch.zeros(len(y)), scale=0.001, slack=GUARD, mistake=mistake)


@cross_entropy.check("gradient", points=1.25, y=CLASSES, y_hat=with_zeros)
def zero_probabilities(student: Student, y: Tensor, y_hat: Tensor) -> None:
    """Value and gradient are right when other classes have a probability of exactly 0."""
    values(student, y, y_hat)
    gradient(student, y, y_hat)


def train(cross_entropy: Callable[[Tensor, Tensor], Tensor], X: Tensor, y: Tensor) -> Tensor:
    W = X.new_zeros(2, 3, requires_grad=True)
    for _ in range(3):
        loss = cross_entropy((X @ W).softmax(dim=1), y).mean()
        W = W - torch.autograd.grad(loss, W)[0]
    return loss


@cross_entropy.check("convergence", points=0.5, y=three_classes, X=clusters)
def learns(student: Student, y: Tensor, X: Tensor) -> None:
    """A linear model that is trained on your loss learns three classes."""
    loss = student.run(train, X, y)
    expect(0 <= loss < 0.3, "The loss does not fall from 1.1 to below 0.3.", got=loss)


PICK = "y_hat[torch.arange(len(y)), y]"
LOSS = f"-torch.log({PICK})"
ONE_HOT = "torch.nn.functional.one_hot"

cross_entropy.mistake(
    "You take the log of every probability before you pick. At a 0 its slope is infinite, and "
    "autograd turns 0 times that into NaN. What if you picked first?",
    edit={"torch.log(y_hat": "(y_hat.log()"},
)
cross_entropy.mistake(
    "You multiply a one-hot row by the log of every probability. log 0 is -inf, and 0 times "
    "that is NaN. What if you picked first?",
    edit={LOSS: f"-({ONE_HOT}(y, y_hat.shape[1]) * y_hat.log()).sum(dim=1)"},
)
cross_entropy.mistake(
    "one_hot guesses the number of classes from the largest label, but the last classes may not "
    "occur in y. y_hat knows how many there are.",
    edit=[
        {PICK: f"({ONE_HOT}(y) * y_hat).sum(dim=1)"},
        {LOSS: f"-({ONE_HOT}(y) * y_hat.log()).sum(dim=1)"},
    ],
)
cross_entropy.mistake(
    "The guard that you add before the log is large enough to change the loss. You need none.",
    edit={"y]": [f"y] + 1e-{digits}" for digits in range(2, 7)]},
)
cross_entropy.mistake(
    "You clamp the probability so high that it caps the loss. You need no guard.",
    edit={"y]": [f"y].clamp(min={least})" for least in (5e-3, 1e-2, 0.05, 0.1)]},
)
cross_entropy.mistake(
    "You keep the probability below 1, so certainty still has a loss. log 1 needs no guard.",
    edit={"y]": [f"y].clamp(max=1 - 1e-{digits})" for digits in range(4, 8)]},
)
cross_entropy.mistake(
    "You add log(1 - p) for the other classes, as the binary loss does. Only y counts here.",
    edit={LOSS: f"{LOSS} + (1 - {PICK}).log() - (1 - y_hat).log().sum(dim=1)"},
)
cross_entropy.mistake(
    "You apply softmax to y_hat, which holds probabilities already.",
    edit={"y_hat[": "y_hat.softmax(dim=1)["},
)
cross_entropy.mistake(
    "Your logarithm has the wrong base. The loss uses the natural one.",
    edit={"torch.log": ["torch.log2", "torch.log10"]},
)
cross_entropy.mistake(
    "You pick the right probability, but the log is missing.",
    edit={"-torch.log": ["-", "1 - ", ""]},
)
cross_entropy.mistake(
    "The minus sign is missing. The log of a probability is negative, and a loss is not.",
    edit={"-torch": "torch"},
)
cross_entropy.mistake(
    "You return one number for the whole batch, its mean or its sum, as the English edition of "
    "the book does. Here each example's own loss is wanted, so that the caller can choose.",
    edit={"y])": ["y]).mean()", "y]).sum()"]},
)
cross_entropy.mistake(
    "You return a column of shape (n, 1), as gather and an early version of the book give. Here "
    "the shape is (n,), like that of y.",
    edit={"y])": "y])[:, None]"},
)
cross_entropy.mistake(
    "You multiply log p by p, as entropy does. Here the factor is the one-hot truth, 1 or 0.",
    edit={LOSS: [f"{LOSS} * {PICK}", "-(y_hat * y_hat.log()).sum(dim=1)"]},
)
cross_entropy.mistake(
    "y_hat[:, y] takes n whole columns. You want one entry of each row, so index the rows too.",
    edit={"torch.arange(len(y))": ":"},
)
cross_entropy.mistake(
    "y_hat[y] takes whole rows. You want one entry of each row, so index rows and columns.",
    edit={"torch.arange(len(y)), ": ""},
)
cross_entropy.mistake(
    "Your indices are swapped. The example chooses the row, and its label the column.",
    edit={PICK: "y_hat[y, torch.arange(len(y))]"},
)
cross_entropy.mistake(
    "You use the largest probability of each row, not that of the true class.",
    edit={PICK: "y_hat.amax(dim=1)"},
)
cross_entropy.mistake(
    "You average over the classes, which divides the loss by q. The formula has a sum.",
    edit={LOSS: f"{LOSS} / y_hat.shape[1]"},
)
cross_entropy.mistake(
    "You divide y_hat by its row sums. They are 1 already, but dividing changes the gradient.",
    edit={"y]": "y] / y_hat.sum(dim=1)"},
)
cross_entropy.mistake(
    "You multiply by y as if it were one-hot. It holds class numbers, which only say where to "
    "look.",
    edit={"torch.log": "y * torch.log"},
)
cross_entropy.mistake(
    "You return the loss of one example only. Is `return` inside your loop, or does each turn "
    "overwrite the one before?",
    edit={"y])": ["y])[0]", "y])[-1]", "y])[:1]", "y])[-1:]"]},
)
