"""A right answer meets about 500 comparisons of grader.kit.chance, so it fails by bad luck less
than once in 10 million runs."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from grader.kit import (
    Part,
    Student,
    expect,
    expect_close,
    expect_tensor,
    expect_tuple,
    one_of,
    size,
    tensor,
)
from grader.kit.chance import are_independent, expect_normal, has_spread

HINTS = [
    "Three steps: draw X with torch.randn, work out the exact labels, and add noise to them.",
    "X @ w has shape (n,). Make it a column before you add a column of noise.",
    "Noise is noise_std times standard normal numbers. torch.randn_like keeps dtype and device.",
]

synthetic_data = Part("synthetic_data")

SyntheticData = Callable[..., tuple[Tensor, Tensor]]

MODEL: dict[str, Any] = {"w": tensor("d"), "b": one_of(4.25, -1.5, 0.0)}
HOUSES: dict[str, Any] = {"w": torch.tensor([2.0, -1.5]), "b": 4.25}
MANY = 10_000
FAINT = 2.0**-40  # noise that is lost in rounding


def data_in(result: Any, w: Tensor, n: int) -> tuple[Tensor, Tensor]:
    X, y = expect_tuple(result, "X, y")
    if isinstance(X, Tensor) and isinstance(y, Tensor) and n > 1:
        mistakes: dict[Any, str] = {
            ((n, len(w)), (n,)): "y is a plain list of numbers. Reshape it into a column.",
            ((n, len(w)), (n, n)): "Shapes (n,) and (n, 1) met and broadcast to (n, n). "
            "Give the labels and the noise the same shape first.",
            ((n, 1), (n, len(w))): "You return y first. The order is X, y.",
        }
        mistake = mistakes.get((tuple(X.shape), tuple(y.shape))) if len(w) not in (1, n) else None
        message = f"X and y have shapes {tuple(X.shape)} and {tuple(y.shape)}."
        expect(not mistake, message, expected=((n, len(w)), (n, 1)), mistake=mistake)
    X, y = expect_tensor(X, (n, len(w)), "X"), expect_tensor(y, (n, 1), "y")
    expect(X.isfinite().all() and y.isfinite().all(), "A number is NaN or infinite.", got=result)
    return X, y


def noise_in(X: Tensor, y: Tensor, w: Tensor, b: float) -> Tensor:
    return y.double() - X.double() @ w.double()[:, None] - b


@synthetic_data.check("value", basic=True, always=[HOUSES | {"num_examples": 3}])
def shapes(student: Student, w: Tensor, b: float, num_examples: int) -> None:
    """You return X of shape (n, d) and y of shape (n, 1)."""
    data_in(student.synthetic_data(w, b, num_examples), w, num_examples)


@synthetic_data.check("probability", basic=True, replay=False, always=[HOUSES])
def features(student: Student, w: Tensor, b: float) -> None:
    """The entries of X are independent and standard normal."""
    X = data_in(student.synthetic_data(w, b, MANY), w, MANY)[0].double()
    uniform = "X is uniform, as torch.rand is. The normal one is torch.randn."
    is_uniform = X.min() >= 0 and X.max() <= 1 and abs(X.std() - 12**-0.5) < 0.02
    expect_normal(X, 1, "X", uniform if is_uniform else "Your features are shifted or scaled.")
    expect(
        are_independent(X) and len(X.sum(dim=1).unique()) > 0.9 * MANY,
        "The entries of X depend on each other.",
        mistake="You repeat or sort numbers in X. Each entry needs a draw of its own.",
    )


def wrong_noise(X: Tensor, noise: Tensor, w: Tensor, b: float, noise_std: float) -> str | None:
    """Reads the mistake off the line that fits the noise best."""
    slopes = torch.linalg.pinv((X - X.mean(dim=0)).double()) @ noise
    mean, std = float(noise.mean()), float(noise.std())

    def near(value: float, target: float) -> bool:
        return abs(value - target) < 0.06 * abs(target)

    if slopes.norm() > 0.08 * std + 1e-4:
        if (slopes - b).norm() < 0.1 * abs(b):
            return "You add the bias to the weights. It is added after the product."
        is_unrelated = (slopes[:, 0] + w).norm() < 0.1 * w.norm()
        return "y does not depend on the X that you return." if is_unrelated else None
    signs = {
        "The bias is missing.": near(mean, -b),
        "You subtract the bias. It is added.": near(mean, -2 * b),
        "You add the bias once for each feature.": near(mean, (len(w) - 1) * b),
        "Your noise is uniform, as torch.rand is. The normal one is torch.randn.": (
            near(mean, noise_std / 2) and near(std, noise_std / 12**0.5)
        ),
        "There is no noise in y. Is it missing, or added to X before y is computed?": (
            std < 1e-5 and abs(mean) < 1e-5
        ),
        "You add noise_std itself. It is the size of the noise, which must be drawn at random.": (
            std < 1e-5 and abs(mean - noise_std) < 1e-5
        ),
        "All the examples share one noise value. Each needs its own.": std < 1e-5,
        "You ignore noise_std, and always use 0.01.": near(std, 0.01) and noise_std != 0.01,
        "You do not multiply the noise by noise_std.": near(std, 1),
        "You add the noise to X before the product. It belongs on y.": (
            near(std, noise_std * float(w.norm()))
        ),
        "You take noise_std for a variance. It is the standard deviation itself.": (
            near(std, noise_std**2) or near(std, noise_std**0.5)
        ),
    }
    return next((mistake for mistake, holds in signs.items() if holds), None)


def expect_noise(result: Any, w: Tensor, b: float, noise_std: float, cause: str = "") -> None:
    X, y = data_in(result, w, MANY)
    noise = noise_in(X, y, w, b)
    mistake = cause or wrong_noise(X, noise, w, b, noise_std)
    expect_normal(noise, noise_std, "The noise, y - (X w + b),", mistake)
    expect(
        are_independent(torch.cat([X, noise / noise_std], dim=1)),
        "The noise depends on X, or on the noise of the example before.",
        mistake="You use the same random numbers twice. The noise needs draws of its own.",
    )


@synthetic_data.check(
    "probability", basic=True, replay=False, always=[HOUSES | {"noise_std": s} for s in (0.25, 3.0)]
)
def noise(student: Student, w: Tensor, b: float, noise_std: float) -> None:
    """y is X w + b, plus independent normal noise with standard deviation noise_std."""
    expect_noise(student.synthetic_data(w, b, MANY, noise_std), w, b, noise_std)


def expect_no_noise(result: Any, w: Tensor, b: float, n: int, mistake: str | None = None) -> None:
    X, y = data_in(result, w, n)
    exact = X.double() @ w.double()[:, None] + b
    terms = X.double().abs() @ w.double().abs()[:, None] + abs(b)
    expect_close(y, exact, "y", scale=terms / 10, slack=10 * FAINT, mistake=mistake)


@synthetic_data.check("value", basic=True, num_examples=size("n"), **MODEL)
def labels(student: Student, w: Tensor, b: float, num_examples: int) -> None:
    """With hardly any noise, y is X w + b."""
    expect_no_noise(student.synthetic_data(w, b, num_examples, FAINT), w, b, num_examples)


def twice(synthetic_data: SyntheticData, w: Tensor, b: float) -> Any:
    return synthetic_data(w, b, 8, 1.0), synthetic_data(w, b, 8, 1.0)


@synthetic_data.check("probability", basic=True, replay=False, always=[HOUSES])
def fresh(student: Student, w: Tensor, b: float) -> None:
    """Each call draws new features and new noise."""
    first, second = (data_in(result, w, 8) for result in student.run(twice, w, b))
    mistake = "Every call gives the same numbers. Do you set a seed, or keep them between calls?"
    expect(not torch.equal(first[0], second[0]), "Two calls give the same X.", mistake=mistake)
    gap = noise_in(*first, w, b) - noise_in(*second, w, b)
    expect(gap.abs().max() > 1e-4, "Two calls give the same noise.", mistake=mistake)


def reseeded(synthetic_data: SyntheticData, w: Tensor, b: float) -> Any:
    results = []
    for noise_std in ([0.01], [0.01], []):
        torch.default_generator.manual_seed(0)
        results.append(synthetic_data(w, b, 8, *noise_std))
    return results


@synthetic_data.check("probability", replay=False, always=[HOUSES])
def default_noise(student: Student, w: Tensor, b: float) -> None:
    """noise_std is 0.01 unless it is given."""
    cause = "Your noise is right when noise_std is given, but its default is not 0.01."
    expect_noise(student.synthetic_data(w, b, MANY), w, b, 0.01, cause)
    given, again, default = (data_in(r, w, 8)[1] for r in student.run(reseeded, w, b))
    if torch.equal(given, again):  # torch's generator is the only one in use, so we can be exact
        expect_close(
            default, given, "With the same seed and no noise_std, y", scale=0, mistake=cause
        )


def one_by_one(synthetic_data: SyntheticData, w: Tensor, b: float) -> Any:
    return [synthetic_data(w, b, 1, noise_std=2.0) for _ in range(40)]


@synthetic_data.check("probability", replay=False, always=[{"w": torch.zeros(1), "b": 0.0}])
def single_examples(student: Student, w: Tensor, b: float) -> None:
    """A single example is as random as one of many, also when w and b are 0."""
    pairs = [data_in(result, w, 1) for result in student.run(one_by_one, w, b)]
    X, y = map(torch.cat, zip(*pairs, strict=True))
    expect(
        has_spread(X) and has_spread(y, 2),
        f"Over 40 calls, X and y have standard deviations {X.std():.3g} and {y.std():.3g}, "
        "not 1 and 2.",
        mistake="You centre or rescale the numbers that you drew. Leave them as they come.",
    )


def noiseless(synthetic_data: SyntheticData, w: Tensor, b: float) -> Any:
    try:
        data = [synthetic_data(w, b, 3, 0.0)]
    except ValueError:  # torch.distributions.Normal refuses a standard deviation of 0
        data = []
    return data


@synthetic_data.check("value", replay=False, always=[HOUSES])
def no_noise(student: Student, w: Tensor, b: float) -> None:
    """A noise_std of 0 adds no noise."""
    for result in student.run(noiseless, w, b):
        mistake = "You replace a noise_std of 0 by another, as `or` and `if not` do."
        expect_no_noise(result, w, b, 3, mistake)
