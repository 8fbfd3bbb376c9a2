from collections.abc import Callable
from typing import Any

import torch
from grader.checks import mlp_forward
from torch import Tensor

from grader.kit import (
    Part,
    Student,
    expect,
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
INPUTS: dict[str, Any] = mlp_forward.NETWORK | {"dlogits": tensor("n q")}
Gradients = tuple[Tensor, ...]


def oracle(*inputs: Tensor) -> Gradients:
    X, *parameters, dlogits = (each.double().clone() for each in inputs)
    logits = mlp_forward.oracle(X, *(each.requires_grad_() for each in parameters))
    return torch.autograd.grad((logits * dlogits).sum(), parameters)


def expect_gradients(student: Student, inputs: list[Tensor]) -> None:
    got = expect_tuple(student.mlp_backward(*inputs), NAMES)
    terms = oracle(*(each.abs() for each in inputs))
    rows = zip(got, oracle(*inputs), NAMES.split(", "), terms, strict=True)
    for gradient, right, name, size in reversed(list(rows)):  # the order in which they are found
        expect_close(gradient, right, name, scale=size / 10)


@mlp_backward.check("gradient", basic=True, **INPUTS)
def values(student: Student, **inputs: Tensor) -> None:
    """The four gradients are those that autograd finds."""
    expect_gradients(student, list(inputs.values()))


@mlp_backward.check("gradient", cases=6, replay=False, factor=one_of(1e-7, 1000, 1e-10), **INPUTS)
def extreme_values(student: Student, factor: float, **inputs: Tensor) -> None:
    """It is right for very small and very large inputs."""
    scaled = [value * (1 if name[0] == "W" else factor) for name, value in inputs.items()]
    expect_gradients(student, scaled)


@mlp_backward.check("gradient")
def kink(student: Student) -> None:
    """Where Z is exactly 0, relu has one slope, a number from 0 to 1."""
    one = torch.ones(1, 1)
    result = student.mlp_backward(2 * one, one, -2 * one[0], one, one[0], one)
    dW1, db1, dW2, db2 = expect_tuple(result, NAMES)
    slope = expect_tensor(db1, (1,), "db1")
    mistake = None if slope.isfinite().all() else "You find relu's slope by dividing, here 0 / 0."
    expect(
        0 <= slope <= 1,
        "db1 is relu's slope here, and is no subgradient.",
        got=slope,
        mistake=mistake,
    )
    mistake = "dW1 and db1 use different slopes at 0. Make both from the same dZ."
    expect_close(dW1, 2 * one * slope, "With the slope that db1 uses, dW1", mistake=mistake)
    expect_close(dW2, 0 * one, "dW2")
    expect_close(db2, one[0], "db2")


def backward(
    inputs: tuple[Tensor, ...],
    slope: Callable[[Tensor], Tensor] = lambda Z: Z > 0,
    hidden: Callable[[Tensor], Tensor] = torch.relu,
    bias: Callable[[Tensor], Tensor] = lambda dY: dY.sum(dim=0),
) -> Gradients:
    """The right answer, with steps for a mistake to replace."""
    X, W1, b1, W2, _, dlogits = inputs
    Z = X @ W1 + b1
    dZ = dlogits @ W2.T * slope(Z)
    return X.T @ dZ, bias(dZ), hidden(Z).T @ dlogits, bias(dlogits)


@mlp_backward.mistake()
def no_mask(*inputs: Tensor) -> Gradients:
    """The gradient passes through hidden units that are off. Either relu's slope is missing, or
    your mask is always true, as H >= 0 is."""
    return backward(inputs, slope=torch.ones_like)


@mlp_backward.mistake()
def no_relu(*inputs: Tensor) -> Gradients:
    """These are the gradients of a network with no relu. It belongs in H, and its slope in dZ."""
    return backward(inputs, slope=torch.ones_like, hidden=torch.clone)


@mlp_backward.mistake()
def mask_inverted(*inputs: Tensor) -> Gradients:
    """Your mask is the wrong way round. The gradient passes where Z is positive."""
    return backward(inputs, slope=lambda Z: Z < 0)


@mlp_backward.mistake()
def value_as_slope(*inputs: Tensor) -> Gradients:
    """You multiply dH by relu's value. The chain rule wants its slope, which is 0 or 1."""
    return backward(inputs, slope=torch.relu)


@mlp_backward.mistake()
def sign_as_slope(*inputs: Tensor) -> Gradients:
    """Your slope is -1 where Z is negative, as sign(Z) is. relu is flat there."""
    return backward(inputs, slope=torch.sign)


@mlp_backward.mistake(least=[1e-6, 1e-5, 1e-4, 1e-3])
def raised_threshold(*inputs: Tensor, least: float) -> Gradients:
    """Your mask also blocks small positive Z. The threshold is exactly 0."""
    return backward(inputs, slope=lambda Z: least < Z)


@mlp_backward.mistake(masked=[False, True])
def relu_of_gradient(*inputs: Tensor, masked: bool) -> Gradients:
    """You apply relu to the gradient. It is the sign of Z that decides what passes, not of dH."""
    dH = inputs[5] @ inputs[3].T
    return backward(inputs, slope=lambda Z: (dH > 0) & ((Z > 0) | (not masked)))


@mlp_backward.mistake()
def before_relu(*inputs: Tensor) -> Gradients:
    """Your dW2 uses Z. The second layer's input is H, after the relu."""
    return backward(inputs, hidden=torch.clone)


@mlp_backward.mistake()
def bias_forgotten(*inputs: Tensor) -> Gradients:
    """Your forward pass leaves out b1, which changes H and which units are on."""
    return backward((*inputs[:2], 0 * inputs[2], *inputs[3:]))


@mlp_backward.mistake()
def bias_before_mask(*inputs: Tensor) -> Gradients:
    """Your db1 adds up dH. b1 is added before the relu, so it needs dZ."""
    dW1, _, dW2, db2 = backward(inputs)
    return dW1, no_mask(*inputs)[1], dW2, db2


@mlp_backward.mistake()
def bias_averaged(*inputs: Tensor) -> Gradients:
    """You average a bias's gradient over the examples. Each uses the bias, so they add up."""
    return backward(inputs, bias=lambda dY: dY.mean(dim=0))


@mlp_backward.mistake(bias=[torch.clone, torch.sum, lambda dY: dY.sum(dim=1)])
def bias_summed_wrongly(*inputs: Tensor, bias: Callable[[Tensor], Tensor]) -> Gradients:
    """A bias's gradient is a sum over the examples, and over them alone. Which dim is that?"""
    return backward(inputs, bias=bias)


@mlp_backward.mistake(first=[True, False])
def divided_by_n(*inputs: Tensor, first: bool) -> Gradients:
    """You divide by the number of examples. If the loss is a mean, dlogits has that in it."""
    if first:  # where the terms cancel, the two round differently
        return backward((*inputs[:5], inputs[5] / len(inputs[0])))
    return tuple(each / len(inputs[0]) for each in backward(inputs))


@mlp_backward.mistake()
def dlogits_ignored(*inputs: Tensor) -> Gradients:
    """You use ones in place of dlogits, as if the loss were the sum of the logits."""
    return backward((*inputs[:5], torch.ones_like(inputs[5])))


@mlp_backward.mistake()
def not_transposed(*inputs: Tensor) -> Gradients:
    """You multiply dlogits by W2 as it stands. Going back from q to h needs its transpose."""
    return backward((*inputs[:3], inputs[3].T, *inputs[4:]))


@mlp_backward.mistake(order=[(0, 2, 1, 3), (2, 3, 0, 1), (3, 2, 1, 0)])
def out_of_order(*inputs: Tensor, order: tuple[int, ...]) -> Gradients:
    """Your four gradients are right, but their order is not dW1, db1, dW2, db2."""
    return tuple(backward(inputs)[k] for k in order)
