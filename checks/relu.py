import torch

from grader.kit import Part

from .shared.elementwise import add_activation_checks

HINTS = [
    "Treat all entries at once. Python's `if` and `max` cannot; a comparison such as X > 0 can.",
    "Look up torch.clamp, torch.where or torch.maximum. Each returns a new tensor.",
]

relu = Part("relu", banned=["relu", "leaky_relu", "threshold"])
add_activation_checks(
    relu,
    torch.relu,
    value="Negative entries become 0, and the others stay as they are.",
    slope="The slope is 1 where x > 0, and 0 where x < 0.",
    at_zero="At exactly 0, the slope is a number from 0 to 1.",
)

CLAMP = "torch.clamp(X, min=0)"
GUARDS = [f"1e-{digits}" for digits in (15, 12, 10, 9, 8, 7, 6, 5, 4, 3)]

relu.mistake(
    "You limit the values from above too. relu has no ceiling.",
    edit={"min=0": [f"min=0, max={cap}" for cap in (1, 6, 10, 100, 255, 1000)]},
)
relu.mistake(
    "You keep the negative entries, and set the positive ones to 0. It is the other way round.",
    edit={"min=": "max="},
)
relu.mistake(
    "You return |x|. A negative entry should become 0, not positive.", edit={CLAMP: "X.abs()"}
)
relu.mistake(
    "You return the mask of 0s and 1s, which is relu's derivative, not its value.",
    edit={CLAMP: ["(X > 0).to(X.dtype)", "X > 0"]},
)
relu.mistake(
    "In torch.max(X, 0), the 0 is a dimension to search along, not a number to compare with.",
    edit={CLAMP: ["torch.max(X, 0)", "torch.max(X, 0).values"]},
)
relu.mistake(
    "Your negative entries shrink, but do not become 0. That is leaky_relu.",
    edit={CLAMP: ["torch.maximum(X, 0.01 * X)", "torch.maximum(X, 0.1 * X)"]},
)
relu.mistake(
    "You clamp at a small positive number. The floor is exactly 0.",
    edit={"min=0": [f"min={least}" for least in GUARDS]},
)
relu.mistake(
    "You set small positive entries to 0 as well. The threshold is exactly 0.",
    edit={CLAMP: [f"X * (X > {least})" for least in [*GUARDS, 1]]},
)
relu.mistake(
    "The gradient passes through negative entries, because autograd did not see you zero them. "
    ".data, .detach() and torch.no_grad() hide a change from it.",
    edit={CLAMP: f"X + ({CLAMP} - X).detach()"},
)
relu.mistake(
    "You divide by x or |x|, which at 0 is 0 / 0.", edit={CLAMP: "X * (1 + X / X.abs()) / 2"}
)
relu.mistake(
    "X[mask] drops the other entries, and the shape with them. They should stay, as zeros.",
    edit={CLAMP: "X[X > 0]"},
)
