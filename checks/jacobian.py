import functools
import itertools

import torch
from grader.checks import numerical_gradient as scalar
from grader.checks.numerical_gradient import Function, differences, expect_differences
from torch import Tensor

from grader.kit import Code, Draw, Part, Student, expect_close, one_of, tensor

HINTS = [
    "Moving one input moves every output, so two calls of f give you one whole column.",
    "Write the shapes down. In a product of Jacobians, the function applied last stands leftmost.",
    "sin(W x) is a chain: W x first, and then sin, whose Jacobian is diagonal and is taken at W x.",
]

jacobian = Part("jacobian", banned=["autograd"])
chain_rule = Part("chain_rule", banned=["autograd"])
layer_jacobian = Part("layer_jacobian", banned=["autograd"])

TWO_OUTPUTS = Code("lambda x: torch.stack([x.sum().sin(), x[0] * x[-1] ** 2])")
AS_MANY = Code("lambda x: x.cumsum(0).sin()")
ONE_OUTPUT = Code("lambda x: x[:1].cos() * x.sum()")
ONE_MORE = Code("lambda x: torch.cat([x**3, x[:1] * x[-1]])")


def point(draw: Draw) -> Tensor:
    return draw.uniform((min(draw.size("n"), 6),), -2, 2)


@jacobian.check(
    "value",
    basic=True,
    cases=8,
    f=one_of(TWO_OUTPUTS, ONE_MORE, AS_MANY, ONE_OUTPUT),
    x=point,
    h=one_of(0.5, 0.25),
    always=[
        {"f": AS_MANY, "x": torch.tensor([1.0, 2.0]), "h": 0.5},
        {"f": ONE_OUTPUT, "x": torch.tensor([1.0]), "h": 0.5},
    ],
)
def values(student: Student, f: Code, x: Tensor, h: float) -> None:
    """Row i, column j is the central difference of output i along input j."""
    expect_differences(student.jacobian(f, x, h), f, x, h)


@jacobian.check(
    "value",
    cases=1,
    f=ONE_MORE,
    x=point,
    h=0.003,
    always=[
        {"f": AS_MANY, "x": torch.tensor([0.0, 1e-9, -1.0])},
        {"f": AS_MANY, "x": torch.tensor([1.0, 2.0], dtype=torch.float64), "h": 1e-6},
    ],
)
def small_steps(student: Student, f: Code, x: Tensor, h: float) -> None:
    """It is right for small steps, and at entries that are 0."""
    values(student, f, x, h)


def links(draw: Draw) -> list[Tensor]:
    sizes = draw.choose(["abc", "abc", "abc", "abcd", "ab", "abcdab"])
    return [draw.uniform(f"{m} {n}") for n, m in itertools.pairwise(sizes)]


def product(matrices: list[Tensor]) -> Tensor:
    return functools.reduce(torch.matmul, matrices)


@chain_rule.check(
    "value",
    basic=True,
    cases=8,
    jacobians=links,
    always=[{"jacobians": [torch.tensor([[1.0, 2], [0, 1]]), torch.tensor([[1.0, 0], [3, 1]])]}],
)
def composes(student: Student, jacobians: list[Tensor]) -> None:
    """It is the product of the Jacobians, with that of the last function on the left."""
    factors = [J.double() for J in reversed(jacobians)]
    terms = product([J.abs() for J in factors])
    expect_close(student.chain_rule(jacobians), product(factors), scale=terms + 1e-3)


@layer_jacobian.check("value", basic=True, cases=8, W=tensor("m n"), x=tensor("n"))
def by_hand(student: Student, W: Tensor, x: Tensor) -> None:
    """Row i, column j is the slope of sin(W x)[i] along x[j]."""
    right = (W.double() @ x.double()).cos().diag() @ W.double()
    terms = W.abs() * (1 + W.abs() @ x.abs() / 10)[:, None]  # W x is rounded before cos gets it
    expect_close(student.layer_jacobian(W, x), right, scale=terms + 1e-3)


@layer_jacobian.check(
    "value",
    replay=False,
    always=[
        {"W": torch.tensor([[0.0, 1.0], [0.0, 0.0]]), "x": torch.tensor([2.0, 0.0])},
        {"W": torch.tensor([[1e6, 2.0]]), "x": torch.tensor([0.0, 1.0])},
    ],
)
def exact(student: Student, W: Tensor, x: Tensor) -> None:
    """It is exact at zeros and for steep weights, where a small difference is not."""
    by_hand(student, W, x)


