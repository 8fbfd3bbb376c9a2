"""What the demo computes. `own` holds the student's functions, and they do all the learning."""

from dataclasses import dataclass
from types import SimpleNamespace

import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import Tensor

TRUE_W, TRUE_B = [2.0, -3.4], 4.2
HOUSES = 1000
# With standard normal features and one batch, descent diverges from a rate of about 2.
RATES = {"too small": 0.03, "good": 0.5, "too large": 2.2}
ACTIVATIONS = ["relu", "leaky_relu", "sigmoid", "tanh"]

# BATCH_SIZE divides SEEN: a short last batch of a few digits can undo an epoch's work.
SEEN, BATCH_SIZE, EPOCHS, LR = 1350, 50, 40, 0.75
CLASSES, HIDDEN_UNITS, FULL_INK = 10, 256, 16
CREDIT = "Digits: E. Alpaydin and C. Kaynak, UCI Machine Learning Repository."


@dataclass
class Fit:
    prices: Tensor
    predicted: Tensor
    parameters: dict[str, list[float]]  # w[0], w[1] and b, by where they come from

    def __str__(self) -> str:
        return "\n".join(
            f"{source:<13}w = [{area:.4f}, {age:.4f}], b = {b:.4f}"
            for source, (area, age, b) in self.parameters.items()
        )


def houses(own: SimpleNamespace) -> tuple[Tensor, Tensor]:
    return own.synthetic_data(torch.tensor(TRUE_W), TRUE_B, HOUSES)


def fit_houses(own: SimpleNamespace) -> Fit:
    X, y = houses(own)
    w, b, _ = own.train_linreg(X, y, 0.03, 5, 10)
    exact = own.closed_form(torch.cat([X, torch.ones(HOUSES, 1)], dim=1), y)
    parameters = {
        "truth": [*TRUE_W, TRUE_B],
        "SGD": [*w.flatten().tolist(), b.item()],
        "closed form": exact.flatten().tolist(),
    }
    return Fit(y.detach(), own.linreg(X, w, b).detach(), parameters)


@dataclass
class Rates:
    losses: dict[str, list[float]]

    def __str__(self) -> str:
        return "\n".join(
            f"{label:<23}loss {losses[-1]:.3g} after {len(losses)} steps"
            for label, losses in self.losses.items()
        )


def compare_rates(own: SimpleNamespace) -> Rates:
    X, y = houses(own)
    runs = {
        f"lr = {lr} ({verdict})": own.train_linreg(X, y, lr, 20, HOUSES)
        for verdict, lr in RATES.items()
    }
    return Rates({label: losses for label, (_, _, losses) in runs.items()})


@dataclass
class Activations:
    x: Tensor
    curves: dict[str, tuple[Tensor, Tensor]]  # values and slopes

    def __str__(self) -> str:
        return "\n".join(
            f"{name:<13}slope from {slopes.min():.2f} to {slopes.max():.2f}"
            for name, (_, slopes) in self.curves.items()
        )


def trace_activations(own: SimpleNamespace) -> Activations:
    x = torch.linspace(-5, 5, 400, requires_grad=True)  # an even count steps over the kink at 0
    curves = {}
    for name in ACTIVATIONS:
        # The usual negative slope of 0.01 is too slight to see.
        values = own.leaky_relu(x, 0.1) if name == "leaky_relu" else getattr(own, name)(x)
        curves[name] = values.detach(), torch.autograd.grad(values.sum(), x)[0]
    return Activations(x.detach(), curves)


@dataclass
class Reading:
    """How a model reads the digits that it was not trained on."""

    model: str
    losses: list[float]
    images: Tensor
    labels: Tensor
    probabilities: Tensor
    accuracy: float

    @property
    def headline(self) -> str:
        return f"{self.model} reads {self.accuracy:.1%} of {len(self.labels)} unseen digits right"

    def __str__(self) -> str:
        return f"{self.headline}.\n{CREDIT}"


def digits() -> list[Tensor]:
    """Images to train on and to test on, and then their labels. Every student gets one split,
    so that accuracies can be compared."""
    data = load_digits()
    images = (data.images / FULL_INK).astype("float32")
    sets = train_test_split(
        images, data.target, train_size=SEEN, stratify=data.target, random_state=0
    )
    return [torch.tensor(part) for part in sets]


def centred_rows(own: SimpleNamespace, seen: Tensor, unseen: Tensor) -> list[Tensor]:
    """Subtracting the average training image makes training much steadier."""
    return [own.flatten(images - seen.mean(0)) for images in (seen, unseen)]


def read_with_softmax(own: SimpleNamespace) -> Reading:
    seen, unseen, y_train, y_test = digits()
    X_train, X_test = centred_rows(own, seen, unseen)
    W, b, losses = own.train_softmax(X_train, y_train, CLASSES, LR, EPOCHS, BATCH_SIZE)
    return reading(own, "Softmax regression", losses, unseen, y_test, X_test @ W + b)


def read_with_mlp(own: SimpleNamespace) -> Reading:
    seen, unseen, y_train, y_test = digits()
    X_train, X_test = centred_rows(own, seen, unseen)
    params = own.init_params(X_train.shape[1], HIDDEN_UNITS, CLASSES)
    losses = own.train_mlp(params, X_train, y_train, LR, EPOCHS, BATCH_SIZE)
    return reading(own, "The MLP", losses, unseen, y_test, own.mlp_forward(X_test, *params))


def reading(
    own: SimpleNamespace,
    model: str,
    losses: list[float],
    images: Tensor,
    labels: Tensor,
    logits: Tensor,
) -> Reading:
    probabilities = own.softmax(logits).detach()
    return Reading(model, losses, images, labels, probabilities, own.accuracy(logits, labels))
