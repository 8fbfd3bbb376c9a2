from typing import Any

from torch import Tensor

from grader.kit import Draw, Part, Reference, Student, expect_close, expect_gradient, one_of, tensor

HINTS = [
    "Subtract, square and halve, entry by entry. Take no sum and no mean.",
    "Before you subtract, give y the shape of y_hat. Look up reshape.",
]

squared_loss = Part("squared_loss", banned=["mse_loss"])


def same_shape(draw: Draw) -> Tensor:
    return draw.tensor(draw.inputs["y_hat"].shape)


def other_shape(draw: Draw) -> Tensor:
    return draw.tensor("n" if draw.inputs["y_hat"].dim() == 2 else "n 1")


EITHER_SHAPE = one_of(tensor("n 1"), tensor("n"))
ALIKE: dict[str, Any] = {"y_hat": EITHER_SHAPE, "y": same_shape}
MIXED: dict[str, Any] = {"y_hat": EITHER_SHAPE, "y": other_shape}
FACTORS = one_of(1e6, 1e-8, 100.0, 1e-3, 0.0)


@squared_loss.check("value", basic=True, points=3.25, **ALIKE)
def values(student: Student, reference: Reference, y_hat: Tensor, y: Tensor) -> None:
    """Each example's loss is (y_hat - y)**2 / 2."""
    terms = reference.squared_loss(y_hat.abs(), -y.abs())  # multiplying out the square is honest
    right = reference.squared_loss(y_hat, y)
    expect_close(student.squared_loss(y_hat, y), right, scale=terms / 50)


@squared_loss.check("value", basic=True, points=2.75, cases=80, **MIXED)
def mixed_shapes(student: Student, reference: Reference, y_hat: Tensor, y: Tensor) -> None:
    """When one input is (n,) and the other (n, 1), the result has the shape of y_hat."""
    values(student, reference, y_hat, y)


@squared_loss.check("gradient", points=1.5, cases=50, **ALIKE)
def gradient(student: Student, reference: Reference, y_hat: Tensor, y: Tensor) -> None:
    """Autograd gives the right gradient for both inputs."""
    expect_gradient(student.squared_loss, reference.squared_loss, y_hat, y)


@squared_loss.check("gradient", points=0.5, cases=20, replay=["device"], **MIXED)
def mixed_gradient(student: Student, reference: Reference, y_hat: Tensor, y: Tensor) -> None:
    """The gradient is right when one input is (n,) and the other (n, 1)."""
    gradient(student, reference, y_hat, y)


@squared_loss.check("value", points=0.5, cases=30, replay=["device"], **ALIKE, factor=FACTORS)
def extreme_values(
    student: Student, reference: Reference, y_hat: Tensor, y: Tensor, factor: float
) -> None:
    """It is right for huge and tiny inputs, and for zeros."""
    values(student, reference, y_hat * factor, y * factor)


@squared_loss.check("gradient", points=0.5, cases=15, replay=["device"], y=EITHER_SHAPE)
def perfect_prediction(student: Student, reference: Reference, y: Tensor) -> None:
    """Where the prediction equals the label, the loss and its gradient are 0."""
    values(student, reference, y, y)
    gradient(student, reference, y, y)


RESHAPED = "y.reshape(y_hat.shape)"
SQUARE = "torch.square(error)"

squared_loss.mistake(
    "Shapes (n,) and (n, 1) met and broadcast to (n, n). Give both the same shape first.",
    edit={RESHAPED: "y"},
)
squared_loss.mistake(
    "You give y one fixed shape, but y_hat may have the other. Then they broadcast to (n, n).",
    edit={"(y_hat.shape)": ["(-1)", "(-1, 1)"]},
)
squared_loss.mistake(
    "You handle a y_hat of (n, 1) with a y of (n,), but not the other way round.",
    edit={RESHAPED: "(y[:, None] if y.dim() < y_hat.dim() else y)"},
)
squared_loss.mistake(
    "Your result has the shape of y. It should have that of y_hat.",
    edit={f"y_hat - {RESHAPED}": "y_hat.reshape(y.shape) - y"},
)
squared_loss.mistake("The half is missing.", edit={" / 2": ""})
squared_loss.mistake(
    "You return the mean of the losses, as some versions of the book do. Here each example keeps "
    "its own loss on purpose: the training loop adds them up.",
    edit={SQUARE: f"{SQUARE}.mean()"},
)
squared_loss.mistake(
    "You return the sum of the losses, where each is wanted separately.",
    edit={SQUARE: f"{SQUARE}.sum()"},
)
squared_loss.mistake(
    "You halve before you square, which gives a quarter.", edit={"(error) / 2": "(error / 2)"}
)
squared_loss.mistake(
    "The error is not squared. A power is written **.",
    edit={"torch.square": ["torch.abs", "", "2 * "]},
)
squared_loss.mistake(
    "You square before you subtract. It is the difference that is squared.",
    edit={"y_hat - y.": "y_hat**2 - (y**2).", "torch.square": ""},
)
squared_loss.mistake(
    "You add the label to the prediction. The error is their difference.", edit={" - ": " + "}
)
squared_loss.mistake(
    "You divide by the number of examples. Each example's loss depends on that example alone.",
    edit={"/ 2": "/ 2 / len(y)"},
)
squared_loss.mistake(
    "You divide with //, which rounds down to a whole number.", edit={"/ 2": "// 2"}
)
squared_loss.mistake(
    "You add a small constant, which hides a tiny loss. Nothing here needs a guard.",
    edit={"/ 2": [f"/ 2 + 1e-{digits}" for digits in (12, 10, 9, 8, 7, 6)]},
)
squared_loss.mistake(
    "Only y is squared, since ** comes before -. Put the difference in brackets.",
    edit=[
        {RESHAPED: f"{RESHAPED} ** 2", "torch.square": ""},
        {RESHAPED: f"{RESHAPED} ** 2 / 2", f"{SQUARE} / 2": "error"},
    ],
)
