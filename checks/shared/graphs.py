"""A scalar graph with a backward sweep: an oracle, or with one method replaced, a mistake."""

import itertools
import math
from typing import Any, Self

BIRTHS = itertools.count()


class Model:
    def __init__(self, value: float, *parents: tuple[Self, float]) -> None:
        self.value, self.parents, self.grad, self.birth = value, parents, 0.0, next(BIRTHS)

    def lift(self, number: Any) -> Any:
        return number if isinstance(number, Model) else type(self)(number)

    def __add__(self, other: Any) -> Self:
        other = self.lift(other)
        return type(self)(self.value + other.value, (self, 1), (other, 1))

    def __mul__(self, other: Any) -> Self:
        other = self.lift(other)
        return type(self)(self.value * other.value, (self, other.value), (other, self.value))

    __radd__, __rmul__ = __add__, __mul__

    def sin(self) -> Self:
        return type(self)(math.sin(self.value), (self, math.cos(self.value)))

    def order(self) -> list[Self]:
        """The youngest first: a node is always younger than its parents."""
        found, fringe = {self}, {self}
        while fringe := {parent for node in fringe for parent, _ in node.parents} - found:
            found |= fringe
        return sorted(found, key=lambda node: -node.birth)

    def clear(self) -> None:
        for node in self.order():
            node.grad = 0.0
        self.grad = 1.0

    def receive(self, grad: float, slope: float) -> None:
        self.grad += grad * slope

    def backward(self) -> None:
        self.clear()
        for node in self.order():
            for parent, slope in node.parents:
                parent.receive(node.grad, slope)
