from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from grader.kit import Draw, Part, Student, expect, expect_close, expect_gradient, one_of, tensor
from grader.kit.expect import naming

HINTS = [
    "Take it in two steps: first the hidden features H, then the logits from H.",
    "A layer is a matrix product plus a bias. @ is the matrix product; * is not.",
    "The relu goes round the whole first layer, bias included, and round nothing else.",
]

mlp_forward = Part("mlp_forward", banned=["linear"])

SKIPS_ZEROS = (
    "No gradient reaches a weight or bias that is all zeros. Do not skip it: it changes no value "
    "now, but training has to move it."
)


def oracle(X: Tensor, W1: Tensor, b1: Tensor, W2: Tensor, b2: Tensor) -> Tensor:
    return torch.relu(X @ W1 + b1) @ W2 + b2


def bias_off_the_kink(draw: Draw) -> Tensor:
    """No hidden unit is so near 0 that rounding decides its slope."""
    products, bias = draw.inputs["X"] @ draw.inputs["W1"], draw.uniform("h")
    while (near := ((products + bias).abs() < 1e-3).any(dim=0)).any():
        bias = bias + 0.25 * near
    return bias


NETWORK: dict[str, Any] = {
    "X": tensor("n d"),
    "W1": tensor("d h"),
    "b1": bias_off_the_kink,
    "W2": tensor("h q"),
    "b2": tensor("q"),
}


def expect_logits(student: Student, inputs: list[Tensor]) -> None:
    terms = oracle(*(each.abs() for each in inputs))
    right = oracle(*(each.double() for each in inputs))
    expect_close(student.mlp_forward(*inputs), right, scale=terms / 10)


@mlp_forward.check("value", basic=True, **NETWORK)
def values(student: Student, **network: Tensor) -> None:
    """The logits are relu(X W1 + b1) W2 + b2."""
    expect_logits(student, list(network.values()))


@mlp_forward.check("gradient", cases=6, **NETWORK)
def gradient(student: Student, **network: Tensor) -> None:
    """Autograd gives the right gradient for each of the five inputs."""
    expect_gradient(student.mlp_forward, oracle, *network.values(), scale=30)


@mlp_forward.check(
    "value", cases=5, replay=False, factor=one_of(1e-4, 100, 1000, 1e-4, 0), **NETWORK
)
def extreme_values(student: Student, factor: float, **network: Tensor) -> None:
    """It is right for very small and very large inputs, and for zeros."""
    scaled = [value * (1 if name[0] == "W" else factor) for name, value in network.items()]
    expect_logits(student, scaled)


@mlp_forward.check("gradient")
def kink(student: Student) -> None:
    """Where a hidden unit is exactly 0, relu's slope is a number from 0 to 1."""
    one, zero = torch.ones(1, 1), torch.zeros(1)
    slope = student.mlp_forward.gradient(0 * one, one, zero, one, zero, upstream=one)["b1"]
    expect(slope is None or 0 <= slope <= 1, "The gradient of b1 is no subgradient.", got=slope)


def train(mlp_forward: Callable[..., Tensor], W1: Tensor) -> Tensor:
    X = torch.tensor([[1.0, 1], [-1, -1], [1, -1], [-1, 1]])
    y = torch.tensor([[1.0], [1], [-1], [-1]])
    params = [
        p.requires_grad_()
        for p in (W1 + X.T / 2, torch.zeros(4), torch.zeros(4, 1), torch.zeros(1))
    ]
    for _ in range(10):
        loss = ((mlp_forward(X, *params) - y) ** 2).mean()
        for p, slope in zip(params, torch.autograd.grad(loss, params), strict=True):
            p.data -= 0.3 * slope
    return loss


