import itertools

import torch
from torch import Tensor

from grader.kit import Draw, Part, Reference, Student, expect_close, expect_tuple

HINTS = [
    "Start with two layers. The lesson's equation shows their one matrix and their one bias.",
    "Keep a running (W, b) for the layers so far, and merge the next layer into it.",
    "The running bias goes through the next layer just as a row of X would.",
]

collapse_affine = Part("collapse_affine")

Layers = list[tuple[Tensor, Tensor]]
UNDERFLOW = 1e-30
VERY_DEEP = {"layers": [(torch.tensor([[1.0, 1], [0, 1]]), torch.tensor([1.0, -2]))] * 40}


def stack(draw: Draw, depth: int, size: str = "{}") -> Layers:
    """Some have one width throughout, where a product in the wrong order raises no error."""
    names = draw.choose([[f"d{k}" for k in range(depth + 1)]] * 3 + [["d"] * (depth + 1)])
    widths = [draw.size(size.format(name)) for name in names]
    return [(draw.tensor(shape), draw.tensor(shape[1:])) for shape in itertools.pairwise(widths)]


def shallow(draw: Draw) -> Layers:
    return stack(draw, draw.choose([2, 3, 2, 3, 4]))


def deep(draw: Draw) -> Layers:
    return stack(draw, draw.choose([5, 6, 7, 8, 9, 10, 12, 17]), "2<={}<=4")


def extreme(draw: Draw) -> Layers:
    """The biases and one of the matrices are scaled."""
    layers, factor = stack(draw, draw.choose([2, 3]), "2<={}"), draw.choose([1e4, 1e-10, 1e-5, 100])
    at = draw.integer(0, len(layers) - 1)
    return [(W * factor if k == at else W, b * factor) for k, (W, b) in enumerate(layers)]


def with_special_layer(draw: Draw) -> Layers:
    """One layer invites a shortcut: it has zeros or the identity, or repeats the first."""
    layers = [(draw.tensor("2<=d<=5 d"), draw.tensor("d")) for _ in range(draw.integer(2, 4))]
    W, b = layers[at := draw.integer(0, len(layers) - 1)]
    no_bias, identity = torch.zeros_like(b), torch.eye(len(W))
    special = [(W, no_bias), (identity, b), (torch.zeros_like(W), b), (identity, no_bias)]
    layers[at] = draw.choose([*special, (layers[0][0].clone(), layers[0][1].clone())])
    return layers


def expect_collapsed(student: Student, reference: Reference, layers: Layers, wanted: str) -> None:
    right_W, right_b = reference.collapse_affine(layers)
    W_terms, b_terms = reference.collapse_affine([(W.abs(), b.abs()) for W, b in layers])
    W, b = expect_tuple(student.collapse_affine(layers), "W, b")
    if "W" in wanted:  # it may be found as f(I) - f(0), and then has the rounding of b as well
        expect_close(W, right_W, "W", scale=(W_terms + b_terms) / 10, slack=UNDERFLOW)
    if "b" in wanted:
        expect_close(b, right_b, "b", scale=b_terms / 10, slack=UNDERFLOW)


@collapse_affine.check("value", basic=True, points=3.5, cases=100, layers=shallow)
def bias(student: Student, reference: Reference, layers: Layers) -> None:
    """b is what the layers make of a row of zeros."""
    expect_collapsed(student, reference, layers, "b")


@collapse_affine.check("value", basic=True, points=3, cases=100, layers=shallow)
def matrix(student: Student, reference: Reference, layers: Layers) -> None:
    """W does to X what the layers' matrices do, one after the other."""
    expect_collapsed(student, reference, layers, "W")


@collapse_affine.check("value", points=0.75, cases=20, layers=lambda draw: stack(draw, 1))
def one_layer(student: Student, reference: Reference, layers: Layers) -> None:
    """A single layer collapses to itself."""
    expect_collapsed(student, reference, layers, "W, b")


