import math
from typing import Any

import torch
from torch import Tensor

from grader.kit import (
    Code,
    Draw,
    Part,
    Reference,
    Student,
    expect,
    expect_close,
    expect_gradient,
    naming,
    one_of,
    tensor,
)

from .shared.formulas import SAME_SHAPE, TO_A_NUMBER, of_x

HINTS = [
    "A gradient takes three steps: make a leaf of your own, call backward, and read its .grad.",
    "Clear w.grad once, before the first backward. It may be None, which has no zero_().",
    "In grow, write `x = 2 * x`. `x *= 2` would overwrite the caller's tensor.",
]

SLOW_IMPORT = ["torch.fx.experimental.symbolic_shapes"]  # by backward(gradient)

gradient = Part("gradient")
accumulate = Part("accumulate")
weighted_gradient = Part("weighted_gradient", preload=SLOW_IMPORT)
detached_cube = Part("detached_cube")
grow = Part("grow")

# Small differences cannot imitate autograd on the last one.
TERMS = [*SAME_SHAPE, "(x.detach().cos() * x)"]
OUTPUTS = ["{}", "{}", "torch.stack([{}, x])", "{}.sum(-1)", "{}.flatten()", "{}.sum()"]
MARKED = "You made the caller's x require grad. Make a leaf of your own: what does detach() give?"


def loss(draw: Draw) -> Code:
    return of_x(draw, TO_A_NUMBER, TERMS)


def terms(x: Tensor) -> int:
    """An f that couples the entries adds up one term for each."""
    return 1 + x.numel()


def expect_untouched(requires_grad: bool, grad: Tensor | None) -> None:
    expect(not requires_grad, "Afterwards x requires grad.", got=requires_grad, mistake=MARKED)
    expect(grad is None, "Afterwards x has a .grad.", got=grad, mistake=MARKED)


@gradient.check("value", basic=True, points=6.5, x=tensor("*"), f=loss)
def of_a_scalar(student: Student, reference: Reference, f: Code, x: Tensor) -> None:
    """It is the gradient that autograd finds."""
    expect_close(student.gradient(f, x), reference.gradient(f, x), scale=terms(x))


def after_gradient(gradient: Any, f: Code, x: Tensor) -> Any:
    gradient(f, x)
    return x.requires_grad, x.grad


@gradient.check("contract", points=2.5, cases=30, replay=False, x=tensor("*"), f=loss)
def own_leaf(student: Student, f: Code, x: Tensor) -> None:
    """Afterwards x does not require grad, and has no .grad."""
    expect_untouched(*student.run(after_gradient, f, x))


def leaf(draw: Draw) -> Tensor:
    return draw.tensor("*").requires_grad_()


def some_losses(draw: Draw) -> list[Code]:
    return [loss(draw) for _ in range(draw.choose([*[2, 2, 3, 1] * 4, 4, 5, 6, 10]))]


def first_gradient(accumulate: Any, losses: list[Code], w: Tensor) -> Any:
    accumulate(losses, w)
    return w.grad


def later_gradient(accumulate: Any, losses: list[Code], w: Tensor, old: Tensor) -> Any:
    w.grad = old.clone()
    accumulate(losses, w)
    return w.grad


@accumulate.check("value", basic=True, points=4.5, w=leaf, losses=some_losses)
def adds_up(student: Student, reference: Reference, losses: list[Code], w: Tensor) -> None:
    """w.grad ends up as the sum of the losses' gradients."""
    got, right = (each.run(first_gradient, losses, w) for each in (student, reference))
    expect_close(got, right, "w.grad", scale=len(losses) * terms(w))


def like_w(draw: Draw) -> Tensor:
    return draw.tensor(draw.inputs["w"].shape)


@accumulate.check("value", basic=True, points=4.5, w=leaf, losses=some_losses, old=like_w)
def starts_afresh(student: Student, reference: Reference, w: Tensor, losses: Any, old: Any) -> None:
    """An old gradient in w.grad does not count."""
    got, right = (each.run(later_gradient, losses, w, old) for each in (student, reference))
    expect_close(got, right, "w.grad", scale=len(losses) * terms(w))


