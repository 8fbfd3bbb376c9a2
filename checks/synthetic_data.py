"""A right answer meets fewer than 10,000 comparisons of grader.kit.chance, so it fails by bad luck
less than once in a million runs."""

import math
from collections.abc import Callable
from typing import Any

import torch
from hypothesis import strategies as st
from torch import Tensor

from grader.kit import (
    Message,
    Part,
    Student,
    expect,
    expect_close,
    expect_tensor,
    expect_tuple,
    number,
    one_of,
    showing,
    size,
    tensor,
)
from grader.kit.chance import are_independent, expect_normal, has_spread, is_centred
from grader.kit.student import Failure

HINTS = [
    "Three steps: draw X with torch.randn, work out the exact labels, and add noise to them.",
    "X @ w has shape (n,). Make it a column before you add a column of noise.",
    "Noise is noise_std times standard normal numbers. torch.randn_like keeps dtype and device.",
]

synthetic_data = Part("synthetic_data", is_random=True)

SyntheticData = Callable[..., tuple[Tensor, Tensor]]

MODEL: dict[str, Any] = {"w": tensor("d"), "b": number(-5, 5), "num_examples": size("n")}
# With these numbers, no two mistakes leave noise of the same mean and spread.
HOUSES: dict[str, Any] = {"w": torch.tensor([2.0, -3.4]), "b": 4.2}
MANY = st.integers(1000, 1500)
NOISE = "The noise, y - (X w + b),"

FLAT = "y is a plain list of numbers. Reshape it into a column."
UNIFORM_X = "X is uniform, as torch.rand is. The normal one is torch.randn."
UNIFORM_NOISE = "Your noise is uniform, as torch.rand is. The normal one is torch.randn."
NO_BIAS = "The bias is missing."
NO_NOISE = "There is no noise in y. Is it missing, or added to X before y is computed?"
FIXED_NOISE = "You ignore noise_std, and always use the book's 0.01."
UNSCALED = "You do not multiply the noise by noise_std."


def data_in(result: Any, w: Tensor, n: int) -> tuple[Tensor, Tensor]:
    X, y = expect_tuple(result, "X, y")
    if isinstance(X, Tensor) and isinstance(y, Tensor) and n > 1 and len(w) not in (1, n):
        mistakes: dict[Any, str] = {
            ((n, len(w)), (n,)): FLAT,
            ((n, len(w)), (n, n)): "Shapes (n,) and (n, 1) met and broadcast to (n, n). "
            "Give the labels and the noise the same shape first.",
            ((n, 1), (n, len(w))): "You return y first. The order is X, y.",
        }
        mistake = mistakes.get((X.shape, y.shape))
        said = Message("y has shape {got}, not {right}.", got=tuple(y.shape), right=(n, 1))
        expect(not mistake, said, got=y, mistake=mistake)
    return expect_tensor(X, (n, len(w)), "X"), expect_tensor(y, (n, 1), "y")


@synthetic_data.check(
    "value", basic=True, points=0.75, cases=30, always=[HOUSES | {"num_examples": 3}], **MODEL
)
def shapes(student: Student, w: Tensor, b: float, num_examples: int) -> None:
    """You return X of shape (n, d) and y of shape (n, 1)."""
    data_in(student.synthetic_data(w, b, num_examples), w, num_examples)


def only_features(synthetic_data: SyntheticData, w: Tensor, num_examples: int) -> Tensor:
    X, _ = synthetic_data(w, 0.0, num_examples)
    return X


@synthetic_data.check(
    "probability",
    basic=True,
    points=1.5,
    cases=10,
    replay=["device"],
    always=[{"w": torch.arange(1.0, 7), "num_examples": 3000}],
    w=tensor("2<=d<=3"),
    num_examples=MANY,
)
def features(student: Student, w: Tensor, num_examples: int) -> None:
    """The entries of X are independent and standard normal."""
    X = expect_tensor(student.run(only_features, w, num_examples), (num_examples, len(w)), "X")
    X = X.double()
    is_uniform = X.min() >= 0 and X.max() <= 1 and abs(X.std() - 12**-0.5) < 0.02
    with showing("result.mean(), result.std()"):
        expect_normal(
            X, 1, "X", UNIFORM_X if is_uniform else "Your features are shifted or scaled."
        )
    expect(
        are_independent(X) and len(X.sum(dim=1).unique()) > 0.9 * num_examples,
        "The entries of X depend on each other.",
        mistake="You repeat or sort numbers in X. Each entry needs a draw of its own.",
    )


