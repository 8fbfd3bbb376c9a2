from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from grader.kit import Code, Draw, Part, Reference, Student, expect_close, one_of, tensor

from .shared.differences import LARGE_STEP, WAVES, add_shared_checks, expect_differences
from .shared.formulas import TO_A_NUMBER, of_x

HINTS = [
    "Loop over the x.numel() entries. For each, call f twice, with only that entry moved.",
    "Make a flat tensor of zeros with h at place i, and reshape it to x.shape. That is the step.",
    "x + step is a new tensor, so x needs no repair. x.new_zeros keeps the dtype and the device.",
]

numerical_gradient = Part("numerical_gradient", banned=["autograd"])

VECTOR = tensor("n<=33", -2, 2)
# Each entry costs two calls of f, so these stay small.
GRID = one_of(
    tensor("a<=5 b<=4", -2, 2),
    tensor("a<=3 b<=3", -2, 2),
    tensor("a<=2 b<=12", -2, 2),
    tensor("a<=12 b<=2", -2, 2),
    tensor("a<=3 b<=2 c<=3", -2, 2),
    tensor("a<=2 b<=2 c<=2 d<=2", -2, 2),
)
CUBES, SUMMED_WAVES = Code("lambda x: (x**3).sum()"), Code(f"lambda x: {WAVES}.sum()")
HINGE = Code("lambda x: (1 - x).clamp(min=0).sum()")  # flat on one side of 1


def loss(draw: Draw) -> Code:
    return of_x(draw, TO_A_NUMBER)


@numerical_gradient.check(
    "value",
    basic=True,
    points=4,
    cases=160,
    x=VECTOR,
    f=loss,
    h=LARGE_STEP,
    always=[
        *({"x": torch.tensor([1.0, 2.0]), "f": f, "h": 0.5} for f in (CUBES, SUMMED_WAVES, HINGE)),
        {"x": torch.tensor([1.0, 2.0]), "f": CUBES, "h": 8.0},
        {"x": torch.tensor([300.0, -2.0]), "f": CUBES, "h": 16.0},
    ],
)
def values(student: Student, reference: Reference, f: Code, x: Tensor, h: float) -> None:
    """For a vector x, each entry is (f(x + h e) - f(x - h e)) / (2 h)."""
    got, right = student.numerical_gradient(f, x, h), reference.numerical_gradient(f, x, h)
    expect_differences(got, right, x, h)


@numerical_gradient.check("value", points=2.5, x=GRID, f=loss, h=LARGE_STEP, cases=60)
def any_shape(student: Student, reference: Reference, **call: Any) -> None:
    """It is right for an x with two or more dimensions."""
    values(student, reference, **call)


SINGLE: dict[str, Any] = {
    "x": tensor("", -2, 2),
    "f": one_of(CUBES, Code("lambda x: x.sin()"), Code("lambda x: x.abs()")),
    "h": LARGE_STEP,
}


@numerical_gradient.check("value", points=0.25, cases=15, **SINGLE)
def single_number(student: Student, reference: Reference, **call: Any) -> None:
    """It is right for an x of shape ()."""
    values(student, reference, **call)


add_shared_checks(
    numerical_gradient,
    f=loss,
    x=one_of(VECTOR, VECTOR, tensor("n<=3", -0.01, 0.01)),
    waves=SUMMED_WAVES,
    constant=Code("lambda x: x.new_ones(())"),
)

STEEP = {"f": Code("lambda x: (1000 * x).sin().sum()"), "x": torch.zeros(2)}


@numerical_gradient.check("value", points=0.5, replay=["device"], always=[STEEP])
def default_step(student: Student, reference: Reference, f: Code, x: Tensor) -> None:
    """Without h, the step is 0.001."""
    got, right = student.numerical_gradient(f, x), reference.numerical_gradient(f, x)
    expect_close(got, right, mistake="The default of h is not the stub's 0.001.")


numerical_gradient.mistake(
    "You move all the entries at once. Each needs its own two calls, with the others at rest.",
    edit=[
        {"torch.eye(x.numel()": "torch.ones(x.numel(), x.numel()"},
        {"steps = ": "return (f(x + h) - f(x - h)) / (2 * h)\nsteps = "},
    ],
)
numerical_gradient.mistake(
    "You call f on a flattened tensor. It needs one of the shape of x.",
    edit={"x + step": "(x + step).flatten()", "x - step": "(x - step).flatten()"},
)


@numerical_gradient.mistake()
def whole_rows(f: Callable[[Tensor], Tensor], x: Tensor, h: float = 0.001) -> Tensor:
    """You loop over len(x), which suits only a vector. x may have any shape, and each of its
    x.numel() entries needs a turn."""
    result = torch.zeros_like(x)
    for i in range(len(x)):
        step = torch.zeros_like(x)
        step[i] = h
        result[i] = (f(x + step) - f(x - step)) / (2 * h)
    return result
