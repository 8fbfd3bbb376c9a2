"""What chance alone never puts in a tensor, and narrow faults need: ties, zeros, equal rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

Array = Any
Pattern = Callable[[Array, Generator, float, float], Array]


def some(values: Array, rng: Generator) -> Array:
    """A mask with at least one entry set."""
    chance = rng.random(values.shape)
    return chance <= max(0.3, chance.min())


def ties(values: Array, rng: Generator, low: float, high: float) -> Array:
    return rng.choice(values.ravel()[:3], values.shape)


def tied_maximum(values: Array, rng: Generator, low: float, high: float) -> Array:
    return np.where(some(values, rng), values.max(axis=-1, keepdims=True), values)


def constant(values: Array, rng: Generator, low: float, high: float) -> Array:
    return np.full_like(values, rng.choice([values.flat[0], values.flat[0], 1]))


def constant_row(values: Array, rng: Generator, low: float, high: float) -> Array:
    values[rng.integers(len(values))] = rng.choice([0, values.flat[0]])
    return values


def constant_column(values: Array, rng: Generator, low: float, high: float) -> Array:
    return constant_row(values.T, rng, low, high).T


def repeated_row(values: Array, rng: Generator, low: float, high: float) -> Array:
    values[rng.choice([1 % len(values), -1, slice(None)])] = values[0]  # type: ignore[arg-type]
    return values


def repeated_column(values: Array, rng: Generator, low: float, high: float) -> Array:
    return repeated_row(values.T, rng, low, high).T


def some_zeros(values: Array, rng: Generator, low: float, high: float) -> Array:
    return np.where(some(values, rng), 0, values)


def all_zeros(values: Array, rng: Generator, low: float, high: float) -> Array:
    return np.zeros_like(values)


def negative(values: Array, rng: Generator, low: float, high: float) -> Array:
    return -abs(values) if low < 0 else values


def positive(values: Array, rng: Generator, low: float, high: float) -> Array:
    return abs(values) if high > 0 else values


def boundaries(values: Array, rng: Generator, low: float, high: float) -> Array:
    return np.where(some(values, rng), rng.choice([low, high], values.shape), values)


def ordered(values: Array, rng: Generator, low: float, high: float) -> Array:
    return np.sort(values, axis=None)[:: rng.choice([1, -1])].reshape(values.shape).copy()


def mixed_magnitudes(values: Array, rng: Generator, low: float, high: float) -> Array:
    return values * 10.0 ** -rng.integers(0, 6, values.shape)


def opposites(values: Array, rng: Generator, low: float, high: float) -> Array:
    """Each row adds up to 0."""
    return (values - values[..., ::-1]) / 2 if low == -high else values


def symmetric(values: Array, rng: Generator, low: float, high: float) -> Array:
    is_square = values.ndim == 2 and len(values) == len(values.T)
    return np.maximum(values, values.T if is_square else values[..., ::-1])


PATTERNS: list[Pattern] = [
    negative,
    positive,
    some_zeros,
    ties,
    tied_maximum,
    repeated_row,
    repeated_column,
    constant_row,
    constant_column,
    constant,
    all_zeros,
    ordered,
    opposites,
    symmetric,
    boundaries,
    mixed_magnitudes,
]
# In a case that has patterns at all, a tensor draws one of each.
FIRST: list[Pattern | None] = [*[None] * 8, *PATTERNS]
SECOND: list[Pattern | None] = [*[None] * 32, *PATTERNS]
FOR_INTEGERS: list[Pattern | None] = [*[None] * 5, repeated_row, ordered, boundaries, all_zeros]