# The slips of a numerical gradient are those of a numerical Jacobian too.
jacobian.mistake(ahead=[0, 1])(scalar.one_sided)
jacobian.mistake(ahead=[0, 1])(scalar.stepped_back_to_x)
jacobian.mistake(fixed=[1e-2, 1e-3, 1e-4, 1e-5], is_double=[False, True])(scalar.ignores_h)
for slip in (
    scalar.half_the_run,
    scalar.no_brackets,
    scalar.half_steps,
    scalar.never_restored,
    scalar.steps_pile_up,
):
    jacobian.mistake()(slip)


@jacobian.mistake()
def transposed(f: Function, x: Tensor, h: float) -> Tensor:
    """Your Jacobian is in the transposed layout, (n, m). Here each output has a row, and each
    input a column."""
    return differences(f, x, h).T


@jacobian.mistake()
def reshaped(f: Function, x: Tensor, h: float) -> Tensor:
    """You reshape (n, m) to (m, n), which scrambles the entries. A reshape is no transpose."""
    return transposed(f, x, h).reshape(-1, len(x))


@jacobian.mistake()
def assumed_square(f: Function, x: Tensor, h: float) -> Tensor:
    """You make the Jacobian (n, n), but f may have more or fewer outputs than inputs."""
    J = x.new_zeros(len(x), len(x))
    for j, column in enumerate(transposed(f, x, h)):
        J[:, j] = column
    return J


@chain_rule.mistake()
def in_list_order(jacobians: list[Tensor]) -> Tensor:
    """You multiply in the wrong order. A step meets the first Jacobian first, so that one stands
    on the right."""
    return product(jacobians)


@chain_rule.mistake()
def entry_by_entry(jacobians: list[Tensor]) -> Tensor:
    """You multiply entry by entry, with *. The chain rule needs the matrix product."""
    return functools.reduce(torch.mul, jacobians)


@chain_rule.mistake()
def chain_transposed(jacobians: list[Tensor]) -> Tensor:
    """Your result is in the transposed layout. Each output has a row, and each input a column."""
    return product(jacobians[::-1]).T


@chain_rule.mistake(ends=[(1, 0), (-1, 0), (-1, -2)], allows_one=[False, True])
def only_two(jacobians: list[Tensor], *, ends: tuple[int, int], allows_one: bool) -> Tensor:
    """You multiply just two Jacobians, but a chain may have one link, or many."""
    if allows_one and len(jacobians) == 1:
        return jacobians[0]
    return product([jacobians[k] for k in ends])


@chain_rule.mistake()
def first_twice(jacobians: list[Tensor]) -> Tensor:
    """You start from the first Jacobian, and then your loop multiplies by it again."""
    return functools.reduce(lambda J, later: later @ J, jacobians, jacobians[0])


@layer_jacobian.mistake()
def layer_transposed(W: Tensor, x: Tensor) -> Tensor:
    """Your Jacobian is in the transposed layout, (n, m). Here each output has a row, and each
    input a column."""
    return W.T * (W @ x).cos()


@layer_jacobian.mistake()
def scales_columns(W: Tensor, x: Tensor) -> Tensor:
    """The slopes of sin scale the columns of W, but each belongs to an output, and so to a row."""
    return (W @ x).cos() * W


@layer_jacobian.mistake()
def slope_at_x(W: Tensor, x: Tensor) -> Tensor:
    """You take the slope of sin at x, but sin receives W x."""
    return W * x.cos()


@layer_jacobian.mistake()
def sin_kept(W: Tensor, x: Tensor) -> Tensor:
    """You multiply by sin itself, where the chain rule needs its slope."""
    return (W @ x).sin()[:, None] * W


@layer_jacobian.mistake()
def rows_added(W: Tensor, x: Tensor) -> Tensor:
    """A vector times W adds the rows up. The Jacobian of sin is a diagonal matrix."""
    return (W @ x).cos() @ W


@layer_jacobian.mistake()
def by_the_weights(W: Tensor, x: Tensor) -> Tensor:
    """Your inner slope is x, which is the derivative of W x by W. You need the one by x."""
    return torch.outer((W @ x).cos(), x)


@layer_jacobian.mistake(h=[1e-4, 1e-5, 1e-6, 1e-7])
def measured(W: Tensor, x: Tensor, *, h: float) -> Tensor:
    """You measure the slopes by small differences, which fails where the function is steep."""
    return differences(lambda v: (W.double() @ v).sin(), x.double(), h).to(x.dtype)
