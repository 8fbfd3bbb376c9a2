import torch

from grader.kit import Part

from .shared.elementwise import STABILITY, add_activation_checks

HINTS = [
    "Write one of the lesson's formulas with torch.exp first. That earns most of the points.",
    "The second form has the denominator of sigmoid(2x). Can you write all of it with sigmoid?",
    "Call that denominator D. The numerator, 1 - exp(-2x), is 2 - D.",
]

tanh = Part("tanh", banned=["tanh"])
add_activation_checks(
    tanh,
    torch.tanh,
    value="Each entry is (exp(x) - exp(-x)) / (exp(x) + exp(-x)).",
    slope="Autograd gives the slope 1 - t * t, where t is tanh(x).",
    at_zero="At exactly 0, the slope is 1.",
    bounded=True,
    points=STABILITY,
)

RESULT = "2 * torch.sigmoid(2 * X) - 1"
UP, DOWN = "X.exp()", "(-X).exp()"

tanh.mistake(
    "From x = -45 downwards, exp(-2x) overflows to infinity, and inf / inf is NaN. That form, "
    "which the book gives, is safe only for x >= 0. How does tanh(-x) follow from tanh(x)?",
    edit={RESULT: "(1 - torch.exp(-2 * X)) / (1 + torch.exp(-2 * X))"},
)
tanh.mistake(
    "From x = 45 upwards, exp(2x) overflows to infinity, and inf / inf is NaN. That form is safe "
    "only for x <= 0. How does tanh(x) follow from tanh(-x)?",
    edit={RESULT: "(torch.exp(2 * X) - 1) / (torch.exp(2 * X) + 1)"},
)
tanh.mistake(
    "You clamp x where the curve is not flat yet, so it never gets near enough to -1 and 1.",
    edit={"X)": [f"X.clamp(-{limit}, {limit}))" for limit in range(2, 7)]},
)
tanh.mistake(
    "You compute tanh(x / 2). The factor 2 in the exponent, or inside sigmoid, is missing.",
    edit={"2 * X": "X"},
)
tanh.mistake(
    "Your curve starts from 0, as sigmoid's does. tanh runs from -1 to 1.",
    edit=[{" - 1": ""}, {" - 1": "", "2 * torch": "torch", "2 * X": ["2 * X", "X"]}],
)
tanh.mistake(
    "Your curve runs from -1 to 0. sigmoid has to be stretched to twice its height first.",
    edit={"2 * torch": "torch"},
)
tanh.mistake("You compute tanh(|x|), and never put the sign back.", edit={"X)": "X.abs())"})
tanh.mistake(
    "Your numerator and denominator are swapped. The difference goes on top.",
    edit={RESULT: f"({UP} + {DOWN}) / ({UP} - {DOWN})"},
)
tanh.mistake(
    "That is tan, the tangent of an angle. tanh is made of exponentials.", edit={RESULT: "X.tan()"}
)
tanh.mistake(
    "You cut x off at -1 and 1. tanh bends smoothly towards them.", edit={RESULT: "X.clamp(-1, 1)"}
)
tanh.mistake(
    "You return 1 - t * t, which is tanh's derivative, not its value.",
    edit={RESULT: f"1 - ({RESULT}) ** 2"},
)
tanh.mistake(
    "Your backward gives 1 - x * x. In 1 - t * t, t is the output, not the input.",
    edit={RESULT: f"({RESULT}).detach() + (X - X.detach()) * (1 - X * X).detach()"},
)
tanh.mistake(
    "Brackets are missing: / is done before + and -, so only a part is divided.",
    edit={
        RESULT: [
            f"{UP} - {DOWN} / ({UP} + {DOWN})",
            f"({UP} - {DOWN}) / {UP} + {DOWN}",
            f"{UP} - {DOWN} / {UP} + {DOWN}",
        ]
    },
)
