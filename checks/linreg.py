from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from grader.kit import Part, Student, expect_close, expect_gradient, one_of, tensor

HINTS = [
    "Follow the shapes: which product of an (n, d) and a (d, 1) tensor has shape (n, 1)?",
    "@ is the matrix product, and X comes first. Then add b: broadcasting repeats it for you.",
]

linreg = Part("linreg", banned=["linear"])

MODEL: dict[str, Any] = {"X": tensor("n d"), "w": tensor("d 1"), "b": tensor("1")}


def oracle(X: Tensor, w: Tensor, b: Tensor) -> Tensor:
    return X.double() @ w.double() + b.double()


@linreg.check("value", basic=True, **MODEL)
def values(student: Student, X: Tensor, w: Tensor, b: Tensor) -> None:
    """Each prediction is the weighted sum of its row of X, plus b."""
    terms = oracle(X.abs(), w.abs(), b.abs())
    expect_close(student.linreg(X, w, b), oracle(X, w, b), scale=terms / 10)


@linreg.check("gradient", cases=6, **MODEL)
def gradient(student: Student, X: Tensor, w: Tensor, b: Tensor) -> None:
    """Autograd gives the right gradient for X, w and b."""
    expect_gradient(student.linreg, oracle, X, w, b)


@linreg.check("value", cases=6, replay=False, factor=one_of(1e6, 1e-8, 0), **MODEL)
def extreme_values(student: Student, factor: float, X: Tensor, w: Tensor, b: Tensor) -> None:
    """It is right for huge and tiny numbers, and for zeros."""
    values(student, X * factor, w, b * (factor or 1))


@linreg.check("value", cases=1, replay=False, X=tensor("300 d"), w=MODEL["w"], b=MODEL["b"])
def many_examples(student: Student, X: Tensor, w: Tensor, b: Tensor) -> None:
    """It is right for hundreds of examples at once."""
    values(student, X, w, b)


@linreg.check("gradient", cases=3, replay=False, X=tensor("n d", zeros=0.3))
def gradient_at_zero(student: Student, X: Tensor) -> None:
    """The gradient is right where w and b are 0, which is where training starts."""
    w, b = torch.zeros(X.shape[1], 1), torch.zeros(1)
    values(student, X, w, b)
    expect_gradient(student.linreg, oracle, X, w, b)


@linreg.mistake()
def no_bias(X: Tensor, w: Tensor, b: Tensor) -> Tensor:
    """The bias is missing."""
    return X @ w


@linreg.mistake()
def zero_bias_skipped(X: Tensor, w: Tensor, b: Tensor) -> Tensor:
    """You treat a bias of 0 as a special case. Unless it is added, it gets no gradient."""
    return X @ w + b if b else X @ w


@linreg.mistake()
def bias_subtracted(X: Tensor, w: Tensor, b: Tensor) -> Tensor:
    """You subtract the bias. It is added."""
    return X @ w - b


@linreg.mistake()
def bias_in_the_sum(X: Tensor, w: Tensor, b: Tensor) -> Tensor:
    """You add the bias inside the sum, so it counts once for each feature."""
    return X @ w + X.shape[1] * b


@linreg.mistake()
def bias_on_weights(X: Tensor, w: Tensor, b: Tensor) -> Tensor:
    """You add the bias to the weights. It is added after the product."""
    return X @ (w + b)


@linreg.mistake()
def averaged(X: Tensor, w: Tensor, b: Tensor) -> Tensor:
    """You average over the features. The model adds them up."""
    return X @ w / X.shape[1] + b


@linreg.mistake(turn=[torch.clone, torch.t])
def entry_by_entry(X: Tensor, w: Tensor, b: Tensor, *, turn: Callable[..., Tensor]) -> Tensor:
    """* multiplies entry by entry, and adds nothing up. You need the matrix product."""
    return X * turn(w) + b


@linreg.mistake(
    product=[
        lambda X, w: w @ X,
        lambda X, w: w.T @ X,
        lambda X, w: (w.T @ X).T,
        lambda X, w: X.T @ w,
        lambda X, w: X @ w.T,
    ]
)
def turned_round(X: Tensor, w: Tensor, b: Tensor, *, product: Callable[..., Tensor]) -> Tensor:
    """Your product is turned round or transposed. A book's w^T x is for one example as a column.
    Here the examples are the rows of an (n, d) tensor, and w is (d, 1) already."""
    return product(X, w) + b


@linreg.mistake()
def weights_down_the_rows(X: Tensor, w: Tensor, b: Tensor) -> Tensor:
    """X * w gives each example one weight, where each feature should have one."""
    return (X * w).sum(dim=1, keepdim=True) + b


@linreg.mistake(bend=[torch.relu, torch.sigmoid, torch.abs])
def bent(X: Tensor, w: Tensor, b: Tensor, *, bend: Callable[..., Tensor]) -> Tensor:
    """You pass the result through another function. A prediction may be any number."""
    return bend(X @ w + b)


@linreg.mistake()
def summed_over_all(X: Tensor, w: Tensor, b: Tensor) -> Tensor:
    """You add up all the examples together. Each row of X needs a sum of its own."""
    return (X @ w).sum() + b


@linreg.mistake()
def two_features(X: Tensor, w: Tensor, b: Tensor) -> Tensor:
    """You use exactly two features. X may have any number of columns."""
    return (X[:, 0] * w[0] + X[:, 1] * w[1] + b)[:, None]


@linreg.mistake()
def layout_guessed(X: Tensor, w: Tensor, b: Tensor) -> Tensor:
    """You transpose X when it is square. The examples are always its rows."""
    return (X.T if len(X) == len(w) else X) @ w + b
