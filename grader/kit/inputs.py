"""A check's inputs. Each is a Hypothesis strategy, a function of a Draw, or a fixed value."""

import functools
import math
import re
from collections.abc import Sequence
from types import FunctionType
from typing import Any, TypeVar

import numpy as np
import torch
from hypothesis import strategies as st
from torch import Tensor

from grader.kit import patterns

T = TypeVar("T")
Shape = str | tuple[int, ...]

SIZE = re.compile(r"(?:(\d+)<=)?([^\W\d]\w*)(?:<=(\d+))?")
ANY_SHAPE = [*["a", "a b", "a b", "a b c<=4"] * 2, "a<=3 b<=3 c<=3 d<=3", "2 a<=3 2 b<=2 2", ""]
# Just past the powers of two, where a fixed block or a small integer type gives out.
LARGE_SIZES = [*range(11, 21), 24, 31, 32, 33, *sorted([50, 64, 65, 100, 128, 129] * 2), *[257] * 9]
# Each list begins with its plainest entry, which is where Hypothesis shrinks to.
# "small" has round numbers too, and a number says which of the case's sizes is large.
REACHES: list[str | int] = [*["small"] * 5, *["usual"] * 11, 0, 1, 2, 3]
DIGITS = [0, 2, 2, 2, 5]
OWN_ENTRIES = 4  # Hypothesis draws these one by one, and a seed for the others, for speed
GRID = 250  # steps from one end of a range to the other, for those entries
SEEDS = st.binary(min_size=4, max_size=4)


