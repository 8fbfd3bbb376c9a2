import functools
from collections.abc import Callable

import torch
from torch import Tensor

from grader.kit import Draw, Part, Student, expect_close, expect_tuple, one_of, tensor

HINTS = [
    "Start with two layers. The lesson's equation shows their one matrix and their one bias.",
    "Keep a running (W, b) for the layers so far, and merge the next layer into it.",
    "The running bias goes through the next layer just as a row of X would.",
]

collapse_affine = Part("collapse_affine")

Layer = tuple[Tensor, Tensor]


def merge(first: Layer, second: Layer) -> Layer:
    return first[0] @ second[0], first[1] @ second[0] + second[1]


def collapsed(layers: list[Layer]) -> Layer:
    return functools.reduce(merge, layers)


def stack(depth: int, zeros: float = 0) -> Callable[[Draw], list[Layer]]:
    return lambda draw: [
        (tensor(f"d{k} d{k + 1}", zeros=zeros)(draw), tensor(f"d{k + 1}", zeros=zeros)(draw))
        for k in range(depth)
    ]


def expect_collapsed(student: Student, layers: list[Layer], wrong_bias: str | None = None) -> None:
    W, b = expect_tuple(student.collapse_affine(layers), "W, b")
    right_W, right_b = collapsed([(W.double(), b.double()) for W, b in layers])
    W_terms, b_terms = collapsed([(W.abs(), b.abs()) for W, b in layers])
    # W may be found as f(I) - f(0), and then has the rounding of b as well.
    expect_close(W, right_W, "W", scale=(W_terms + b_terms) / 10)
    expect_close(b, right_b, "b", scale=b_terms / 10, mistake=wrong_bias)


@collapse_affine.check("value", basic=True, layers=one_of(stack(2), stack(2), stack(3), stack(4)))
def values(student: Student, layers: list[Layer]) -> None:
    """X @ W + b is what the layers make of X, one after the other."""
    expect_collapsed(student, layers)


@collapse_affine.check("value", cases=3, layers=stack(1))
def one_layer(student: Student, layers: list[Layer]) -> None:
    """A single layer collapses to itself."""
    expect_collapsed(student, layers)


@collapse_affine.check("value", cases=4, replay=False, layers=one_of(stack(5), stack(8), stack(7)))
def many_layers(student: Student, layers: list[Layer]) -> None:
    """It is right for a deep stack."""
    expect_collapsed(student, layers)


@collapse_affine.check(
    "value", cases=8, replay=False, factor=one_of(1e-10, 0, 1e4, 1e-5), layers=stack(3, zeros=0.2)
)
def extreme_values(student: Student, factor: float, layers: list[Layer]) -> None:
    """It is right for very small and very large weights and biases, and for zeros."""
    (W, b), *rest = [(W, factor * b) for W, b in layers]
    expect_collapsed(student, [(factor * W, b), *rest])


@collapse_affine.check("value", cases=4, replay=False, at=one_of(1, 0, 2, 1), layers=stack(3))
def zero_bias(student: Student, at: int, layers: list[Layer]) -> None:
    """It is right when one layer's bias is all zeros."""
    layers = [(W, torch.zeros_like(b) if k == at else b) for k, (W, b) in enumerate(layers)]
    mistake = "You treat a bias of zeros as a special case. That layer merges like any other."
    expect_collapsed(student, layers, mistake)


def merged(layers: list[Layer], bias: Callable[[Layer, Layer], Tensor]) -> Layer:
    """The right matrix, with a bias from another rule."""
    return functools.reduce(lambda one, two: (one[0] @ two[0], bias(one, two)), layers)


@collapse_affine.mistake()
def biases_added(layers: list[Layer]) -> Layer:
    """You add the biases as they are. Each must first pass through the matrices that follow it."""
    return merged(layers, lambda one, two: one[1] + two[1])


@collapse_affine.mistake()
def last_bias_only(layers: list[Layer]) -> Layer:
    """You keep only the last bias. The earlier ones reach the output too."""
    return merged(layers, lambda one, two: two[1])


@collapse_affine.mistake()
def first_bias_only(layers: list[Layer]) -> Layer:
    """You carry the first bias through, but the later layers never add their own."""
    return merged(layers, lambda one, two: one[1] @ two[0])


@collapse_affine.mistake()
def bias_added_early(layers: list[Layer]) -> Layer:
    """You add a layer's bias before its matrix is applied. A layer multiplies, and then adds."""
    return merged(layers, lambda one, two: (one[1] + two[1]) @ two[0])


@collapse_affine.mistake()
def bias_on_the_right(layers: list[Layer]) -> Layer:
    """You multiply the bias with the matrix on its left. It is a row, like those of X."""
    return merged(layers, lambda one, two: two[0] @ one[1] + two[1])


@collapse_affine.mistake()
def bias_through_product(layers: list[Layer]) -> Layer:
    """You send the bias through the product of all the matrices so far. It enters after the
    earlier ones, so only the next matrix acts on it."""
    return merged(layers, lambda one, two: one[1] @ (one[0] @ two[0]) + two[1])


@collapse_affine.mistake()
def bias_not_carried(layers: list[Layer]) -> Layer:
    """Only the last two biases reach your result. Merge each layer into the running bias, not into
    the bias of the layer before."""
    return collapsed(layers)[0], collapsed(layers[-2:])[1]


@collapse_affine.mistake()
def matrices_on_the_left(layers: list[Layer]) -> Layer:
    """You multiply with each new matrix on the left. Examples are rows here, so a later layer's
    matrix goes on the right."""
    W, b = collapsed([(W.T, b) for W, b in layers])
    return W.T, b


@collapse_affine.mistake()
def product_reversed(layers: list[Layer]) -> Layer:
    """Your matrices are multiplied in the wrong order. The first layer's comes first."""
    product = functools.reduce(torch.matmul, [W for W, _ in layers[::-1]])
    return product, collapsed(layers)[1]


@collapse_affine.mistake()
def last_layer_first(layers: list[Layer]) -> Layer:
    """You apply the layers from last to first. X goes through layers[0] first."""
    return collapsed(layers[::-1])


@collapse_affine.mistake(kept=[slice(2), slice(-2, None), slice(3)])
def some_layers(layers: list[Layer], *, kept: slice) -> Layer:
    """You merge only some of the layers. Does your loop reach them all, and carry its result on?"""
    return collapsed(layers[kept])


@collapse_affine.mistake()
def first_layer_twice(layers: list[Layer]) -> Layer:
    """You apply the first layer twice: once to start with, and again in the loop."""
    return collapsed([layers[0], *layers])


@collapse_affine.mistake()
def entry_by_entry(layers: list[Layer]) -> Layer:
    """* multiplies entry by entry. Layers combine by the matrix product, @."""
    return functools.reduce(lambda one, two: (one[0] * two[0], merge(one, two)[1]), layers)


@collapse_affine.mistake()
def bias_left_in_matrix(layers: list[Layer]) -> Layer:
    """The bias has got into your W. A matrix that goes through a whole layer picks up its bias."""
    W, b = collapsed(layers)
    return W + b, b


@collapse_affine.mistake()
def swapped(layers: list[Layer]) -> Layer:
    """You return (b, W). The matrix comes first."""
    return collapsed(layers)[::-1]


@collapse_affine.mistake(look=[lambda matrices: matrices[1], torch.linalg.multi_dot])
def needs_two(layers: list[Layer], *, look: Callable[[list[Tensor]], Tensor]) -> Layer:
    """Your code needs at least two layers, but the list may hold only one."""
    look([W for W, _ in layers])
    return collapsed(layers)
