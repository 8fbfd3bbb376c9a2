from typing import Any

import torch
from torch import Tensor

from grader.kit import (
    Draw,
    Message,
    Part,
    Reference,
    Student,
    expect_close,
    expect_tensor,
    expect_tuple,
    one_of,
    tensor,
)

HINTS = [
    "Run the forward pass again, and keep Z and H. Then go back: dW2 and db2, dH, dZ, dW1 and db1.",
    "dW2 is (h, q), and is made from H, (n, h), and dlogits, (n, q). Only one product fits.",
    "dZ is dH with 0 wherever relu was off. With X and dZ, the first layer is like the second.",
]

mlp_backward = Part("mlp_backward", banned=["autograd"])

NAMES = "dW1, db1, dW2, db2"
DIVIDES = "You find relu's slope by dividing, which is 0 / 0 where Z is 0."


def bias_off_the_kink(draw: Draw) -> Tensor:
    """No hidden unit is so near 0 that rounding decides its slope."""
    products, bias = draw.inputs["X"] @ draw.inputs["W1"], draw.tensor("h")
    while (near := ((products + bias).abs() < 1e-3).any(dim=0)).any():
        bias = bias + 0.25 * near
    return bias


INPUTS: dict[str, Any] = {
    "X": tensor("n d"),
    "W1": tensor("d h"),
    "b1": bias_off_the_kink,
    "W2": tensor("h q"),
    "b2": tensor("q"),
    "dlogits": tensor("n q"),
}
# In whole numbers, Z is exact. This b1 makes it 0 for the last example.
ON_THE_KINK: dict[str, Any] = INPUTS | {
    "X": lambda draw: draw.tensor("2<=n<=6 2<=d<=6").round(),
    "W1": lambda draw: draw.tensor("d 2<=h<=6").round(),
    "b1": lambda draw: 0 - draw.inputs["X"][-1] @ draw.inputs["W1"],
}


def by_name(gradients: Any) -> dict[str, Any]:
    return dict(zip(NAMES.split(", "), expect_tuple(gradients, NAMES), strict=True))


def expect_gradients(
    student: Student, reference: Reference, inputs: dict[str, Tensor], *names: str
) -> None:
    right = by_name(reference.mlp_backward(*inputs.values()))
    terms = by_name(reference.mlp_backward(*(each.abs() for each in inputs.values())))
    got = by_name(student.mlp_backward(*inputs.values()))
    for name in names:
        expect_close(got[name], right[name], name, scale=terms[name] / 10)


@mlp_backward.check("gradient", basic=True, points=3, cases=110, **INPUTS)
def second_layer(student: Student, reference: Reference, **inputs: Tensor) -> None:
    """dW2 and db2 are the gradients that autograd would find."""
    expect_gradients(student, reference, inputs, "dW2", "db2")


@mlp_backward.check("gradient", basic=True, points=4.5, **INPUTS)
def first_layer(student: Student, reference: Reference, **inputs: Tensor) -> None:
    """dW1 and db1 are the gradients that autograd would find."""
    expect_gradients(student, reference, inputs, "dW1", "db1")


@mlp_backward.check(
    "gradient", points=1, replay=["device"], **INPUTS, factor=one_of(1e-7, 1000, 1e-10, 100)
)
def extreme_values(student: Student, reference: Reference, factor: float, **inputs: Tensor) -> None:
    """It is right for very small and very large inputs."""
    scaled = {name: value * (1 if name[0] == "W" else factor) for name, value in inputs.items()}
    expect_gradients(student, reference, scaled, "dW2", "db2", "dW1", "db1")


@mlp_backward.check("gradient", points=0.5, cases=30, replay=["device"], **ON_THE_KINK)
def kink(student: Student, reference: Reference, **inputs: Tensor) -> None:
    """Where Z is exactly 0, relu has one slope, a number from 0 to 1."""
    right, off, on = (
        by_name(reference.mlp_backward(*(inputs | {"b1": inputs["b1"] + shift}).values()))
        for shift in (0, -0.5, 0.5)
    )
    terms = by_name(reference.mlp_backward(*(each.abs() + 1 for each in inputs.values())))
    got = by_name(student.mlp_backward(*inputs.values()))
    for name in ("dW2", "db2"):
        expect_close(got[name], right[name], name, scale=terms[name] / 10)
    first = ["db1", "dW1"]
    moves = [expect_tensor(got[name], off[name].shape, name) - off[name] for name in first]
    move = torch.cat([each.flatten() for each in moves]).nan_to_num(0, 0, 0)
    gap = torch.cat([(on[name] - off[name]).flatten() for name in first])
    slope = (move @ gap / (gap @ gap)).nan_to_num().clamp(0, 1)  # the one that fits best
    for name in first:
        what = Message("With the slope {slope:.3g} at 0, {name}", slope=float(slope), name=name)
        wanted = off[name].lerp(on[name], slope)
        mistake = DIVIDES if got[name].isnan().any() else None
        expect_close(got[name], wanted, what, scale=terms[name].max(), mistake=mistake)


