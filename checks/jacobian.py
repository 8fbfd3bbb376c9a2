import itertools
from typing import Any

import torch
from torch import Tensor

from grader.kit import Code, Draw, Part, Reference, Student, expect_close, one_of, tensor

from .shared.differences import LARGE_STEP, WAVES, add_shared_checks, expect_differences
from .shared.formulas import of_x

HINTS = [
    "Moving one input moves every output, so two calls of f give you one whole column.",
    "Write the shapes down. In a product of Jacobians, the function applied last stands leftmost.",
    "sin(W x) is a chain: W x first, and then sin, whose Jacobian is diagonal and is taken at W x.",
]

jacobian = Part("jacobian", banned=["autograd"])
chain_rule = Part("chain_rule", banned=["autograd"])
layer_jacobian = Part("layer_jacobian", banned=["autograd"])

POINT = tensor("n<=20", -2, 2)
RUNNING_WAVES = Code(f"lambda x: {WAVES}")
# As many outputs as inputs, or more, or fewer.
OUTPUTS = ["torch.cat([{}, x[:1] * x[-1]])", "{}", "{}[-2:]", "{}.cumsum(0)", "{}.repeat(2)"]


def vector_function(draw: Draw) -> Code:
    return of_x(draw, OUTPUTS)


def one_output(draw: Draw) -> Code:
    return of_x(draw, ["{}.sum(0, keepdim=True)", "{}[-1:]"])


@jacobian.check(
    "value",
    basic=True,
    points=6.75,
    cases=210,
    x=POINT,
    f=vector_function,
    h=LARGE_STEP,
    always=[{"f": RUNNING_WAVES, "x": torch.tensor([1.0, 2.0]), "h": 0.5}],
)
def values(student: Student, reference: Reference, f: Code, x: Tensor, h: float) -> None:
    """Row i, column j is the central difference of output i along input j."""
    expect_differences(student.jacobian(f, x, h), reference.jacobian(f, x, h), x, h)


@jacobian.check("value", points=0.5, cases=20, x=POINT, f=one_output, h=LARGE_STEP)
def one_row(student: Student, reference: Reference, **call: Any) -> None:
    """If f has one output, the Jacobian is (1, n)."""
    values(student, reference, **call)


add_shared_checks(
    jacobian,
    f=vector_function,
    x=POINT,
    waves=RUNNING_WAVES,
    constant=Code("lambda x: x.new_ones(3)"),
)


def chain(*patterns: str) -> Any:
    """Each letter is the size of one vector, from the first input to the last output."""

    def links(draw: Draw) -> list[Tensor]:
        sizes = [draw.size(letter) for letter in draw.choose(patterns)]
        matrices = [draw.tensor((m, n)) for n, m in itertools.pairwise(sizes)]
        is_repeated = len(set(sizes)) == 1 and draw.choose([False, False, False, True])
        return [matrices[0].clone() for _ in matrices] if is_repeated else matrices

    return links


SHEARS = [torch.tensor([[1.0, 2.0], [0.0, 1.0]]), torch.tensor([[1.0, 0.0], [3.0, 1.0]])]


@chain_rule.check(
    "value",
    basic=True,
    points=5,
    jacobians=chain("abc", "abc", "aaa", "aba", "aab"),
    always=[{"jacobians": SHEARS}],
)
def two_links(student: Student, reference: Reference, jacobians: list[Tensor]) -> None:
    """It is the product of two Jacobians, with that of the later function on the left."""
    terms = reference.chain_rule([J.abs() for J in jacobians])
    expect_close(student.chain_rule(jacobians), reference.chain_rule(jacobians), scale=terms + 1e-3)


@chain_rule.check(
    "value",
    points=3.5,
    jacobians=chain("abcd", "aaaa", "abca", "abcba", "abcdab", "aaaaa", "abababa", "a" * 9),
)
def many_links(student: Student, reference: Reference, jacobians: list[Tensor]) -> None:
    """It is right for a chain of three or more functions."""
    two_links(student, reference, jacobians)


@chain_rule.check("value", points=0.5, cases=20, jacobians=chain("ab"))
def one_link(student: Student, reference: Reference, jacobians: list[Tensor]) -> None:
    """A chain of one function has that function's Jacobian."""
    two_links(student, reference, jacobians)


