import torch

from grader.kit import Part

from .shared.elementwise import STABILITY, add_activation_checks

HINTS = [
    "Write the formula with torch.exp first. That earns most of the points.",
    "The lesson gives two forms. For which x is the exponent of each at most 0, and so safe?",
    "torch.where computes both its branches, so use it to choose the exponent, before exp. "
    "Avoid abs: its slope at 0 is 0.",
]

sigmoid = Part("sigmoid", banned=["sigmoid", "expit", "logsigmoid", "tanh"])
add_activation_checks(
    sigmoid,
    torch.sigmoid,
    value="Each entry is 1 / (1 + exp(-x)).",
    slope="Autograd gives the slope s * (1 - s), where s is sigmoid(x).",
    at_zero="At exactly 0, the slope is 0.25.",
    bounded=True,
    points=STABILITY,
)

RESULT = "torch.where(on_right, 1, small) / (1 + small)"
TEXTBOOK = "1 / (1 + torch.exp(-X))"

sigmoid.mistake(
    "From x = -89 downwards, exp(-x) overflows to infinity. The value survives, as 1 / inf is 0, "
    "but the chain rule then multiplies that infinity by 0, which is NaN. Can you keep the "
    "exponent from growing large when x is negative? The book's formula has this fault too.",
    edit={RESULT: TEXTBOOK},
)
sigmoid.mistake(
    "Both forms are computed for every entry, as in torch.where, and the one that you throw away "
    "overflows. Autograd multiplies that infinity by 0, which is NaN. Choose before you take exp.",
    edit={RESULT: f"torch.where(on_right, {TEXTBOOK}, X.exp() / (1 + X.exp()))"},
)
sigmoid.mistake(
    "float64 only moves the overflow of exp to 710, and there the slope is 0 * inf, which is NaN. "
    "Can you keep the exponent from growing large?",
    edit={RESULT: "(1 / (1 + torch.exp(-X.double()))).to(X.dtype)"},
)
sigmoid.mistake(
    "You clamp x where the curve is not flat yet, so it never gets near enough to 0 and 1.",
    edit={
        "on_right = ": [f"X = X.clamp(-{limit}, {limit})\non_right = " for limit in range(4, 12)]
    },
)
sigmoid.mistake(
    "You keep the result away from 0 and 1. It has to come as near to them as the formula does.",
    edit={RESULT: [f"({RESULT}).clamp({gap}, {1 - gap})" for gap in (1e-4, 1e-3, 1e-2)]},
)
sigmoid.mistake(
    "A guard in the denominator changes the result. The denominator is at least 1 without it.",
    edit={RESULT: [f"1 / (1 + torch.exp(-X.clamp(min=-50)) + 1e-{digits})" for digits in (4, 3)]},
)
sigmoid.mistake(
    "Your curve falls from 1 to 0, where it should rise. Look at the sign of the exponent.",
    edit={"1, small)": "small, 1)"},
)
sigmoid.mistake(
    "You give x and -x the same result, so only one side of 0 is right. The other needs its own "
    "formula: sigmoid(-x) = 1 - sigmoid(x).",
    edit={"torch.where(on_right, 1, small)": ["1", "small"]},
)
sigmoid.mistake(
    "Without brackets, 1 / 1 + exp(-x) divides by the 1 alone.",
    edit={RESULT: "1 / 1 + torch.exp(-X)"},
)
sigmoid.mistake(
    "Your denominator subtracts the exponential. It should add it.",
    edit={RESULT: "1 / (1 - torch.exp(-X))"},
)
sigmoid.mistake(
    "You return s * (1 - s), which is sigmoid's derivative, not its value.",
    edit={RESULT: "small / (1 + small) ** 2"},
)
sigmoid.mistake(
    "Your masks, X > 0 and X < 0, both leave out 0 itself.",
    edit={"torch.where(on_right, 1, small)": "((X > 0) + (X < 0) * small)"},
)
sigmoid.mistake(
    "Your masks, X >= 0 and X <= 0, both hold 0, so it is counted twice.",
    edit={"torch.where(on_right, 1, small)": "((X >= 0) + (X <= 0) * small)"},
)
sigmoid.mistake(
    "Your backward gives x * (1 - x). In s * (1 - s), s is the output, not the input.",
    edit={RESULT: f"({RESULT}).detach() + (X - X.detach()) * (X * (1 - X)).detach()"},
)


@sigmoid.mistake(least=[0, -torch.inf])
def one_shift_for_all(X: torch.Tensor, *, least: float) -> torch.Tensor:
    """You shift every entry by the largest of the whole tensor, so one far below it underflows to
    0 / 0. Each entry is a softmax of its own."""
    top = X.detach().max().clamp(min=least)
    return (X - top).exp() / ((X - top).exp() + (-top).exp())
