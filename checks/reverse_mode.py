from typing import Any

from grader.kit import Code, Draw, Part, Reference, Student, expect, expect_close, naming, one_of

from .shared.formulas import function, ordinary_numbers, special_numbers, tree

HINTS = [
    "Start with the operations: a + b is Node(a.value + b.value, [(a, slope), (b, slope)]).",
    "Make two passes, each with a list of nodes still to do instead of recursion. The first finds "
    "every node, clears its grad, and counts how often it is used as a parent.",
    "In the second, start from self. Each share that a parent gets lowers its count by one, and "
    "when the count reaches 0, the parent joins the list.",
]

node = Part("Node", banned=["autograd"])

Point = list[float]  # the values of x and y
Step = tuple[int, str, int]

BY_DIVISION = "You find a slope by dividing by a value, which may be 0."
ONE_SHARE = "An input that is used twice does not get both its shares. Do they add up, with +=?"
OUT_OF_TURN = (
    "Your sweep is right until a node is used twice. Such a node needs the shares of all its uses "
    "before it hands anything on, and then hands on just once."
)


def expect_same(
    student: Student,
    reference: Reference,
    probe: Any,
    *args: Any,
    scale: float = 0.001,
    **options: Any,
) -> None:
    """The probe returns numbers by name, and has to give the same with both Node classes."""
    got, right = student.run(probe, *args), reference.run(probe, *args)
    for name in right:
        expect_close(got[name], right[name], name, scale=scale, **options)


def ordinary(draw: Draw) -> Point:
    return ordinary_numbers(draw, 2)


def formulas(*texts: str, of: str = "x, y", point: Any = ordinary, at: Any = (2.0, 3.0)) -> Any:
    """The inputs of a check: each formula at a listed point, and at drawn ones."""
    codes = [function(of, text) for text in texts]
    always = [{"f": f, "point": list(at)} for f in codes]
    return {"f": one_of(*codes), "point": point, "always": always}


def trees(*leaves: str) -> Any:
    """Drawn formulas that use the inputs as often as one of these words has them."""
    return lambda draw: function(
        "x, y", tree(draw, draw.choose(leaves), ["{}.sin()"], ["{} * {}", "{} + {}"])
    )


def forward(Node: Any, f: Code, point: Point) -> Any:
    x, y = Node(point[0]), Node(point[1])
    out = f(x, y)
    return {"out.value": out.value, "out.grad": out.grad, "x.value": x.value, "y.value": y.value}


def is_operand(Node: Any) -> Any:
    x = Node(2.0)
    return x * 1 is x or x + 0 is x


def sweep(Node: Any, f: Code, point: Point) -> Any:
    x, y = Node(point[0]), Node(point[1])
    out = f(x, y)
    out.backward()
    return {"out.value": out.value, "out.grad": out.grad, "x.grad": x.grad, "y.grad": y.grad}


@node.check("value", basic=True, points=1, cases=30, **formulas("x + y", "x * y", "x.sin()"))
def values(student: Student, reference: Reference, f: Code, point: Point) -> None:
    """Each operation gives a new node with the right value, and leaves its operands unchanged."""
    expect_same(student, reference, forward, f, point)


ONCE = formulas("x + y", "x * y", "x.sin()", "(x * y).sin()", "(x.sin() + y).sin()")


@node.check("value", basic=True, points=2.25, cases=100, **ONCE | {"f": trees("xy", "yx")})
def chain_rule(student: Student, reference: Reference, f: Code, point: Point) -> None:
    """backward gives the slopes of a formula that uses each node once."""
    expect_same(student, reference, sweep, f, point)


TWICE = formulas("x * x", "x + x", "x * y + x") | {"f": trees("xyx", "xx", "xxy", "xyxy", "xxxyx")}


@node.check("value", points=1, cases=40, **TWICE)
def inputs_used_twice(student: Student, reference: Reference, f: Code, point: Point) -> None:
    """An input that is used twice gets both shares."""
    expect_same(student, reference, sweep, f, point, mistake=ONE_SHARE)


def shared_sweep(Node: Any, f: Code, point: Point) -> Any:
    x, y = Node(point[0]), Node(point[1])
    h = x * y
    f(h).backward()
    return {"h.grad": h.grad, "x.grad": x.grad, "y.grad": y.grad}


SHARING = ["h * h", "h + h.sin()", "h.sin() + h", "h.sin().sin() * h.sin()", "h * h.sin().sin()"]