def wrong_noise(X: Tensor, noise: Tensor, noise_std: float) -> str | None:
    """Reads the mistake off the noise's mean, its spread, and how it goes with X."""
    w, b = HOUSES.values()
    mean, std = float(noise.mean()), float(noise.std())
    slopes, chance = X.T @ (noise - mean) / len(X), 5 * std / len(X) ** 0.5 + 1e-4
    if slopes.norm() > 2 * chance:
        if (slopes - b).norm() < 2 * chance:
            return "You add the bias to the weights. It is added after the product."
        is_unrelated = (slopes + w).norm() < 2 * chance
        return "y does not depend on the X that you return." if is_unrelated else None
    variance = "You take noise_std for a variance. It is the standard deviation itself."
    constant = "You add noise_std itself. It is the size of the noise, which is drawn at random."
    on_features = "You add the noise to X before the product. It belongs on y."
    signs = [
        (-b, noise_std, NO_BIAS),
        (-2 * b, noise_std, "You subtract the bias. It is added."),
        (b, noise_std, "You add the bias more than once. Is it inside the sum over the features?"),
        (noise_std / 2, noise_std / 12**0.5, UNIFORM_NOISE),
        (0, 0, NO_NOISE),
        (noise_std, 0, constant),
        (mean, 0, "All the examples share one noise value. Each needs its own."),
        (0, 0.01, FIXED_NOISE),
        (0, 1, UNSCALED),
        (0, noise_std * float(w.norm()), on_features),
        (0, noise_std**2, variance),
        (0, noise_std**0.5, variance),
    ]
    for its_mean, its_std, mistake in signs:
        if abs(mean - its_mean) < chance and abs(std - its_std) < 0.07 * its_std + 1e-5:
            return mistake
    return None


def expect_noise(result: Any, n: int, noise_std: float, cause: str | None = None) -> None:
    X, noise = expect_tensor(result[0], (n, 2), "X").double(), result[1]
    noise = expect_tensor(noise, (n,), NOISE).double()
    with showing("(noise.mean(), noise.std())"):
        expect_normal(noise, noise_std, NOISE, cause or wrong_noise(X, noise, noise_std))
    expect(
        are_independent(torch.column_stack([X, noise / noise_std])),
        "The noise depends on X, or on the noise of the example before.",
        mistake="You use the same random numbers twice. The noise needs draws of its own.",
    )


def given_noise(
    synthetic_data: SyntheticData, w: Tensor, b: float, num_examples: int, noise_std: float
) -> Any:
    X, y = synthetic_data(w, b, num_examples, noise_std=noise_std)
    noise = y.flatten() - (X * w).sum(dim=1) - b
    return X, noise


@synthetic_data.check(
    "probability",
    basic=True,
    points=1.5,
    cases=10,
    replay=["device"],
    always=[{"num_examples": 10_000, "noise_std": 0.3}],
    **HOUSES,
    num_examples=MANY,
    noise_std=one_of(0.3, 3.0, 0.05, 7.0),
)
def noise(student: Student, **call: Any) -> None:
    """y is X w + b, plus independent normal noise with standard deviation noise_std."""
    expect_noise(student.run(given_noise, *call.values()), call["num_examples"], call["noise_std"])


def usual_noise(synthetic_data: SyntheticData, w: Tensor, b: float, num_examples: int) -> Any:
    X, y = synthetic_data(w, b, num_examples)
    noise = y.flatten() - (X * w).sum(dim=1) - b
    return X, noise


OTHER_DEFAULT = "Your noise is right when noise_std is given, but its default is not 0.01."


@synthetic_data.check(
    "probability", basic=True, points=1.25, replay=["device"], always=[HOUSES | {"n": 4000}]
)
def default_noise(student: Student, w: Tensor, b: float, n: int) -> None:
    """Without noise_std, the noise is normal with standard deviation 0.01."""
    expect_noise(student.run(usual_noise, w, b, n), n, 0.01, OTHER_DEFAULT)


def expect_labels(result: Any, w: Tensor, b: float, n: int, noise_std: float) -> None:
    X, y = data_in(result, w, n)
    products = X.double() * w
    exact, terms = products.sum(1, keepdim=True) + b, products.abs().sum(1, keepdim=True) + abs(b)
    is_replaced = noise_std == 0 and 1e-3 < (y - exact).abs().max() < 0.05 and terms.max() < 100
    mistake = "You replace a noise_std of 0 by another, as `or` and `if not` do."
    slack = 7 * noise_std  # normal noise is larger once in 4e11 times
    expect_close(
        y, exact, "y", scale=terms / 10, slack=slack, mistake=mistake if is_replaced else None
    )


@synthetic_data.check("value", basic=True, points=2, cases=120, **MODEL)
def labels(student: Student, w: Tensor, b: float, num_examples: int) -> None:
    """Each label is X w + b for the X that you return, apart from a little noise."""
    expect_labels(student.synthetic_data(w, b, num_examples), w, b, num_examples, 0.01)


@synthetic_data.check(
    "value",
    points=0.5,
    cases=90,
    **MODEL,
    noise_std=one_of(1e-12, 0.0),
    factor=one_of(1.0, 1.0, 1e4, 1e-4),
)
def no_noise(
    student: Student, w: Tensor, b: float, num_examples: int, noise_std: float, factor: float
) -> None:
    """With hardly any noise, or none, y is X w + b."""
    w, b = w * factor, b * factor
    try:
        result = student.synthetic_data(w, b, num_examples, noise_std)
    except Failure as failure:
        if noise_std == 0 and (failure.raised or "").startswith("ValueError"):
            return  # torch.distributions.Normal refuses a standard deviation of 0
        raise
    expect_labels(result, w, b, num_examples, noise_std)


