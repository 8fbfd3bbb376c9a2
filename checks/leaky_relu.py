import torch
import torch.nn.functional as F
from torch import Tensor

from grader.kit import Part, Student, expect_close, number, one_of, tensor

from .shared.elementwise import Points, add_activation_checks

HINTS = [
    "Each entry is one of two candidates: x itself, or negative_slope * x.",
    "torch.where(condition, A, B) chooses entry by entry, so exactly one side takes care of 0.",
]

leaky_relu = Part("leaky_relu", banned=["leaky_relu", "prelu", "rrelu"])
add_activation_checks(
    leaky_relu,
    F.leaky_relu,
    value="Negative entries are multiplied by negative_slope, and the others stay as they are.",
    slope="The slope is 1 where x > 0, and negative_slope where x < 0.",
    at_zero="At exactly 0, the slope is a number from negative_slope to 1.",
    points=Points(values=4.5, gradient=1.75, slope_at_zero=0.75),
    listed=[{"negative_slope": slope} for slope in (0.25, 0.0, 0.01)],
    negative_slope=one_of(0.25, 0.5, 0.0, 0.01, 0.1, 0.2, 1e-4, 0.999, *[number(0, 0.999)] * 6),
)


@leaky_relu.check(
    "value",
    points=0.5,
    cases=10,
    replay=["device"],
    always=[{"X": torch.tensor([-1.0, 2.0])}],
    X=tensor("*"),
)
def optional_slope(student: Student, X: Tensor) -> None:
    """negative_slope may be given by name. When it is left out, it is 0.01."""
    mistake = "The default of negative_slope has changed. Keep the `def` line as the stub had it."
    expect_close(student.leaky_relu(X, negative_slope=0.5), F.leaky_relu(X, 0.5), scale=0.1)
    expect_close(student.leaky_relu(X), F.leaky_relu(X), scale=0.1, mistake=mistake)


CHOICE = "torch.where(X > 0, X, negative_slope * X)"

leaky_relu.mistake(
    "You always use the same slope, whatever negative_slope is.",
    edit={"negative_slope *": ["0.01 *", "0.1 *", "0.2 *"]},
)
leaky_relu.mistake(
    "A negative_slope of 0 gets replaced by 0.01. To `or` and `if`, 0 counts as false.",
    edit={"negative_slope *": "(negative_slope or 0.01) *"},
)
leaky_relu.mistake(
    "Your negative entries come out positive. negative_slope is the slope on the negative side, "
    "and needs no minus sign.",
    edit={"negative_slope *": "-negative_slope *"},
)
leaky_relu.mistake(
    "You shrink the positive entries, and keep the negative ones. It is the other way round.",
    edit={"X > 0": "X < 0"},
)
leaky_relu.mistake(
    "Your negative entries become 0, as in relu. They should only shrink.",
    edit={"negative_slope *": "0 *"},
)
leaky_relu.mistake(
    "You put negative_slope itself in place of a negative entry. It should multiply the entry.",
    edit={" * X": "", "X > 0": ["X > 0", "X >= 0"]},
)
leaky_relu.mistake(
    "You use negative_slope as a floor for the values. It should multiply the negative ones.",
    edit={CHOICE: "X.clamp(min=negative_slope)"},
)
leaky_relu.mistake(
    "You add negative_slope * x to the positive entries too. They should stay as they are.",
    edit={"0, X,": "0, X + negative_slope * X,"},
)
leaky_relu.mistake(
    "You return the slopes, 1 and negative_slope. That is the derivative, not the value.",
    edit={"X, negative_slope * X": "1.0, negative_slope"},
)
leaky_relu.mistake(
    "The gradient passes whole through negative entries, because autograd did not see you shrink "
    "them. .data, .detach() and torch.no_grad() hide a change from it.",
    edit={"negative_slope * X": "X + (negative_slope * X - X).detach()"},
)
