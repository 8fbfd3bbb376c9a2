from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from grader.kit import (
    Draw,
    Part,
    Reference,
    Student,
    expect,
    expect_close,
    expect_gradient,
    one_of,
    tensor,
)

HINTS = [
    "Take it in two steps: first the hidden features H, then the logits from H.",
    "A layer is a matrix product plus a bias. @ is the matrix product; * is not.",
    "The relu goes round the whole first layer, bias included, and round nothing else.",
]

mlp_forward = Part("mlp_forward", banned=["linear"])

FACTORS = one_of(100, 1e-4, 1000)


def bias_off_the_kink(draw: Draw) -> Tensor:
    """No hidden unit is so near 0 that rounding decides its slope."""
    products, bias = draw.inputs["X"] @ draw.inputs["W1"], draw.tensor("h")
    while (near := ((products + bias).abs() < 1e-3).any(dim=0)).any():
        bias = bias + 0.25 * near
    return bias


NETWORK: dict[str, Any] = {
    "X": tensor("n d"),
    "W1": tensor("d h"),
    "b1": tensor("h"),
    "W2": tensor("h q"),
    "b2": tensor("q"),
}
OFF_THE_KINK: dict[str, Any] = NETWORK | {"b1": bias_off_the_kink}


@mlp_forward.check("value", basic=True, points=5, **NETWORK)
def values(student: Student, reference: Reference, **network: Tensor) -> None:
    """The logits are relu(X W1 + b1) W2 + b2."""
    terms = reference.mlp_forward(*(each.abs() for each in network.values()))
    right = reference.mlp_forward(*network.values())
    expect_close(student.mlp_forward(*network.values()), right, scale=terms / 10)


@mlp_forward.check("gradient", points=2, cases=60, **OFF_THE_KINK)
def gradient(student: Student, reference: Reference, **network: Tensor) -> None:
    """Autograd gives the right gradient for each of the five inputs."""
    expect_gradient(student.mlp_forward, reference.mlp_forward, *network.values(), scale=30)


@mlp_forward.check("value", points=0.75, replay=["device"], **NETWORK, factor=FACTORS)
def extreme_values(
    student: Student, reference: Reference, factor: float, **network: Tensor
) -> None:
    """It is right for very small and very large inputs."""
    scaled = {name: value * (1 if name[0] == "W" else factor) for name, value in network.items()}
    values(student, reference, **scaled)


@mlp_forward.check("gradient", points=0.25)
def kink(student: Student) -> None:
    """Where a hidden unit is exactly 0, relu's slope is a number from 0 to 1."""
    one, zero = torch.ones(1, 1), torch.zeros(1)
    slope = student.mlp_forward.gradient(0 * one, one, zero, one, zero, upstream=one)["b1"]
    expect(slope is None or 0 <= slope <= 1, "The gradient of b1 is no subgradient.", got=slope)


def train(mlp_forward: Callable[..., Tensor], X: Tensor, y: Tensor, W1: Tensor) -> Tensor:
    params = [W1.clone(), X.new_zeros(4), X.new_zeros(4, 2), X.new_zeros(2)]
    params = [p.requires_grad_() for p in params]
    for _ in range(4):
        loss = ((mlp_forward(X, *params) - y) ** 2).mean()
        slopes = torch.autograd.grad(loss, params)
        params = [p - slope for p, slope in zip(params, slopes, strict=True)]
    return loss


XOR = (
    torch.tensor([[1.0, 1], [-1, -1], [1, -1], [-1, 1]]),
    torch.tensor([[1.0, -1], [1, -1], [-1, 1], [-1, 1]]),
)


@mlp_forward.check("convergence", points=1, noise=tensor("2 4", -0.05, 0.05))
def learns(student: Student, noise: Tensor) -> None:
    """Trained by gradient descent, your network learns XOR, which no linear model can."""
    loss = student.run(train, *XOR, XOR[0].T.contiguous() * 0.75 + noise)
    expect(loss < 0.1, "The loss does not fall from 1 to below 0.1.", got=loss)


LOGITS = "hidden @ W2 + b2"
OTHERS = [
    "sigmoid",
    "tanh",
    "abs",
    *(f"nn.functional.{f}" for f in ("leaky_relu", "gelu", "relu6")),
]

mlp_forward.mistake(
    "The relu is missing, so your two layers are no more than one.", edit={"torch.relu": ""}
)
mlp_forward.mistake(
    "Your hidden layer uses another activation than relu.",
    edit={".relu": [f".{f}" for f in OTHERS]},
)
mlp_forward.mistake(
    "You apply relu to the output. Logits may be negative: it is for the hidden layer alone.",
    edit={LOGITS: f"({LOGITS}).relu()"},
)
mlp_forward.mistake(
    "You apply softmax to the output. Return the logits, and leave that to the loss.",
    edit={LOGITS: [f"({LOGITS}).softmax(dim=1)", f"({LOGITS}).log_softmax(dim=1)"]},
)
mlp_forward.mistake("You add b1 after the relu. It belongs inside.", edit={" + b1)": ") + b1"})
mlp_forward.mistake(
    "A bias is missing. Each layer adds its own.",
    edit=[{" + b1": ""}, {" + b2": ""}, {" + b1": "", " + b2": ""}],
)
mlp_forward.mistake(
    "You apply relu to X. It belongs after the first layer, not before it.",
    edit={"relu(X @ W1 + b1)": "relu(X) @ W1 + b1"},
)
mlp_forward.mistake(
    "You transpose the weights, as nn.Linear does. Here W1 is (d, h) already.",
    edit={"@ W1": "@ W1.T", "@ W2": "@ W2.T"},
)
mlp_forward.mistake(
    "* multiplies entry by entry. A layer needs the matrix product, @.",
    edit={"@ W1": "* W1", "@ W2": "* W2"},
)
mlp_forward.mistake(
    "You multiply with the weights on the left. Examples are rows here, so X comes first.",
    edit={"X @ W1": "W1 @ X", "hidden @ W2": "W2 @ hidden"},
)
mlp_forward.mistake(
    "Your relu divides by x or |x|, which at 0 is 0 / 0.",
    edit={"torch.relu": "(lambda Z: Z * (1 + Z / Z.abs()) / 2)"},
)
mlp_forward.mistake(
    "No gradient reaches a weight or bias that is all zeros. Do not skip it: it changes no value "
    "now, but training has to move it.",
    edit={
        " + b1": " + (b1 if b1.any() else 0)",
        " + b2": [" + b2", " + (b2 if b2.any() else 0)"],
    },
)
