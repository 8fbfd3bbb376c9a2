import math
from typing import Any

import torch
from hypothesis import strategies as st
from torch import Tensor

from grader.kit import Draw, Part, Reference, Student, expect_close, one_of, tensor

HINTS = [
    "torch.cat joins tensors along a dim. The ones need shape (n, 1), and X's dtype and device.",
    "Work out the (n, 1) errors first. X.T @ then turns them into one number for each weight.",
    "Start from (d, 1) zeros, and call your loss_gradient afresh in each turn of the loop.",
]

add_ones = Part("add_ones")
loss_gradient = Part("loss_gradient", banned=["autograd"])
gradient_descent = Part("gradient_descent", banned=["autograd"])

DATA: dict[str, Any] = {"X": tensor("n d"), "y": tensor("n 1")}
POINT: dict[str, Any] = DATA | {"w": tensor("d 1")}
FACTORS = one_of(1e6, 1e-8, 100.0, 1e-3, 0.0)


@add_ones.check("value", basic=True, points=8, cases=250, X=tensor("n d"))
def last_column(student: Student, reference: Reference, X: Tensor) -> None:
    """The result is X, and then a column of ones."""
    expect_close(student.add_ones(X), reference.add_ones(X), scale=0)


def unusual(draw: Draw) -> Tensor:
    X = draw.tensor("n d") * draw(FACTORS)
    X[:, draw.choose([[-1], [0], []])] = 1
    return X


@add_ones.check("value", points=1, cases=50, replay=["device"], X=unusual)
def any_values(student: Student, reference: Reference, X: Tensor) -> None:
    """It is right when X holds huge or tiny numbers, or has a column of ones already."""
    last_column(student, reference, X)


@loss_gradient.check("value", basic=True, points=8, cases=240, **POINT)
def values(student: Student, reference: Reference, X: Tensor, y: Tensor, w: Tensor) -> None:
    """The gradient is X^T (X w - y) / n."""
    terms = reference.loss_gradient(X.abs(), -y.abs(), w.abs())
    right = reference.loss_gradient(X, y, w)
    expect_close(student.loss_gradient(X, y, w), right, scale=terms / 10)


@loss_gradient.check("value", points=1, cases=60, replay=["device"], **POINT, factor=FACTORS)
def extreme_values(
    student: Student, reference: Reference, X: Tensor, y: Tensor, w: Tensor, factor: float
) -> None:
    """It is right for huge, tiny and zero y and w."""
    values(student, reference, X, y * factor, w * factor)


def lambda_max(X: Tensor) -> float:
    return float(torch.linalg.matrix_norm(X.double(), 2) ** 2 / len(X))


def stable_rate(draw: Draw) -> float:
    """A short binary fraction, safely below 2 / lambda_max."""
    power = math.ceil(math.log2(max(lambda_max(draw.inputs["X"]), 1 / 16)))
    return draw.choose([0.5, 0.25, 1.0, 1.5, 0.5, 0.25, 1 / 32, 2.0**-10]) / 2**power


DESCENT: dict[str, Any] = DATA | {
    "lr": stable_rate,
    "num_steps": one_of(3, 2, 1, st.integers(2, 5), st.integers(1, 12)),
}


def expect_steps(
    student: Student, reference: Reference, call: dict[str, Any], mistake: str | None = None
) -> None:
    X, y, lr, num_steps = call.values()
    growth = max(1, lr * lambda_max(X) - 1) ** num_steps  # rounding errors diverge too
    terms = num_steps * growth * lr * float((X.double().abs().T @ y.double().abs()).norm()) / len(X)
    right = reference.gradient_descent(X, y, lr, num_steps)
    w = student.gradient_descent(X, y, lr, num_steps)
    expect_close(w, right, "w", scale=terms * (0.2 + num_steps / 200), mistake=mistake)


@gradient_descent.check("value", basic=True, points=4.5, cases=230, **DESCENT)
def steps(student: Student, reference: Reference, **call: Any) -> None:
    """Starting from 0, each step subtracts lr times the gradient at the current w."""
    expect_steps(student, reference, call)


@gradient_descent.check(
    "value",
    points=0.25,
    cases=10,
    replay=["device"],
    always=[{"lr": 0.0, "num_steps": 3}],
    **DATA,
    lr=stable_rate,
    num_steps=0,
)
def no_steps(student: Student, reference: Reference, **call: Any) -> None:
    """After no steps, or with an lr of 0, w is still 0."""
    expect_steps(student, reference, call)


@gradient_descent.check(
    "value", points=0.5, cases=40, replay=["device"], **DESCENT, factor=one_of(1e-12, 1e6, 1e-12)
)
def tiny_and_huge_steps(student: Student, reference: Reference, factor: float, **call: Any) -> None:
    """Every step is taken as it is, however tiny or huge."""
    expect_steps(student, reference, call | {"y": call["y"] * factor})


def round_bowl(draw: Draw) -> Tensor:
    """Its least curvature is more than 0.4 times its greatest."""
    d = draw.size("2<=d<=4")
    U, _, V = torch.linalg.svd(draw.uniform((d + draw.integer(1, 3), d)), full_matrices=False)
    return (U * torch.linspace(4, 3, d) @ V).round(decimals=1)


BOWL: dict[str, Any] = {"X": round_bowl, "y": lambda draw: draw.uniform((len(draw.inputs["X"]), 1))}


@gradient_descent.check("convergence", points=2, **BOWL)
def reaches_closed_form(student: Student, X: Tensor, y: Tensor) -> None:
    """With lr below 2 / lambda_max, descent ends at the closed form."""
    w = student.gradient_descent(X, y, round(1.35 / lambda_max(X), 3), 18)
    expect_close(w, torch.linalg.lstsq(X.double(), y.double()).solution, "w")