def twice(synthetic_data: SyntheticData, w: Tensor) -> Any:
    X1, y1 = synthetic_data(w, 0.0, 4)
    X2, y2 = synthetic_data(w, 0.0, 4)
    return (X1, X2), (y1, y2)


@synthetic_data.check("probability", points=0.75, replay=["device"], always=[{"w": torch.zeros(2)}])
def fresh(student: Student, w: Tensor) -> None:
    """Each call draws new features and new noise. (With w and b at 0, y is the noise alone.)"""
    mistake = "Every call gives the same numbers. Do you set a seed, or keep them between calls?"
    for name, pair in zip("Xy", student.run(twice, w), strict=True):
        are_new = all(isinstance(each, Tensor) for each in pair) and not torch.equal(*pair)
        said = Message("Two calls give the same {name}.", name=name)
        expect(are_new, said, got=pair, mistake=mistake)


def pooled(
    synthetic_data: SyntheticData,
    w: Tensor,
    b: float,
    num_examples: int,
    noise_std: float,
    calls: int,
) -> Any:
    data = [synthetic_data(w, b, num_examples, noise_std) for _ in range(calls)]
    X = torch.cat([X for X, y in data])
    y = torch.cat([y for X, y in data])
    noise = y.flatten() - (X * w).sum(dim=1) - b
    return X, noise


@synthetic_data.check(
    "probability",
    points=0.5,
    cases=50,
    replay=["device"],
    always=[
        HOUSES | {"num_examples": 1, "noise_std": 2.0},
        HOUSES | {"b": 0.0, "num_examples": 4, "noise_std": 1.0},
        HOUSES | {"w": torch.zeros(2), "num_examples": 4, "noise_std": 0.5},
    ],
    **MODEL,
    noise_std=one_of(0.5, 1.0, 2.0, 0.01, 0.001, 100.0),
)
def small_samples(
    student: Student, w: Tensor, b: float, num_examples: int, noise_std: float
) -> None:
    """A few examples are as random as many are, whatever w, b and noise_std."""
    X, noise = student.run(pooled, w, b, num_examples, noise_std, math.ceil(40 / num_examples))
    mistake = "You centre or rescale the numbers that you drew. Leave them as they come."
    for name, sample, std in (("X", X.double(), 1), ("noise", noise.double(), noise_std)):
        said = Message(
            "Over several calls, {name} does not have mean 0 and standard deviation {std}.",
            name=name,
            std=std,
        )
        is_fair = is_centred(sample, std) and has_spread(sample, std)
        is_flattened = (num_examples, b) == (1, HOUSES["b"]) and not (sample.abs() > 1e-4).any()
        with showing(f"({name}.mean(), {name}.std())"):
            expect(is_fair, said, mistake=mistake if is_flattened else None)


def reseeded(synthetic_data: SyntheticData, w: Tensor) -> Any:
    torch.manual_seed(0)
    _, given = synthetic_data(w, 0.0, 3, 0.01)
    torch.manual_seed(0)
    _, again = synthetic_data(w, 0.0, 3, 0.01)
    torch.manual_seed(0)
    _, default = synthetic_data(w, 0.0, 3)
    return given, again, default


@synthetic_data.check("contract", points=0.25, replay=False, always=[{"w": torch.zeros(2)}])
def exact_default(student: Student, w: Tensor) -> None:
    """Leaving noise_std out is the same as giving 0.01."""
    given, again, default = (expect_tensor(y, (3, 1), "y") for y in student.run(reseeded, w))
    if torch.equal(given, again):  # torch's generator is the only one in use, so we can be exact
        expect_close(default, given, "With the same seed, y", scale=0, mistake=OTHER_DEFAULT)


# These know an answer that draws as the solution does, also with two slips. The checks know others.
synthetic_data.mistake(
    "Your function has no parameter noise_std. The book's has none either, but ours has it on "
    "purpose: keep the stub's `def` line, and use noise_std in place of 0.01.",
    edit={", noise_std: float = 0.01": "", "noise_std * ": "0.01 * "},
)
synthetic_data.mistake(
    "You make 1000 examples, as the book does. Use num_examples.",
    edit={"(num_examples,": "(1000,"},
)
synthetic_data.mistake(
    "You make two features, as the book does. X needs one column for each weight in w.",
    edit={"len(w)": "2"},
)
synthetic_data.mistake(FLAT, edit={".reshape(-1, 1)": ""})
synthetic_data.mistake(UNIFORM_X, edit={"randn(": "rand("})
synthetic_data.mistake(UNIFORM_NOISE, edit={"randn_like": "rand_like"})
synthetic_data.mistake(NO_BIAS, edit={" + b": ""})
synthetic_data.mistake(NO_NOISE, edit={"noise_std * ": "0 * "})
synthetic_data.mistake(FIXED_NOISE, edit={"noise_std * ": "0.01 * "})
synthetic_data.mistake(UNSCALED, edit={"noise_std * ": ""})
