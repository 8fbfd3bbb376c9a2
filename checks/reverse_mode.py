import math
from collections.abc import Callable
from typing import Any, Self

from grader.kit import Code, Draw, Part, Student, expect, expect_close, naming, one_of

from .shared.graphs import Model

HINTS = [
    "Start with the operations: a + b is Node(a.value + b.value, [(a, slope), (b, slope)]).",
    "Make two passes, each with a list of nodes still to do instead of recursion. The first finds "
    "every node, clears its grad, and counts how often it is used as a parent.",
    "In the second, start from self. Each share that a parent gets lowers its count by one, and "
    "when the count reaches 0, the parent joins the list.",
]

node = Part("Node", banned=["autograd"])

Body = Callable[..., None]

BY_DIVISION = "You find a slope by dividing by a value, which may be 0."
OUT_OF_TURN = (
    "Your sweep is right until a node is used twice. Such a node needs the shares of all its uses "
    "before it hands anything on, and then hands on just once."
)


def expect_as_model(
    student: Student, probe: Callable[..., Any], *args: Any, mistake: str | None = None
) -> None:
    """The probe returns numbers by name, and has to give the same with Node as with the oracle."""
    got, right = student.run(probe, *args), probe(Model, *args)
    for name in right:
        expect_close(got[name], right[name], name, scale=1e-6, mistake=mistake)


def between(low: float, high: float) -> Callable[[Draw], float]:
    return lambda draw: round(draw.uniform((), low, high).item(), 2)


POSITIVE, NEGATIVE = between(1.1, 1.9), between(-0.9, -0.2)  # never equal, 0 or 1


def formulas(
    *texts: str, basic: bool = True, at: tuple[float, float] = (2.0, 3.0)
) -> Callable[[Body], Body]:
    """Declares a check of these formulas, each at a fixed point and a drawn one."""
    codes = [Code(f"lambda x, y: {text}") for text in texts]
    always = [{"f": f, "a": at[0], "b": at[1]} for f in codes]
    return node.check(
        "value",
        basic=basic,
        always=always,
        cases=len(codes),
        f=one_of(*codes),
        a=POSITIVE,
        b=NEGATIVE,
    )


def forward(Node: Any, f: Code, a: float, b: float) -> Any:
    x, y = Node(a), Node(b)
    out = f(x, y)
    return {"out.value": out.value, "out.grad": out.grad, "x.value": x.value, "y.value": y.value}


@formulas("x + y", "x * y", "x.sin()")
def values(student: Student, f: Code, a: float, b: float) -> None:
    """Each operation gives a new node with the right value, and leaves its operands unchanged."""
    expect_as_model(student, forward, f, a, b)


def sweep(Node: Any, f: Code, a: float, b: float) -> Any:
    x, y = Node(a), Node(b)
    out = f(x, y)
    out.backward()
    return {"out.value": out.value, "out.grad": out.grad, "x.grad": x.grad, "y.grad": y.grad}


@formulas("x + y", "x * y", "x.sin()", "(x * y).sin()", "(x.sin() + y).sin()")
def chain_rule(student: Student, f: Code, a: float, b: float) -> None:
    """backward gives the slopes of a formula that uses each node once."""
    expect_as_model(student, sweep, f, a, b)


@formulas("x * x", "x + x", "x * y + x", "x.sin() * (x + y)")
def inputs_used_twice(student: Student, f: Code, a: float, b: float) -> None:
    """An input that is used twice gets both shares."""
    mistake = "An input that is used twice does not get both its shares. Do they add up, with +=?"
    expect_as_model(student, sweep, f, a, b, mistake=mistake)


def graph(Node: Any, a: float, steps: list[tuple[Code, int, int]]) -> Any:
    nodes = [Node(a)]
    for f, i, j in steps:
        nodes.append(f(nodes[i], nodes[j]))
    nodes[-1].backward()
    return {f"nodes[{k}].grad": each.grad for k, each in enumerate(nodes)}


ADD, SINE = Code("lambda x, y: x + y"), Code("lambda x, y: (x * y).sin()")


def tangle(draw: Draw) -> list[tuple[Code, int, int]]:
    """Each step uses the node before it and an earlier one, in either order."""
    pairs = [draw.rng.permutation([k, int(draw.rng.integers(k + 1))]) for k in range(7)]
    return [([ADD, SINE][draw.rng.integers(2)], int(i), int(j)) for i, j in pairs]


@formulas(
    "(h := x * y) * h",
    "(h := x * y) + h.sin()",
    "(h := x * y).sin() + h",
    "(h := x * y).sin().sin() * h.sin()",
    "(h := x * y).sin() * h.sin().sin()",
)
def results_used_twice(student: Student, f: Code, a: float, b: float) -> None:
    """A result that is used twice hands on the sum of its shares. (h := ...) names it h."""
    expect_as_model(student, sweep, f, a, b, mistake=OUT_OF_TURN)


@node.check("value", basic=True, cases=8, a=POSITIVE, steps=tangle)
def any_graph(student: Student, a: float, steps: list[tuple[Code, int, int]]) -> None:
    """Every node of a tangled graph gets its grad, not only the inputs."""
    expect_as_model(student, graph, a, steps)


@formulas("x + 2 + 0.5", "x * 3 * 0.5", "2 + x", "3 * x", basic=False)
def plain_numbers(student: Student, f: Code, a: float, b: float) -> None:
    """A plain number on either side counts as a constant."""
    with naming("AttributeError", "A plain number has no .value. What does as_node do?"):
        expect_as_model(student, sweep, f, a, b)