@gradient_descent.check(
    "convergence",
    points=1.5,
    always=[{"excess": 2.0, "num_steps": 30}],
    **BOWL,
    excess=one_of(2.0, 1.05, 1.25),
    num_steps=st.integers(6, 10),
)
def diverges(
    student: Student, reference: Reference, X: Tensor, y: Tensor, excess: float, num_steps: int
) -> None:
    """With lr above 2 / lambda_max, w moves further away with each step."""
    lr = round(excess * 2 / lambda_max(X), 3)
    mistake = "You hold w back when it diverges, by stopping, clipping or lowering lr. Let it go."
    expect_steps(student, reference, {"X": X, "y": y, "lr": lr, "num_steps": num_steps}, mistake)


SLOW = {"X": torch.tensor([[1.0, 2], [-1, 1]]), "y": torch.tensor([[3.0], [1]]), "lr": 2.0**-11}
SWINGING = {"X": torch.ones(2, 1), "y": torch.ones(2, 1), "lr": 2.0, "num_steps": 3}  # 0, 2, 0, 2


@gradient_descent.check(
    "contract",
    points=0.25,
    replay=False,
    always=[SWINGING, *(SLOW | {"num_steps": n} for n in (120, 1100))],
)
def many_steps(student: Student, reference: Reference, **call: Any) -> None:
    """A long run takes all its steps, with the same lr."""
    expect_steps(student, reference, call)


ONES = "X.new_ones(len(X), 1)"

add_ones.mistake(
    "Your ones are the first column. Here they are the last.", edit={f"X, {ONES}": f"{ONES}, X"}
)
add_ones.mistake(
    "Your column is zeros, so its weight would add nothing.", edit={"new_ones": "new_zeros"}
)
add_ones.mistake(
    "You add rows, not a column. Which dim does cat join along?",
    edit={"dim=1": "dim=0", "(len(X), 1)": ["(len(X), 1)", "(1, X.shape[1])"]},
)
add_ones.mistake(
    "You add as many columns as X has. One is enough.", edit={"(len(X), 1)": "(X.shape)"}
)
add_ones.mistake(
    "Your ones are a plain list, of shape (n,). To be joined to X they must be a column, (n, 1).",
    edit={"(len(X), 1)": "(len(X))"},
)
add_ones.mistake(
    "You skip the ones when X ends in ones already. Always add the column.",
    edit={"return ": "return X if (X[:, -1] == 1).all() else "},
)

WRONG_GRADIENTS = {
    "Your gradient is not divided by n.": {" / len(X)": ""},
    "You divide by the number of features. n is the number of rows.": {"/ len(X)": "/ len(w)"},
    "Your gradient is half the right one. The 2 from the square cancels the 2 in 2 * n.": {
        "/ len(X)": "/ len(X) / 2"
    },
    "Your gradient is twice the right one. The 2 from the square cancels the 2 in 2 * n.": {
        "X.T @": "2 * X.T @"
    },
    "A sign is wrong. The gradient has X w - y in it and points uphill, so a step subtracts it.": {
        "X @ w - y": "y - X @ w"
    },
    "You multiply the errors by X, where X^T is needed. That runs only when X is square.": {
        "X.T @": "X @"
    },
}
for message, edit in WRONG_GRADIENTS.items():  # a wrong gradient spoils the descent too
    loss_gradient.mistake(message, edit=edit)
    gradient_descent.mistake(message, edit=edit)

UPDATE = "w = w - lr * loss_gradient(X, y, w)"

gradient_descent.mistake(
    "You take one step too many, or one too few.",
    edit={"(num_steps)": ["(num_steps - 1)", "(num_steps + 1)"]},
)
gradient_descent.mistake(
    "You take only one step. Is the `return` inside the loop, or the update outside it?",
    edit={"(num_steps)": "(1)"},
)
gradient_descent.mistake(
    "You use the first gradient for every step. It changes whenever w does.",
    edit={"(X, y, w)": "(X, y, 0 * w)"},
)
gradient_descent.mistake(
    "Your step does not use lr.", edit={"lr * ": ["", "0.1 * ", "0.03 * ", "0.01 * "]}
)
gradient_descent.mistake("Your w starts at 1. Start it at 0.", edit={"new_zeros": "new_ones"})
gradient_descent.mistake(
    "You divide by n twice. loss_gradient has done it already.",
    edit={"lr * ": "lr / len(X) * "},
)
gradient_descent.mistake(
    "You move one weight before you work out the next one's derivative. Find the whole gradient "
    "first, and then move them all.",
    edit={UPDATE: "for j in range(len(w)): w[j] -= lr * loss_gradient(X, y, w)[j]"},
)
gradient_descent.mistake(
    "You add a column of ones. Use X as it is: that is left to the caller.",
    edit={"w = X.new": "X = add_ones(X)\nw = X.new"},
)
gradient_descent.mistake(
    "Your w has two weights, as for the book's data. It needs one for each column of X.",
    edit={"X.shape[1]": "2"},
)
gradient_descent.mistake(
    "You return the closed form, not the w that num_steps steps reach.",
    edit={"return w": "return torch.linalg.pinv(X) @ y"},
)
gradient_descent.mistake(
    "You stop early once the steps are small. With small labels they are so from the start.",
    edit={"(num_steps)": [f"({taken} if y.abs().max() < 1e-9 else num_steps)" for taken in (0, 1)]},
)
