"""Describes a check's inputs. An input is a function of a Draw, or a Hypothesis strategy."""

import math
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

T = TypeVar("T")


class Recipe(NamedTuple):
    """The few numbers that Hypothesis draws and shrinks. A whole case follows from them."""

    sizes: tuple[int, ...]
    digits: int  # 0 gives round numbers, which read well in a report
    choice: int
    seed: int


class Draw:
    """The source of one case's inputs."""

    def __init__(self, recipe: Recipe, seed: int) -> None:
        self.recipe = recipe
        self.rng = np.random.default_rng([seed, recipe.seed])
        self.inputs: dict[str, Any] = {}  # those made so far, for one that depends on another
        self.sizes: dict[str, int] = {}
        self.combinations = 1

    def size(self, name: str) -> int:
        """The same name gives the same size throughout a case."""
        if name.isdigit():
            return int(name)
        sizes = self.recipe.sizes
        return self.sizes.setdefault(name, sizes[len(self.sizes) % len(sizes)])

    def shape(self, names: str) -> tuple[int, ...]:
        """ "n q" or "n 1". "*" is any shape, of 0 to 3 dimensions."""
        if names == "*":
            names = self.choose(["a b", "a", "a b c", "a b", ""])
        return tuple(map(self.size, names.split()))

    def choose(self, options: Sequence[T]) -> T:
        """Takes turns from case to case, so that each option, and pair of options, is tried."""
        turn = sum(divmod(self.recipe.choice, self.combinations))
        self.combinations *= len(options)
        return options[turn % len(options)]

    def uniform(self, shape: str | tuple[int, ...], low: float = -3, high: float = 3) -> Tensor:
        """float32 numbers with few digits, and never 0, which hides too many faults."""
        step = 10.0 ** (math.floor(math.log10((high - low) / 5)) - self.recipe.digits)
        first, last = math.ceil(low / step), math.floor(high / step)
        steps = self.rng.integers(first, last + 1, self.resolve(shape))
        return torch.tensor(np.where(steps, steps, last or first) * step, dtype=torch.float32)

    def normal(self, shape: str | tuple[int, ...], std: float = 1) -> Tensor:
        values = self.rng.standard_normal(self.resolve(shape))
        return torch.tensor(np.round(values, 2) * std, dtype=torch.float32)

    def integers(self, shape: str | tuple[int, ...], below: int) -> Tensor:
        return torch.tensor(self.rng.integers(below, size=self.resolve(shape)))

    def resolve(self, shape: str | tuple[int, ...]) -> tuple[int, ...]:
        return self.shape(shape) if isinstance(shape, str) else shape


def tensor(
    shape: str, low: float = -3, high: float = 3, *, zeros: float = 0
) -> Callable[[Draw], Tensor]:
    """`zeros` is the share of entries that are exactly 0."""

    def make(draw: Draw) -> Tensor:
        values = draw.uniform(shape, low, high)
        if zeros:
            values[torch.tensor(draw.rng.random(tuple(values.shape)) < zeros)] = 0
        return values

    return make


def labels(shape: str, *, below: str) -> Callable[[Draw], Tensor]:
    """int64 classes, below the named size."""
    return lambda draw: draw.integers(shape, draw.size(below))


def size(name: str) -> Callable[[Draw], int]:
    return lambda draw: draw.size(name)


def one_of(*options: Any) -> Callable[[Draw], Any]:
    """The options, which are values or inputs, in turn."""
    return lambda draw: make(draw.choose(options), draw)


def make(description: Any, draw: Draw) -> Any:
    return description(draw) if isinstance(description, FunctionType) else description