@node.check("value", points=1.25, cases=30, **formulas(*SHARING, of="h"))
def results_used_twice(student: Student, reference: Reference, f: Code, point: Point) -> None:
    """A result that is used twice hands on the sum of its shares."""
    expect_same(student, reference, shared_sweep, f, point, mistake=OUT_OF_TURN)


def graph(Node: Any, point: Point, steps: list[Step]) -> Any:
    nodes = [Node(point[0]), Node(point[1])]
    for i, operation, j in steps:
        if operation == "+":
            nodes.append(nodes[i] + nodes[j])
        else:
            nodes.append((nodes[i] * nodes[j]).sin())
    nodes[-1].backward()
    return {f"nodes[{k}].grad": node.grad for k, node in enumerate(nodes)}


def tangle(draw: Draw) -> list[Step]:
    """Each step uses one of the last two nodes and any node, in either order."""
    steps = []
    for last in range(1, draw.size("2<=n<=10") + 1):
        i, j = last - draw.choose([0, 0, 0, 1]), draw.integer(0, last)
        operation = draw.choose("+*")
        steps.append(draw.choose([(i, operation, j), (j, operation, i)]))
    return steps


@node.check("value", points=0.75, cases=80, point=ordinary, steps=tangle)
def any_graph(student: Student, reference: Reference, point: Point, steps: list[Step]) -> None:
    """Every node of a tangled graph gets its grad, not only the inputs."""
    expect_same(student, reference, graph, point, steps, scale=1)


PLAIN = ["x + 2 + 0.5", "x * 3 * 0.5", "2 + x", "3 * x", "x * -2.5", "x * 0 + y", "(x + 0) * 1"]


@node.check("value", points=0.4, cases=20, **formulas(*PLAIN))
def plain_numbers(student: Student, reference: Reference, f: Code, point: Point) -> None:
    """A plain number on either side counts as a constant."""
    with naming("AttributeError", "A plain number has no .value. What does as_node do?"):
        expect_same(student, reference, sweep, f, point)


@node.check("contract", points=0.1)
def always_a_new_node(student: Student) -> None:
    """Even x * 1 and x + 0 are new nodes, each with a grad of its own."""
    mistake = "You hand back the operand where the value stays the same, so the two share a grad."
    expect(not student.run(is_operand), "The result is x itself.", mistake=mistake)


SPECIAL = formulas("x * y", "y * x.sin()", "x.sin() + (x * y).sin()", "x", at=(0.0, 3.0))
SPECIAL["always"] += formulas("x * y", "x.sin() * y.sin()", "x + y", at=(2.0, 2.0))["always"]
SPECIAL["always"] += formulas("(x + y).sin()", at=(2.0, -2.0))["always"]
SPECIAL |= {"f": trees("xy", "yx", "xyx", "x"), "point": lambda draw: special_numbers(draw, 2)}


@node.check("value", points=0.25, cases=60, **SPECIAL)
def special_values(student: Student, reference: Reference, f: Code, point: Point) -> None:
    """It is right for zeros, ones and equal values, and for an output that is an input itself."""
    with naming("ZeroDivisionError", BY_DIVISION):
        expect_same(student, reference, sweep, f, point)


ZERO_SHARES = formulas("h + h.sin() * 0", "h.sin() * 0 + h", "h.sin().sin() * 0 + h * h", of="h")


@node.check("value", points=0.25, cases=15, **ZERO_SHARES)
def zero_shares(student: Student, reference: Reference, f: Code, point: Point) -> None:
    """It is right where one of a node's shares is 0."""
    expect_same(student, reference, shared_sweep, f, point)


def extreme(draw: Draw) -> Point:
    x, y = ordinary(draw)
    return [x * draw.choose([1e-20, 1e-9, 1e6, 1e20]), y]


@node.check("value", points=0.25, cases=15, **formulas("x * y", "x * y.sin()", point=extreme))
def extreme_values(student: Student, reference: Reference, f: Code, point: Point) -> None:
    """It is right for tiny and huge values and slopes."""
    expect_same(student, reference, sweep, f, point, scale=0)


def two_sweeps(Node: Any, f: Code, point: Point) -> Any:
    x, y = Node(point[0]), Node(point[1])
    h = x.sin()
    out = h * y
    out.backward()
    f(x, h, out).backward()
    return {"x.grad": x.grad, "y.grad": y.grad, "h.grad": h.grad, "out.grad": out.grad}