WEIGHTED: dict[str, Any] = {
    "x": tensor("*"),
    "f": lambda draw: of_x(draw, OUTPUTS, TERMS),
    "v": lambda draw: draw.tensor(draw.inputs["f"](draw.inputs["x"]).shape),
}


@weighted_gradient.check("value", basic=True, points=7, **WEIGHTED)
def of_many_outputs(student: Student, reference: Reference, f: Code, x: Tensor, v: Tensor) -> None:
    """Each output counts as much as its entry of v says."""
    got, right = student.weighted_gradient(f, x, v), reference.weighted_gradient(f, x, v)
    expect_close(got, right, scale=3 * terms(x))


def after_weighted(weighted_gradient: Any, f: Code, x: Tensor, v: Tensor) -> Any:
    weighted_gradient(f, x, v)
    return x.requires_grad, x.grad


@weighted_gradient.check("contract", points=2, cases=30, replay=False, **WEIGHTED)
def own_weighted_leaf(student: Student, f: Code, x: Tensor, v: Tensor) -> None:
    """Afterwards x does not require grad, and has no .grad."""
    expect_untouched(*student.run(after_weighted, f, x, v))


ANY_VALUES = one_of(tensor("*"), tensor("*"), tensor("*"), tensor("*", -100, 100))


@detached_cube.check("value", basic=True, points=3, x=ANY_VALUES)
def cube(student: Student, x: Tensor) -> None:
    """Each entry is x * x * x."""
    expect_close(student.detached_cube(x), x.double() ** 3)


@detached_cube.check("gradient", points=6, x=ANY_VALUES, always=[{"x": torch.tensor([0.0, 2.0])}])
def u_is_constant(student: Student, reference: Reference, x: Tensor) -> None:
    """The gradient is that of a constant u times x."""
    mistake = "The whole result is cut off from autograd. Only u should be."
    with naming("RuntimeError: element 0 of tensors does not require grad", mistake):
        expect_gradient(student.detached_cube, reference.detached_cube, x)


def off_the_limit(x: Tensor) -> Tensor:
    """Rounding may decide the loop's test where a doubling brings the norm close to 1000."""
    doublings = math.log2(1000 / float(x.norm()))
    return x if abs(doublings - round(doublings)) > 0.001 else 0.75 * x


def clear_cut(draw: Draw) -> Tensor:
    """Whole numbers, so that their sum is exact. It is not 0."""
    x = draw.tensor("*", -20, 20).round() + 0.0
    if not x.sum():
        x.view(-1)[0] += draw.choose([1, -1])
    return off_the_limit(x)


def balanced(draw: Draw) -> Tensor:
    x = clear_cut(draw)
    return off_the_limit(torch.stack([x, 0 - x]))


def listed(*rows: Any) -> list[dict[str, Tensor]]:
    return [{"x": torch.tensor(row)} for row in rows]


BOTH_BRANCHES = listed([4.0, -3.5], [-4.0, 3.5], [[3.0, 0.0], [0.0, 3.0]], [3.0, -1.0, -4.0])


@grow.check("value", basic=True, points=4, x=clear_cut, always=BOTH_BRANCHES)
def doubles(student: Student, reference: Reference, x: Tensor) -> None:
    """It doubles until the norm reaches 1000, and then looks at the sum."""
    expect_close(student.grow(x), reference.grow(x))


@grow.check("gradient", points=3.5, x=clear_cut, always=BOTH_BRANCHES[:2])
def through_the_loop(student: Student, reference: Reference, x: Tensor) -> None:
    """Autograd gives the gradient of the path that x took."""
    mistake = "You change the caller's x in place, as `*=` does. Compute a new tensor instead."
    with naming("RuntimeError: a leaf Variable that requires grad", mistake):
        expect_gradient(student.grow, reference.grow, x)