@layer_jacobian.check(
    "value",
    basic=True,
    points=8,
    W=tensor("m<=33 n"),
    x=tensor("n"),
    always=[{"W": torch.tensor([[0.0, 1.0], [0.0, 0.0]]), "x": torch.tensor([2.0, 0.0])}],
)
def by_hand(student: Student, reference: Reference, W: Tensor, x: Tensor) -> None:
    """Row i, column j is the slope of sin(W x)[i] along x[j]."""
    terms = W.abs() * (1 + W.abs() @ x.abs() / 10)[:, None]  # W x is rounded before cos gets it
    expect_close(student.layer_jacobian(W, x), reference.layer_jacobian(W, x), scale=terms + 1e-3)


@layer_jacobian.check(
    "value",
    points=1,
    cases=30,
    replay=["device"],
    W=tensor("m<=10 n<=10", -1e6, 1e6),
    x=one_of(tensor("n", -1e-6, 1e-6), tensor("n", -1e-5, 1e-5)),
    always=[{"W": torch.tensor([[1e6, 2.0]]), "x": torch.tensor([0.0, 1.0])}],
)
def exact(student: Student, reference: Reference, W: Tensor, x: Tensor) -> None:
    """It is exact for huge weights, where a small difference is not."""
    by_hand(student, reference, W, x)


TRANSPOSED = "Your result is in the transposed layout. Each output has a row, each input a column."
SLOPES = "torch.cos(W @ x)[:, None]"

jacobian.mistake(TRANSPOSED, edit={"dim=1": "dim=0"})
jacobian.mistake(
    "You reshape (n, m) to (m, n), which scrambles the entries. A reshape is no transpose.",
    edit={"rises, dim=1)": "rises).reshape(-1, len(x))"},
)
jacobian.mistake(
    "You make the Jacobian (n, n), but f may have more or fewer outputs than inputs.",
    edit={"return ": "for j, rise in enumerate(rises):\n    steps[:, j] = rise\nreturn "},
)
chain_rule.mistake(
    "You multiply in the wrong order. A step meets the first Jacobian first, so that one stands "
    "on the right.",
    edit={"J @ total": "total @ J"},
)
chain_rule.mistake(
    "You multiply entry by entry, with *. The chain rule needs the matrix product.", edit={"@": "*"}
)
chain_rule.mistake(TRANSPOSED, edit={"return total": "return total.T"})
chain_rule.mistake(
    "You multiply just two Jacobians, but a chain may have one link, or many.",
    edit=[{"[1:]": ["[1:2]", "[1:][-1:]"]}, {"jacobians[0]": "jacobians[-2]", "[1:]": "[-1:]"}],
)
chain_rule.mistake(
    "You start from the first Jacobian, and then your loop multiplies by it again.",
    edit={"[1:]": ""},
)
layer_jacobian.mistake(TRANSPOSED, edit={"[:, None] * W": " * W.T"})
layer_jacobian.mistake(
    "The slopes of sin scale the columns of W, but each belongs to an output, and so to a row.",
    edit={"[:, None]": ""},
)
layer_jacobian.mistake(
    "You take the slope of sin at x, but sin receives W x.", edit={SLOPES: "torch.cos(x)"}
)
layer_jacobian.mistake(
    "You multiply by sin itself, where the chain rule needs its slope.", edit={"cos": "sin"}
)
layer_jacobian.mistake(
    "A vector times W adds the rows up. The Jacobian of sin is a diagonal matrix.",
    edit={"[:, None] *": " @"},
)
layer_jacobian.mistake(
    "Your inner slope is x, which is the derivative of W x by W. You need the one by x.",
    edit={"* W": "* x"},
)
layer_jacobian.mistake(
    "You have only the slope of sin. The chain rule also needs the Jacobian of W x.",
    edit={"[:, None] * W": ["", ".diag()"]},
)
layer_jacobian.mistake(
    "You measure the slopes by small differences, which fails where the function is steep.",
    edit={
        f"{SLOPES} * W": [
            f"jacobian(lambda v: (W.double() @ v).sin(), x.double(), 1e-{digits}).to(x.dtype)"
            for digits in (4, 5, 6, 7)
        ]
    },
)
