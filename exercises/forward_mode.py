"""Forward mode: numbers that carry their own derivative.

Every program, however long, is a chain of small steps whose derivatives you
know. So let each number travel with its derivative, and let each step update
both. Such a pair (value, derivative) is called a dual number.

The input x starts as (x, 1), since its slope along itself is 1. A constant c
is (c, 0). Each operation then follows its rule:

    (u, u') * (v, v')  =  (u v,  u' v + u v')
    (u, u') / (v, v')  =  (u / v,  (u' v - u v') / v**2)
    g((u, u'))         =  (g(u),  g'(u) u')

What comes out at the end is (f(x), f'(x)), exact but for rounding. There is no
step h to choose. With several inputs, one pass gives the slope along just one
of them, so a gradient takes a pass for each.

Python turns a + b into a.__add__(b), and 2 + a into a.__radd__(2). Define such
methods, and ordinary formulas work on your own kind of number.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Dual:
    """A value and its derivative, both Python numbers.

    Each operation returns a Dual, and leaves its operands unchanged. `other`
    is a Dual or a plain number: as_dual, below, makes a Dual of either.
    A value may be negative, 0 or as tiny as 1e-20, where the maths allows it.

    Not allowed, in this whole file: autograd.

    >>> x = Dual(3.0, 1.0)
    >>> x * x + 2 * x
    Dual(value=15.0, derivative=8.0)
    """

    value: float
    derivative: float = 0.0

    def __add__(self, other: "Dual | float") -> "Dual":
        """Return self + other."""
        raise NotImplementedError

    def __mul__(self, other: "Dual | float") -> "Dual":
        """Return self * other."""
        raise NotImplementedError

    def __sub__(self, other: "Dual | float") -> "Dual":
        """Return self - other."""
        raise NotImplementedError

    def __pow__(self, n: float) -> "Dual":
        """Return self ** n, for a plain number n.

        The value is negative only if n is whole, and 0 only if n is 1 or more.
        """
        raise NotImplementedError

    def __truediv__(self, other: "Dual | float") -> "Dual":
        """Return self / other."""
        raise NotImplementedError

    def sin(self) -> "Dual":
        """Return the sine."""
        raise NotImplementedError

    def exp(self) -> "Dual":
        """Return e to the power of self."""
        raise NotImplementedError

    def log(self) -> "Dual":
        """Return the natural logarithm."""
        raise NotImplementedError

    # These are given. They make -x work, and a plain number on the left.

    def __neg__(self) -> "Dual":
        return Dual(-self.value, -self.derivative)

    def __radd__(self, other: float) -> "Dual":
        return Dual(other) + self

    def __rmul__(self, other: float) -> "Dual":
        return Dual(other) * self

    def __rsub__(self, other: float) -> "Dual":
        return Dual(other) - self

    def __rtruediv__(self, other: float) -> "Dual":
        return Dual(other) / self


def as_dual(number: Dual | float) -> Dual:
    return number if isinstance(number, Dual) else Dual(number)


def gradient(f: Callable[..., Dual | float], xs: list[float]) -> list[float]:
    """Return the exact slope of f along each of its inputs, at xs, as a list.

    f takes len(xs) Duals, one or more, as in f(*duals). It returns a Dual, or
    a plain number if it ignores them all. An input that f ignores has slope 0.

    >>> gradient(lambda x, y: x * x * y, [3.0, 2.0])
    [12.0, 9.0]
    """
    raise NotImplementedError
