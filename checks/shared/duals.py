"""Dual numbers that follow a table of rules: an oracle, or with one rule bent, a mistake."""

import math
from collections.abc import Callable
from typing import Any

Pair = tuple[float, float]
Rule = Callable[..., Pair | None]  # from u, u' and, with two operands, v, v'

RULES: dict[str, Rule] = {
    "add": lambda u, du, v, dv: (u + v, du + dv),
    "mul": lambda u, du, v, dv: (u * v, du * v + u * dv),
    "sub": lambda u, du, v, dv: (u - v, du - dv),
    "pow": lambda u, du, n, _: (u**n, n * u ** (n - 1) * du),
    "truediv": lambda u, du, v, dv: (u / v, (du * v - u * dv) / v**2),
    "sin": lambda u, du: (math.sin(u), math.cos(u) * du),
    "exp": lambda u, du: (math.exp(u), math.exp(u) * du),
    "log": lambda u, du: (math.log(u), du / u),
    "neg": lambda u, du: (-u, -du),
}


def operation(name: str, order: int = 1) -> Callable[..., Any]:
    def method(self: "Model", *others: Any) -> Any:
        operands = [self, *(x if isinstance(x, Model) else Model(x) for x in others)][::order]
        pair = self.rules[name](*(n for x in operands for n in (x.value, x.derivative)))
        return pair and Model(*pair, rules=self.rules)

    return method


class Model:
    def __init__(self, value: float, derivative: float = 0, rules: dict[str, Rule] = RULES) -> None:
        self.value, self.derivative, self.rules = value, derivative, rules

    __add__, __mul__, __sub__, __pow__, __truediv__, sin, exp, log, __neg__ = map(operation, RULES)
    __radd__, __rmul__ = operation("add", -1), operation("mul", -1)
    __rsub__, __rtruediv__ = operation("sub", -1), operation("truediv", -1)