@mlp_forward.check("convergence", cases=1, W1=tensor("2 4", -0.1, 0.1))
def learns(student: Student, W1: Tensor) -> None:
    """Trained by gradient descent, your network learns XOR, which no linear model can."""
    with naming("RuntimeError: The differentiated Tensor", SKIPS_ZEROS):
        loss = student.run(train, W1)
    expect(loss < 0.1, "The loss does not fall from 1 to below 0.1.", got=loss)


def network(
    activation: Callable[[Tensor], Tensor],
    X: Tensor,
    W1: Tensor,
    b1: Tensor,
    W2: Tensor,
    b2: Tensor,
) -> Tensor:
    return activation(X @ W1 + b1) @ W2 + b2


@mlp_forward.mistake()
def no_activation(*inputs: Tensor) -> Tensor:
    """The relu is missing, so your two layers are no more than one."""
    return network(torch.clone, *inputs)


@mlp_forward.mistake(
    activation=[torch.sigmoid, torch.tanh, F.leaky_relu, F.gelu, F.relu6, torch.abs]
)
def other_activation(*inputs: Tensor, activation: Callable[[Tensor], Tensor]) -> Tensor:
    """Your hidden layer uses another activation than relu."""
    return network(activation, *inputs)


@mlp_forward.mistake(hidden=[torch.relu, torch.clone])
def relu_on_logits(*inputs: Tensor, hidden: Callable[[Tensor], Tensor]) -> Tensor:
    """You apply relu to the output. Logits may be negative: it is for the hidden layer alone."""
    return network(hidden, *inputs).relu()


@mlp_forward.mistake(finish=[torch.softmax, torch.log_softmax])
def softmax_on_logits(*inputs: Tensor, finish: Callable[..., Tensor]) -> Tensor:
    """You apply softmax to the output. Return the logits, and leave that to the loss."""
    return finish(oracle(*inputs), dim=1)


@mlp_forward.mistake()
def bias_outside(X: Tensor, W1: Tensor, b1: Tensor, W2: Tensor, b2: Tensor) -> Tensor:
    """You add b1 after the relu. It belongs inside."""
    return (torch.relu(X @ W1) + b1) @ W2 + b2


@mlp_forward.mistake(keep=[(0, 1), (1, 0), (0, 0)])
def bias_missing(
    X: Tensor, W1: Tensor, b1: Tensor, W2: Tensor, b2: Tensor, *, keep: tuple[int, int]
) -> Tensor:
    """A bias is missing. Each layer adds its own."""
    return oracle(X, W1, keep[0] * b1, W2, keep[1] * b2)


@mlp_forward.mistake()
def relu_on_input(X: Tensor, W1: Tensor, b1: Tensor, W2: Tensor, b2: Tensor) -> Tensor:
    """You apply relu to X. It belongs after the first layer, not before it."""
    return network(torch.clone, X.relu(), W1, b1, W2, b2)


@mlp_forward.mistake()
def transposed_weights(X: Tensor, W1: Tensor, b1: Tensor, W2: Tensor, b2: Tensor) -> Tensor:
    """You transpose the weights, as nn.Linear does. Here W1 is (d, h) already."""
    return oracle(X, W1.T, b1, W2.T, b2)


@mlp_forward.mistake()
def entry_by_entry(X: Tensor, W1: Tensor, b1: Tensor, W2: Tensor, b2: Tensor) -> Tensor:
    """* multiplies entry by entry. A layer needs the matrix product, @."""
    return torch.relu(X * W1 + b1) * W2 + b2


@mlp_forward.mistake()
def weights_first(X: Tensor, W1: Tensor, b1: Tensor, W2: Tensor, b2: Tensor) -> Tensor:
    """You multiply with the weights on the left. Examples are rows here, so X comes first."""
    return W2 @ torch.relu(W1 @ X + b1) + b2


@mlp_forward.mistake()
def divides_at_kink(*inputs: Tensor) -> Tensor:
    """Your relu divides by x or |x|, which at 0 is 0 / 0."""
    return network(lambda Z: Z * (1 + Z / Z.abs()) / 2, *inputs)
