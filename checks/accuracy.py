from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from grader.kit import Draw, Part, Student, expect, expect_close, one_of

HINTS = [
    "First find each row's prediction: n positions, in the same shape as y.",
    "argmax takes a dim, and dim=1 runs along a row. Compare its result with y.",
    "Count the matches, take the count out of its tensor with .item(), and divide by n.",
]

accuracy = Part("accuracy")


def scores(shape: str) -> Callable[[Draw], Tensor]:
    """Of both signs, and at least 0.5 apart within a row."""

    def make(draw: Draw) -> Tensor:
        n, q = draw.shape(shape)
        ranks = draw.rng.permuted(np.tile(np.arange(q), (n, 1)), axis=1)
        return torch.tensor(ranks - draw.rng.integers(0, 2 * q, (n, 1))).float() / 2

    return make


def partly_right(draw: Draw) -> Tensor:
    """Two rows in three are right. The label of the others has the second best score."""
    ranking = draw.inputs["y_hat"].argsort(dim=1, descending=True)
    n, q = ranking.shape
    is_wrong = torch.tensor(draw.rng.permutation(n) % 3 == 1)
    return ranking[range(n), is_wrong.long() % q]


BATCH: dict[str, Any] = {"y_hat": scores("n q"), "y": partly_right}


def share(hits: Tensor) -> float:
    return hits.double().mean().item()


def oracle(y_hat: Tensor, y: Tensor) -> float:
    return share(y_hat.argmax(dim=1) == y)


@accuracy.check(
    "value",
    basic=True,
    always=[
        {"y_hat": torch.tensor([[0.25, 0.75], [2.0, 1.0]]), "y": torch.tensor(y)}
        for y in ([1, 0], [0, 1], [0, 0], [1, 1])
    ],
    **BATCH,
)
def fraction(student: Student, y_hat: Tensor, y: Tensor) -> None:
    """The result is the fraction of rows whose largest score is at the label, as a float."""
    got, right = student.accuracy(y_hat, y), oracle(y_hat, y)
    expect_close(got, right, scale=0)
    expect(type(got) is float, "The result is an int, not a float.", got=got, expected=right)


@accuracy.check(
    "value", cases=2, replay=False, y_hat=one_of(scores("601 3"), scores("6 400")), y=partly_right
)
def large_batches(student: Student, y_hat: Tensor, y: Tensor) -> None:
    """It is right for hundreds of examples, or of classes."""
    fraction(student, y_hat, y)


@accuracy.check(
    "value",
    cases=5,
    replay=False,
    y_hat=scores("6 3"),
    y=partly_right,
    line=one_of((1e4, 1e6), (1e4, -1e10), (1e-5, 0), (2e-3, 1000), (1, 0)),
)
def extreme_scores(student: Student, y_hat: Tensor, y: Tensor, line: tuple[float, float]) -> None:
    """Only the order within a row counts, however huge or close the scores are."""
    slope, offset = line
    fraction(student, y_hat * slope + offset, y)


@accuracy.check("value", replay=False, always=[{"y_hat": torch.tensor([[2.0], [1.5], [-1.0]])}])
def one_class(student: Student, y_hat: Tensor) -> None:
    """With one class every prediction is right, whatever its score."""
    fraction(student, y_hat, torch.zeros(len(y_hat), dtype=torch.int64))


@accuracy.check("value", cases=1, replay=False, y_hat=scores("12 3"), y=partly_right)
def close_in_float64(student: Student, y_hat: Tensor, y: Tensor) -> None:
    """float64 scores are told apart even where float32 could not."""
    fraction(student, 1 + y_hat.double() * 1e-10, y)


@accuracy.check("contract", cases=1, replay=False, **BATCH)
def during_training(student: Student, y_hat: Tensor, y: Tensor) -> None:
    """It takes scores that require grad, as those of a model do."""
    fraction(student, y_hat.clone().requires_grad_(), y)


@accuracy.mistake(kind=[int, float])
def count(y_hat: Tensor, y: Tensor, *, kind: type) -> float:
    """You return the number of right rows. The fraction is wanted."""
    return kind((y_hat.argmax(dim=1) == y).sum())


@accuracy.mistake()
def percentage(y_hat: Tensor, y: Tensor) -> float:
    """You return a percentage. The fraction runs from 0 to 1."""
    return 100 * oracle(y_hat, y)