MASK = "dH * (Z > 0)"
BIAS_SUMS = ["dlogits.sum(dim=0)", "dZ.sum(dim=0)"]

mlp_backward.mistake(
    "The gradient passes through hidden units that are off. Either relu's slope is missing, or "
    "your mask is always true, as H >= 0 is.",
    edit={MASK: "dH"},
)
mlp_backward.mistake(
    "Your mask is the wrong way round. The gradient passes where Z is positive.",
    edit={"Z > 0": "Z < 0"},
)
mlp_backward.mistake(
    "You multiply dH by relu's value. The chain rule wants its slope, which is 0 or 1.",
    edit={"(Z > 0)": "H"},
)
mlp_backward.mistake(
    "Your slope is -1 where Z is negative, as sign(Z) is. relu is flat there.",
    edit={"(Z > 0)": "Z.sign()"},
)
mlp_backward.mistake(
    "Your mask also blocks small positive Z. The threshold is exactly 0.",
    edit={"Z > 0": [f"Z > 1e-{digits}" for digits in (8, 7, 6, 5, 4, 3)]},
)
mlp_backward.mistake(
    "dW1 and db1 use different slopes where Z is 0. Make both from the same dZ.",
    edit=[{"dZ.sum": "(dH * (Z >= 0)).sum"}, {"@ dZ": "@ (dH * (Z >= 0))"}],
)
mlp_backward.mistake(
    "You apply relu to the gradient. It is the sign of Z that decides what passes, not of dH.",
    edit={MASK: ["dH.relu()", "dH.relu() * (Z > 0)"]},
)
mlp_backward.mistake(
    "Your dW2 uses Z. The second layer's input is H, after the relu.", edit={"H.T": "Z.T"}
)
mlp_backward.mistake(
    "Your forward pass leaves out b1, which changes H and which units are on.", edit={" + b1": ""}
)
mlp_backward.mistake(
    "Your db1 adds up dH. b1 is added before the relu, so it needs dZ.", edit={"dZ.sum": "dH.sum"}
)
mlp_backward.mistake(
    "Your dW1 uses dH. W1 acts before the relu, so it needs dZ.", edit={"@ dZ": "@ dH"}
)
mlp_backward.mistake(
    "You average a bias's gradient over the examples. Each uses the bias, so they add up.",
    edit={"dlogits.sum": "dlogits.mean", "dZ.sum": "dZ.mean"},
)
mlp_backward.mistake(
    "A bias's gradient is a sum over the examples, and over them alone. Which dim is that?",
    edit=[
        {old: old.replace(".sum(dim=0)", new) for old in BIAS_SUMS}
        for new in (".sum(dim=1)", ".sum()", "")
    ],
)
mlp_backward.mistake(
    "You divide by the number of examples. If the loss is a mean, dlogits has that in it.",
    edit=[
        {"Z = X": "dlogits = dlogits / len(X)\nZ = X"},
        {f"return {NAMES}": f"return tuple(each / len(X) for each in ({NAMES}))"},
        {f"return {NAMES}": "return dW1 / len(X), db1, dW2 / len(X), db2"},
    ],
)
mlp_backward.mistake(
    "You use ones in place of dlogits, as if the loss were the sum of the logits.",
    edit={"Z = X": "dlogits = torch.ones_like(dlogits)\nZ = X"},
)
mlp_backward.mistake(
    "You multiply dlogits by W2 as it stands. Going back from q to h needs its transpose.",
    edit={"W2.T": "W2"},
)
mlp_backward.mistake(
    "Your gradients for the weights are transposed. The book has examples as columns, but here "
    "they are rows, so dW1 is (d, h) like W1.",
    edit={"H.T @ dlogits": "dlogits.T @ H", "X.T @ dZ": "dZ.T @ X"},
)
mlp_backward.mistake(
    "Your four gradients are right, but their order is not dW1, db1, dW2, db2.",
    edit={NAMES: ["dW1, dW2, db1, db2", "dW2, db2, dW1, db1", "db2, dW2, db1, dW1"]},
)
