from typing import Any

import torch
from torch import Tensor

from grader.kit import Draw, Part, Reference, Student, expect_close, expect_gradient, one_of, tensor

HINTS = [
    "Follow the shapes: which product of an (n, d) and a (d, 1) tensor has shape (n, 1)?",
    "@ is the matrix product, and X comes first. Then add b: broadcasting repeats it for you.",
]

linreg = Part("linreg", banned=["linear"])

MODEL: dict[str, Any] = {"X": tensor("n d"), "w": tensor("d 1"), "b": tensor("1")}
FACTORS = one_of(1e6, 1e-8, 100.0, 1e-3, 0.0)


@linreg.check("value", basic=True, points=5, **MODEL)
def values(student: Student, reference: Reference, X: Tensor, w: Tensor, b: Tensor) -> None:
    """Each prediction is the weighted sum of its row of X, plus b."""
    terms = reference.linreg(X.abs(), w.abs(), b.abs())
    expect_close(student.linreg(X, w, b), reference.linreg(X, w, b), scale=terms / 10)


@linreg.check("gradient", points=2.25, cases=90, **MODEL)
def gradient(student: Student, reference: Reference, X: Tensor, w: Tensor, b: Tensor) -> None:
    """Autograd gives the right gradient for X, w and b."""
    expect_gradient(student.linreg, reference.linreg, X, w, b, scale=len(X))


@linreg.check("gradient", points=0.75, cases=20, replay=["device"], X=tensor("n d"))
def gradient_at_zero(student: Student, reference: Reference, X: Tensor) -> None:
    """The gradient is right where w and b are 0, which is where training starts."""
    gradient(student, reference, X, torch.zeros(X.shape[1], 1), torch.zeros(1))


@linreg.check("value", points=0.75, replay=["device"], **MODEL, factor=FACTORS, of=one_of("X", "w"))
def extreme_values(
    student: Student, reference: Reference, factor: float, of: str, **model: Tensor
) -> None:
    """It is right for huge and tiny numbers, and for zeros."""
    scaled = {of: model[of] * factor, "b": model["b"] * (factor or 1)}
    values(student, reference, **model | scaled)


def tall_or_wide(draw: Draw) -> Tensor:
    return draw.uniform(draw.choose([(300, 2), (256, 3), (2, 300), (20, 20), (3, 784)]))


@linreg.check(
    "value",
    points=0.25,
    cases=10,
    replay=["device"],
    always=[{"X": torch.arange(1100.0).reshape(-1, 1) % 7}],
    X=tall_or_wide,
    w=lambda draw: draw.uniform((draw.inputs["X"].shape[1], 1)),
    b=MODEL["b"],
)
def large_inputs(student: Student, reference: Reference, **model: Tensor) -> None:
    """It is right for hundreds of examples or features."""
    values(student, reference, **model)


PRODUCT = "torch.matmul(X, w)"

linreg.mistake("The bias is missing.", edit={" + b": ""})
linreg.mistake("You subtract the bias. It is added.", edit={"+ b": "- b"})
linreg.mistake("You multiply by the bias. It is added.", edit={"+ b": "* b"})
linreg.mistake(
    "You treat a bias of 0 as a special case. Unless it is added, it gets no gradient.",
    edit={"+ b": "+ (b if b else 0)"},
)
linreg.mistake(
    "You add the bias inside the sum, so it counts once for each feature.",
    edit={"+ b": "+ len(w) * b"},
)
linreg.mistake(
    "You add the bias to the weights. It is added after the product.", edit={"w) + b": "w + b)"}
)
linreg.mistake(
    "You average over the features. The model adds them up.", edit={"(X, w)": "(X, w / len(w))"}
)
linreg.mistake(
    "* multiplies entry by entry, and adds nothing up. You need the matrix product.",
    edit={PRODUCT: ["X * w", "X * w.T", "w * X"]},
)
linreg.mistake(
    "Your product is turned round or transposed. A book's w^T x is for one example as a column. "
    "Here the examples are the rows of an (n, d) tensor, and w is (d, 1) already.",
    edit={PRODUCT: ["w @ X", "w.T @ X", "(w.T @ X).T", "X.T @ w", "X @ w.T"]},
)
linreg.mistake(
    "torch.dot takes two plain lists of numbers, and is not the matrix product that NumPy's is. "
    "Use @.",
    edit={"matmul": "dot"},
)
linreg.mistake(
    "X * w gives each example one weight, where each feature should have one.",
    edit={PRODUCT: "(X * w).sum(dim=1, keepdim=True)"},
)
linreg.mistake(
    "You pass the result through another function. A prediction may be any number.",
    edit={
        f"{PRODUCT} + b": [f"torch.{bend}({PRODUCT} + b)" for bend in ("relu", "sigmoid", "abs")]
    },
)
linreg.mistake(
    "You add up all the examples together. Each row of X needs a sum of its own.",
    edit={PRODUCT: f"{PRODUCT}.sum()"},
)
linreg.mistake(
    "You use exactly two features, as the book's data has. X may have any number of columns.",
    edit={PRODUCT: ["X[:, :2] @ w[:2]", "X.reshape(-1, 2) @ w", "X @ w.reshape(2, 1)"]},
)
linreg.mistake(
    "You transpose X when it is square. The examples are always its rows.",
    edit={"(X, w)": "(X.T if len(X) == len(w) else X, w)"},
)