AGAIN = formulas("out", "h", "h * h", "x", "out * x", "out + h", of="x, h, out")
AGAIN["always"] += formulas("h * 0", "h * 1", "h + 0", of="x, h, out")["always"]


@node.check("value", points=0.75, cases=20, **AGAIN)
def backward_again(student: Student, reference: Reference, f: Code, point: Point) -> None:
    """A second backward replaces the grads in its own graph, and leaves the others."""
    expect_same(student, reference, two_sweeps, f, point)


def lines_run(Node: Any) -> Any:
    import sys

    x = Node(1.0)
    for _ in range(14):
        x = x + x
    lines, before = [], sys.gettrace()

    def count_line(*_):  # type: ignore[no-untyped-def]
        lines.append(1)
        return count_line

    sys.settrace(count_line)
    try:
        x.backward()
    finally:
        sys.settrace(before)
    return len(lines)


@node.check("contract", points=0.4)
def one_turn_each(student: Student) -> None:
    """The work grows with the number of nodes, not with the number of paths."""
    # Even a search among all nodes for each stays far below the limit. Each path takes a line.
    said = "For a graph of 15 nodes and 16,384 paths, backward runs more than 16,000 lines."
    mistake = "You follow every path, so a shared node has many turns. Give each node just one."
    expect(student.run(lines_run) <= 16_000, said, mistake=mistake)


def long_chain(Node: Any) -> Any:
    x, y = Node(0.5), Node(1.001)
    out = x
    for _ in range(1000):
        out = x + out * y
    out.backward()
    return {"out.value": out.value, "x.grad": x.grad, "y.grad": y.grad}


@node.check("value", points=0.35)
def deep_chain(student: Student, reference: Reference) -> None:
    """It is right for a chain of 2,000 operations."""
    mistake = "Python stops recursion at about 1,000 calls. Keep your own list of nodes to do."
    with naming("RecursionError", mistake):
        expect_same(student, reference, long_chain)


SHARE, CLEAR = "parent.grad += node.grad * slope", "node.grad = 0.0"

node.mistake(
    "The output's own grad stays 0, so every share is 0 too. What is its slope along itself?",
    edit={"self.grad = 1.0": "pass"},
)
node.mistake(
    "The slopes of * are swapped. The slope along one factor is the value of the other.",
    edit={"(a, b.value), (b, a.value)": "(a, a.value), (b, b.value)"},
)
node.mistake(
    "You store values as the slopes of +. A sum moves exactly as far as each of its terms.",
    edit={"(self, 1.0), (other, 1.0)": "(self, self.value), (other, other.value)"},
)
node.mistake(
    "You take the slope of sin at its result, not at the value that it receives.",
    edit={"cos(self.value)": "cos(math.sin(self.value))"},
)
node.mistake("The slope of sin is plus cos.", edit={"math.cos": ["-math.cos", "math.sin"]})
node.mistake(
    "A parent gets the bare slope. The chain rule multiplies it by the node's own grad.",
    edit={"node.grad * ": ""},
)
node.mistake(
    "Every grad ends up as 1. Do you call backward on each parent? That call starts again from 1, "
    "and loses the share that the parent was given. Only the output starts from 1.",
    edit={SHARE: "parent.grad = 1.0"},
)
node.mistake(
    "Only the output's own parents get a grad. Does your sweep stop there, or run from the inputs "
    "towards the output?",
    edit={"ready.append(parent)": "pass"},
)
node.mistake(ONE_SHARE, edit={"parent.grad +=": "parent.grad ="})
node.mistake(
    "A share of 0 still counts. If you skip it, the parent never gets its turn.",
    edit={SHARE: f"if node.grad == 0:\n    continue\n{SHARE}"},
)
node.mistake(
    "You take nodes with equal values for one node. Tell them apart by identity.",
    edit={
        "def sin": "__hash__ = lambda self: hash(self.value)\n"
        "__eq__ = lambda self, other: self.value == other.value\ndef sin"
    },
)
node.mistake(
    "You clear the inputs, but the nodes in between keep the grads of the earlier backward.",
    edit={CLEAR: "node.grad = node.grad if node.parents else 0.0"},
)
node.mistake(
    "The inputs add to the grads of the earlier backward, as in torch. Here those are replaced.",
    edit={CLEAR: "node.grad = 0.0 if node.parents else node.grad"},
)
node.mistake(
    "The grads of the earlier backward are still there, and the new shares are added to them.",
    edit={CLEAR: "pass"},
)