@collapse_affine.check(
    "value", points=0.75, cases=20, replay=["device"], always=[VERY_DEEP], layers=deep
)
def many_layers(student: Student, reference: Reference, layers: Layers) -> None:
    """It is right for a deep stack."""
    expect_collapsed(student, reference, layers, "W, b")


@collapse_affine.check("value", points=0.5, cases=25, replay=["device"], layers=extreme)
def extreme_values(student: Student, reference: Reference, layers: Layers) -> None:
    """It is right for very small and very large weights and biases."""
    expect_collapsed(student, reference, layers, "W, b")


@collapse_affine.check("value", points=0.5, cases=35, replay=["device"], layers=with_special_layer)
def special_layers(student: Student, reference: Reference, layers: Layers) -> None:
    """A layer with zeros, with the identity matrix, or equal to another merges like any other."""
    expect_collapsed(student, reference, layers, "W, b")


collapse_affine.mistake(
    "You add the biases as they are. Each must first pass through the matrices that follow it.",
    edit={"b @ next_W": "b"},
)
collapse_affine.mistake(
    "You keep only the last bias. The earlier ones reach the output too.",
    edit={"b @ next_W + ": ""},
)
collapse_affine.mistake(
    "You carry the first bias through, but the later layers never add their own.",
    edit={" + next_b": ""},
)
collapse_affine.mistake(
    "You add a layer's bias before its matrix is applied. A layer multiplies, and then adds.",
    edit={"b @ next_W + next_b": "(b + next_b) @ next_W"},
)
collapse_affine.mistake(
    "You multiply the bias with the matrix on its left. It is a row, like those of X.",
    edit={"b @ next_W": "next_W @ b"},
)
collapse_affine.mistake(
    "You send the bias through the product of all the matrices so far. It enters after the "
    "earlier ones, so only the next matrix acts on it.",
    edit={"b @ next_W": "b @ W"},
)
collapse_affine.mistake(
    "Only the last two biases reach your result. Merge each layer into the running bias, not into "
    "the bias of the layer before.",
    edit={"b @ next_W": "layers[-2][1] @ layers[-1][0]", "+ next_b": "+ layers[-1][1]"},
)
collapse_affine.mistake(
    "You multiply with each new matrix on the left. Examples are rows here, so a later layer's "
    "matrix goes on the right.",
    edit={"W @ next_W": "next_W @ W", "b @ next_W": "next_W @ b"},
)
collapse_affine.mistake(
    "Your matrices are multiplied in the wrong order. The first layer's comes first.",
    edit={"W @ next_W": "next_W @ W"},
)
collapse_affine.mistake(
    "You apply the layers from last to first. X goes through layers[0] first.",
    edit={"layers[0]": "layers[-1]", "layers[1:]": "layers[-2::-1]"},
)
collapse_affine.mistake(
    "You merge only some of the layers. Does your loop reach them all, and carry its result on?",
    edit=[{"[1:]": ["[1:2]", "[1:3]", "[1:-1]"]}, {"[0]": "[-2:][0]", "[1:]": "[-2:][1:]"}],
)
collapse_affine.mistake(
    "You apply the first layer twice: once to start with, and again in the loop.", edit={"[1:]": ""}
)
collapse_affine.mistake(
    "* multiplies entry by entry. Layers combine by the matrix product, @.",
    edit={"W @ next_W": "W * next_W", "b @ next_W": ["b @ next_W", "b * next_W"]},
)
collapse_affine.mistake(
    "The bias has got into your W. A matrix that goes through a whole layer picks up its bias.",
    edit={"return W": "return W + b"},
)
collapse_affine.mistake(
    "You return (b, W). The matrix comes first.", edit={"return W, b": "return b, W"}
)
collapse_affine.mistake(
    "Your code needs at least two layers, but the list may hold only one.",
    edit=[
        {"= layers[0]": "= (layers[0], layers[1])[0]"},
        {"return W": "return torch.linalg.multi_dot([W for W, _ in layers])"},
    ],
)
