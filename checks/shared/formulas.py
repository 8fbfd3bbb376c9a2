"""Functions to differentiate, drawn as text so that a report can show them."""

import ast
from collections.abc import Sequence

from hypothesis import strategies as st

from grader.kit import Code, Draw

# Some couple the entries, and some depend on the shape. Each keeps the shape of x.
SAME_SHAPE = [
    "(x**3)",
    "x.cumsum(-1).sin()",
    "(x.cos() * x.mean())",
    "x.sin()",
    "(x * x.flip(-1).cos())",
    "x.cumsum(0).cos()",
    "(x / 2).exp()",
    "(x * x)",
    "x.abs()",
    "(-x)",
]
TO_A_NUMBER = ["{}.sum()", "{}.sum()", "{}.mean()", "5 - {}.sum()"]

# The plainest first. They leave out 0 and 1, at which wrong rules give right results.
MAGNITUDES = [2.0, 3.0, 0.5, 1.5, 2.5, *(tenths / 10 for tenths in range(2, 30) if tenths % 5)]


def of_x(draw: Draw, endings: Sequence[str], terms: Sequence[str] = SAME_SHAPE) -> Code:
    """A function of a tensor: one of the terms, inside one of the endings."""
    term = draw.choose(terms)
    return function("x", draw.choose(endings).format(term))


def function(parameters: str, body: str) -> Code:
    """Without the brackets that it does not need."""
    return Code(ast.unparse(ast.parse(f"lambda {parameters}: {body}")))


def tree(draw: Draw, leaves: Sequence[str], unary: Sequence[str], binary: Sequence[str]) -> str:
    """A formula that uses each leaf once. The operations are templates, such as "{} + {}"."""
    text = leaves[0]
    if len(leaves) > 1:
        cut = draw.integer(1, len(leaves) - 1)
        left, right = (tree(draw, side, unary, binary) for side in (leaves[:cut], leaves[cut:]))
        text = f"({draw.choose(binary).format(left, right)})"
    return f"({draw.choose(['{}', '{}', *unary]).format(text)})"


def ordinary_numbers(draw: Draw, count: int) -> list[float]:
    """Python floats of either sign, no two of them equal or opposite."""
    sizes = draw(st.lists(st.sampled_from(MAGNITUDES), min_size=count, max_size=count, unique=True))
    return [size * draw.choose([1, -1]) for size in sizes]


def special_numbers(draw: Draw, count: int) -> list[float]:
    """From so few that two are often equal. Some are ints."""
    return [draw.choose([2.0, 0.0, 1.0, -1.0, -2.0, 3, 0, 1]) for _ in range(count)]