@grow.check(
    "value",
    points=0.75,
    cases=50,
    x=lambda draw: clear_cut(draw) * 2.0 ** draw.choose([10, 7, -18, 5, -10, 14]),
    always=listed([-3000.0], [2e-6], [999.5], [1000.5, -1000.0]),
)
def large_or_tiny(student: Student, reference: Reference, x: Tensor) -> None:
    """It is right for a norm that is tiny, or above 1000 from the start."""
    doubles(student, reference, x)


@grow.check("value", points=0.25, always=listed([1000.0], [500.0], [-300.0, 400.0]))
def at_the_limit(student: Student, reference: Reference, x: Tensor) -> None:
    """A norm of exactly 1000 is not below 1000."""
    doubles(student, reference, x)


@grow.check("value", points=0.5, cases=20, x=balanced, always=listed([1.0, -1.0]))
def zero_sum(student: Student, reference: Reference, x: Tensor) -> None:
    """A sum of exactly 0 is not above 0."""
    doubles(student, reference, x)


NORM = "torch.linalg.vector_norm(x)"


def add_leaf_mistakes(part: Part) -> None:
    part.mistake(
        "Nothing was recorded, since f got a tensor that does not require grad.",
        edit={".requires_grad_()": ""},
    )
    part.mistake(
        "You return f(x) itself. After backward(), the gradient is in the leaf's .grad.",
        edit={"leaf.grad": "f(x)"},
    )
    part.mistake(
        "You return None. backward() itself returns None, and only the leaf that f got has a "
        ".grad afterwards. Return that.",
        edit={"leaf.grad": "None"},
    )


add_leaf_mistakes(gradient)
add_leaf_mistakes(weighted_gradient)
accumulate.mistake(
    "The old gradient is still in the sum. backward() adds to whatever .grad holds.",
    edit={"w.grad = None": "pass"},
)
accumulate.mistake(
    "Before the first backward(), .grad is None, and None has no zero_().",
    edit={"w.grad = None": "w.grad.zero_()"},
)
accumulate.mistake(
    "Only one loss counts. Do you clear inside the loop, or call backward() outside it?",
    edit={"in losses": ["in losses[-1:]", "in losses[:1]"]},
)
accumulate.mistake(
    "w.grad ends up as zeros. Clear it before the first backward(), not after the last.",
    edit={"backward()": "backward()\nw.grad.zero_()"},
)
accumulate.mistake(
    "You take the mean of the gradients. Here their sum is wanted.",
    edit={"loss(w)": "(loss(w) / len(losses))"},
)
weighted_gradient.mistake(
    "f(x) has several numbers, so backward needs v, to know how much each counts.",
    edit={"(v)": "()"},
)
weighted_gradient.mistake(
    "Every output counts once, as in f(x).sum(). v is not used.",
    edit={"backward(v)": "sum().backward()"},
)
weighted_gradient.mistake(
    "You multiply the finished gradient by v. v weighs the outputs, so backward needs it.",
    edit={"backward(v)": "sum().backward()", "leaf.grad": "leaf.grad * v"},
)
detached_cube.mistake(
    "The gradient still flows through u. detach() returns a new tensor: do you use that one?",
    edit={".detach()": ""},
)
detached_cube.mistake(
    "Only one of the three factors is constant for autograd. u is two of them.",
    edit={"u.detach() * x": "u * x.detach()"},
)
grow.mistake(
    "Your loop does not test the norm, which is the root of the sum of the squares.",
    edit={NORM: ["(x * x).sum()", "x.abs().max()", "x.abs().sum()"]},
)
grow.mistake(
    "You double only once. `if` tests once, and `while` again and again.", edit={"while": "if"}
)
grow.mistake(
    "You double before the first test, as the book does. Here an x that is large enough is not "
    "doubled at all.",
    edit={"while": "x = 2 * x\nwhile"},
)
grow.mistake("You double again at a norm of exactly 1000, which is not below it.", edit={"<": "<="})
grow.mistake("You count a sum of exactly 0 as above 0.", edit={"> 0": ">= 0"})
grow.mistake("Your two branches are swapped: a sum above 0 needs no factor.", edit={"> 0": "<= 0"})