class Draw:
    """The source of one case's inputs. `draw(strategy)` draws from any Hypothesis strategy."""

    def __init__(self, draw: st.DrawFn) -> None:
        self.from_strategy = draw
        self.reach = self.choose(REACHES)
        digits = self.choose(DIGITS)
        self.digits = 0 if self.reach == "small" else digits
        self.is_patterned = self.choose([False, True, True])
        self.inputs: dict[str, Any] = {}  # those made so far, for one that depends on another
        self.sizes: dict[str, int] = {}
        self.has_size_one = False
        self.has_pattern = False

    def __call__(self, description: Any) -> Any:
        if isinstance(description, st.SearchStrategy):
            return self.from_strategy(description)
        return description(self) if isinstance(description, FunctionType) else description

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        """For bulk numbers. Hypothesis draws its seed, but cannot shrink what comes out of it."""
        return self.new_rng()

    def new_rng(self) -> np.random.Generator:
        return np.random.default_rng(int.from_bytes(self.from_strategy(SEEDS)))

    def integer(self, low: int, high: int) -> int:
        return self.from_strategy(integers_between(low, high))

    def choose(self, options: Sequence[T]) -> T:
        """One of them. Put the plainest first."""
        return options[self.integer(0, len(options) - 1)]

    def size(self, name: str) -> int:
        """ "n", "2<=n" or "n<=4". The same letter is the same size throughout a case."""
        if name.isdigit():
            return int(name)
        if not (match := SIZE.fullmatch(name)):
            raise ValueError(f'{name!r} is no size. Write one like "n", "2<=n" or "n<=4".')
        letter, least, most = match[2], int(match[1] or 1), int(match[3] or LARGE_SIZES[-1])
        if letter not in self.sizes:
            self.sizes[letter] = self.new_size(least, most)
            self.has_size_one |= self.sizes[letter] == 1
        if not least <= self.sizes[letter] <= most:
            raise ValueError(f"Write {name} where {letter} is first named.")
        return self.sizes[letter]

    def new_size(self, least: int, most: int) -> int:
        """Most cases are small, so that plain Python loops are quick enough."""
        if self.reach == len(self.sizes):
            sizes = [*range(2, 11), *LARGE_SIZES] if most < LARGE_SIZES[0] else LARGE_SIZES
        else:
            sizes = [*range(2, {"small": 3, "usual": 10}.get(str(self.reach), 4) + 1)]
            sizes = [*sorted(sizes * (8 // len(sizes) or 1)), 1]
        return self.choose([size for size in sizes if least <= size <= most] or [least])

    def shape(self, names: Shape) -> tuple[int, ...]:
        """ "n q" or "n 1". "*" is any shape, of 0 to 5 dimensions."""
        if not isinstance(names, str):
            return tuple(names)
        if names == "*":
            names = re.sub(r"([a-d])(<=\d)?", self.unless_known, self.choose(ANY_SHAPE))
            self.has_size_one |= not names
        return tuple(map(self.size, names.split()))

    def unless_known(self, size: re.Match[str]) -> str:
        return size[1] if size[1] in self.sizes else size[0]

    def tensor(
        self, shape: Shape, low: float = -3, high: float = 3, *, zeros: float | None = None
    ) -> Tensor:
        """float32 values. Half of all tensors have a pattern, such as ties or a single sign."""
        values, rng = self.values(shape, low, high)
        for pattern in (self.choose(patterns.FIRST), self.choose(patterns.SECOND)):
            if pattern and self.is_patterned and values.size:
                self.has_pattern = True
                values = pattern(np.atleast_1d(values), rng, low, high).reshape(values.shape)
        if zeros:
            values = np.where(rng.random(values.shape) < zeros, 0, values)
        values = np.clip(values, low, high)
        return as_float32(without_zeros(values, low, high) if zeros == 0 else values)

    def uniform(self, shape: Shape, low: float = -3, high: float = 3) -> Tensor:
        """float32 values without a pattern, and never 0."""
        return as_float32(self.values(shape, low, high)[0])

    def number(self, low: float = -3, high: float = 3) -> float:
        """A Python float. Now and then it is an end of the range, or 0 or 1 if they are in it."""
        special = self.choose([*[None] * 16, 0.0, 1.0, low, high])
        value = float(self.values((), low, high)[0])
        return float(special) if special is not None and low <= special <= high else value

    def values(self, shape: Shape, low: float, high: float) -> tuple[Any, np.random.Generator]:
        shape, step = self.shape(shape), (high - low) / GRID
        plainest = min(max(0, low), high)
        steps = round((low - plainest) / step), round((high - plainest) / step)
        own = [plainest + step * self.integer(*steps) for _ in range(OWN_ENTRIES if shape else 1)]
        rng = self.new_rng()
        values = rng.uniform(low, high, math.prod(shape))
        values[: len(own)] = own[: len(values)]
        if self.digits > 2:
            values += rng.uniform(-step, step, len(values))
        values = np.round(values, self.digits - magnitude(low, high)).reshape(shape)
        return without_zeros(np.clip(values, low, high), low, high), rng

    def normal(self, shape: Shape, std: float = 1) -> Tensor:
        return as_float32(np.round(self.rng.standard_normal(self.shape(shape)), 2) * std)

    def integers(self, shape: Shape, below: int) -> Tensor:
        """int64 values from 0. Some tensors have one value only, or are sorted."""
        shape = self.shape(shape)
        own = [self.integer(0, below - 1) for _ in range(OWN_ENTRIES)]
        values = self.rng.integers(below, size=math.prod(shape))
        values[: len(own)] = own[: len(values)]
        if (pattern := self.choose(patterns.FOR_INTEGERS)) and self.is_patterned and values.size:
            self.has_pattern = True
            values = pattern(values, self.rng, 0, below - 1)
        return torch.tensor(values.reshape(shape))


integers_between = functools.lru_cache(maxsize=1024)(st.integers)


def magnitude(low: float, high: float) -> int:
    """Round numbers in this range are multiples of 10 to this power."""
    return math.floor(math.log10((high - low) / 5))


def without_zeros(values: Any, low: float, high: float) -> Any:
    """0 hides too many faults to be common. These stand-ins are what a shrunk tensor holds."""
    if values.all():
        return values
    units = np.array([1, -2, 3, -1, 2]) * 10.0 ** magnitude(low, high)
    inside = units[(low <= units) & (units <= high)]
    return np.where(values, values, np.resize(inside if len(inside) else high or low, values.shape))


def as_float32(values: Any) -> Tensor:
    return torch.from_numpy(np.array(values + 0.0, np.float32))  # -0.0 + 0.0 is 0.0


@st.composite
def new_draw(draw: st.DrawFn) -> Draw:
    return Draw(draw)


# One for all the inputs of a case, which is how they share their sizes.
DRAWS = st.shared(new_draw(), key="gradlings")


@st.composite
def drawn(draw: st.DrawFn, description: Any) -> Any:
    """A function of a Draw, as a strategy."""
    return draw(DRAWS)(description)


def tensor(
    shape: str, low: float = -3, high: float = 3, *, zeros: float | None = None
) -> st.SearchStrategy[Tensor]:
    """`zeros` is a share of entries that are set to 0. With `zeros=0`, none is ever 0."""
    return drawn(lambda draw: draw.tensor(shape, low, high, zeros=zeros))


def labels(shape: str, *, below: str) -> st.SearchStrategy[Tensor]:
    """int64 classes, below the named size."""
    return drawn(lambda draw: draw.integers(draw.shape(shape), draw.size(below)))


def size(name: str) -> st.SearchStrategy[int]:
    return drawn(lambda draw: draw.size(name))


def number(low: float = -3, high: float = 3) -> st.SearchStrategy[float]:
    return drawn(lambda draw: draw.number(low, high))


def one_of(*options: Any) -> st.SearchStrategy[Any]:
    """The options are values or inputs. Put the plainest first."""
    return drawn(lambda draw: draw(draw.choose(options)))