@formulas("x * y", "y * x.sin()", "x.sin() + (x * y).sin()", "x", basic=False, at=(0.0, 3.0))
def zeros(student: Student, f: Code, a: float, b: float) -> None:
    """It is right where values are 0, and for an output that is an input itself."""
    with naming("ZeroDivisionError", BY_DIVISION):
        expect_as_model(student, sweep, f, a, b)


@formulas(
    "(h := y.sin()) + x * h.sin()", "x * (h := y.sin()).sin() + h", basic=False, at=(0.0, 3.0)
)
def zero_shares(student: Student, f: Code, a: float, b: float) -> None:
    """It is right where one of a node's shares is 0."""
    mistake = "A share of 0 still counts. If you skip it, the parent never gets its turn."
    with naming("ZeroDivisionError", BY_DIVISION):
        expect_as_model(student, sweep, f, a, b, mistake=mistake if a == 0 else None)


@formulas("x * y", "x.sin() * y.sin()", "x.sin() + y.sin()", basic=False, at=(2.0, 2.0))
def equal_values(student: Student, f: Code, a: float, b: float) -> None:
    """Two nodes with the same value are still two nodes."""
    mistake = "You take nodes with equal values for one node. Tell them apart by identity."
    expect_as_model(student, sweep, f, a, b, mistake=mistake if a == b else None)


def two_sweeps(Node: Any, again: Code) -> Any:
    x, y = Node(2.0), Node(3.0)
    h = x.sin()
    out = h * y
    out.backward()
    again(h, out).backward()
    return {"x.grad": x.grad, "y.grad": y.grad, "h.grad": h.grad, "x.value": x.value}


@node.check("value", always=[{"again": Code(f"lambda h, out: {f}")} for f in ("out", "h", "h * h")])
def backward_again(student: Student, again: Code) -> None:
    """A second backward replaces the grads in its own graph, and leaves the others."""
    expect_as_model(student, two_sweeps, again)


def lines_run(Node: Any, doublings: int) -> Any:
    import sys

    x = Node(1.0)
    for _ in range(doublings):
        x = x + x
    lines, before = [], sys.gettrace()

    def count(*_: object) -> "Any":
        lines.append(1)
        return count

    sys.settrace(count)
    try:
        x.backward()
    finally:
        sys.settrace(before)
    return len(lines)


@node.check("contract")
def one_turn_each(student: Student) -> None:
    """The work grows with the number of nodes, not with the number of paths."""
    # With twice the nodes, a search among them for each takes 4 times the work, and all paths 64.
    few, many = (student.run(lines_run, doublings) for doublings in (6, 12))
    mistake = "You follow every path, so a shared node has many turns. Give each node just one."
    expect(many <= 16 * few, "Twice the nodes take over 16 times the steps.", mistake=mistake)


def long_chain(Node: Any, a: float) -> Any:
    x, y = Node(a), Node(1.001)
    out = x
    for _ in range(1000):
        out = out * y + x
    out.backward()
    return {"out.value": out.value, "x.grad": x.grad, "y.grad": y.grad}


@node.check("value", always=[{"a": 0.5}])
def deep_chain(student: Student, a: float) -> None:
    """It is right for a chain of 2,000 operations."""
    mistake = "Python stops recursion at about 1,000 calls. Keep your own list of nodes to do."
    with naming("RecursionError", mistake):
        expect_as_model(student, long_chain, a)


@node.mistake()
class NoSeed(Model):
    """The output's own grad stays 0, so every share is 0 too. What is its slope along itself?"""

    def clear(self) -> None:
        pass


@node.mistake()
class OwnValueAsSlope(Model):
    """The slopes of * are swapped. The slope along one factor is the value of the other."""

    def __mul__(self, other: Any) -> Self:
        return type(self)(self.value * other.value, (self, self.value), (other, other.value))


@node.mistake()
class SlopeAtResult(Model):
    """You take the slope of sin at its result, not at the value that it receives."""

    def sin(self) -> Self:
        return type(self)(math.sin(self.value), (self, math.cos(math.sin(self.value))))


@node.mistake()
class NoChainRule(Model):
    """A parent gets the bare slope. The chain rule multiplies it by the node's own grad."""

    def receive(self, grad: float, slope: float) -> None:
        self.grad += slope


@node.mistake()
class ForwardOrder(Model):
    """Only the output's own parents get a grad. Does your sweep stop there, or run from the inputs
    towards the output?"""

    def order(self) -> list[Self]:
        return super().order()[::-1]


@node.mistake()
class OnlyInputsCleared(Model):
    """You clear the inputs, but the nodes in between keep the grads of the earlier backward."""

    def clear(self) -> None:
        for each in self.order():
            each.grad = each.grad if each.parents else 0.0
        self.grad = 1.0


@node.mistake()
class InputsNotCleared(Model):
    """The inputs add to the grads of the earlier backward, as in torch. Here those are replaced."""

    def clear(self) -> None:
        for each in self.order():
            each.grad = 0.0 if each.parents else each.grad
        self.grad = 1.0


@node.mistake()
class NeverCleared(Model):
    """The grads of the earlier backward are still there, and the new shares are added to them."""

    def clear(self) -> None:
        self.grad = 1.0