@accuracy.mistake()
def error_rate(y_hat: Tensor, y: Tensor) -> float:
    """You count the rows that are wrong."""
    return 1 - oracle(y_hat, y)


@accuracy.mistake(dim=[0, None])
def wrong_dim(y_hat: Tensor, y: Tensor, *, dim: int | None) -> float:
    """Your argmax does not run along each row. Which dim holds the classes?"""
    return share(y_hat.argmax(dim=dim) == y)


@accuracy.mistake(change=[torch.neg, torch.abs, torch.relu])
def not_the_largest(y_hat: Tensor, y: Tensor, *, change: Callable[[Tensor], Tensor]) -> float:
    """You do not always pick the largest score. Mind the signs: a whole row may be negative."""
    return oracle(change(y_hat), y)


@accuracy.mistake()
def score_for_position(y_hat: Tensor, y: Tensor) -> float:
    """You compare the largest score itself with the label. You need its position."""
    return share(y_hat.amax(dim=1) == y)


@accuracy.mistake(summed=[True, False])
def broadcasts(y_hat: Tensor, y: Tensor, *, summed: bool) -> float:
    """Shapes (n, 1) and (n,) met, so every prediction is compared with every label."""
    return share(y_hat.argmax(dim=1, keepdim=True) == y) * (len(y) if summed else 1)


@accuracy.mistake(summed=[True, False])
def one_class_skipped(y_hat: Tensor, y: Tensor, *, summed: bool) -> float:
    """You skip argmax when there is only one column. It still holds scores, not classes."""
    if y_hat.shape[1] > 1:
        return oracle(y_hat, y)
    return share(y_hat.long() == y) * (len(y) if summed else 1)


@accuracy.mistake(prepare=[torch.clone, lambda y_hat: y_hat.softmax(dim=1)])
def over_a_half(y_hat: Tensor, y: Tensor, *, prepare: Callable[[Tensor], Tensor]) -> float:
    """You ask whether the label's score passes 0.5. It only has to be the largest in its row."""
    return share(prepare(y_hat)[range(len(y)), y] > 0.5)


@accuracy.mistake(by=[torch.numel, lambda y_hat: y_hat.shape[1]])
def wrong_divisor(y_hat: Tensor, y: Tensor, *, by: Callable[[Tensor], int]) -> float:
    """You divide by the number of scores or of classes, not by the number of rows."""
    return count(y_hat, y, kind=int) / by(y_hat)


@accuracy.mistake(digits=[2, 3, 4])
def rounded(y_hat: Tensor, y: Tensor, *, digits: int) -> float:
    """You round the result. Leave that to whoever prints it."""
    return round(oracle(y_hat, y), digits)


@accuracy.mistake(kind=[int, float])
def floor_division(y_hat: Tensor, y: Tensor, *, kind: type) -> float:
    """You divide with //, which rounds down to a whole number."""
    return count(y_hat, y, kind=kind) // len(y)


@accuracy.mistake(dtype=[torch.uint8, torch.int8])
def count_wraps(y_hat: Tensor, y: Tensor, *, dtype: torch.dtype) -> float:
    """You count in 8 bits, which wrap round after 255 at most."""
    return (y_hat.argmax(dim=1) == y).sum(dtype=dtype).item() / len(y)


@accuracy.mistake()
def mean_of_booleans(y_hat: Tensor, y: Tensor) -> float:
    """mean does not take True and False. Count them with sum, or turn them into floats."""
    return (y_hat.argmax(dim=1) == y).mean().item()


@accuracy.mistake()
def through_float32(y_hat: Tensor, y: Tensor) -> float:
    """You turn the scores into float32, where close ones become equal. Use them as they are."""
    return oracle(y_hat.float(), y)


@accuracy.mistake()
def not_detached(y_hat: Tensor, y: Tensor) -> float:
    """NumPy refuses a tensor that requires grad. Stay in torch, or call .detach() first."""
    return oracle(torch.tensor(y_hat.numpy()), y)


@accuracy.mistake()
def one_class_as_two(y_hat: Tensor, y: Tensor) -> float:
    """You read a single column as a choice between two classes. It is one class, number 0."""
    return oracle(y_hat, y) if y_hat.shape[1] > 1 else share(y_hat[:, 0] <= 0.5)


@accuracy.mistake()
def by_class(y_hat: Tensor, y: Tensor) -> float:
    """You average the accuracies of the classes. Every row should count the same."""
    return share(torch.tensor([oracle(y_hat[y == c], y[y == c]) for c in y.unique()]))
