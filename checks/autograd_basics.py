from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from grader.kit import (
    Code,
    Draw,
    Part,
    Student,
    expect,
    expect_close,
    expect_gradient,
    naming,
    one_of,
    tensor,
)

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

Function = Callable[[Tensor], Tensor]

SQUARES = Code("lambda x: (x * x).sum()")
COUPLED = Code("lambda x: x.sin().mean() * x.cos().sum()")
PARTLY_DETACHED = Code("lambda x: (x.detach().cos() * x).sum()")
MARKED = "You made the caller's x require grad. Make a leaf of your own: what does detach() give?"


def autograd(f: Function, x: Tensor, v: Tensor | float = 1) -> Tensor:
    leaf = x.detach().requires_grad_()
    return torch.autograd.grad((f(leaf) * v).sum(), leaf)[0]


def expect_untouched(requires_grad: bool, grad: Tensor | None) -> None:
    expect(not requires_grad, "Afterwards x requires grad.", mistake=MARKED)
    expect(grad is None, "Afterwards x has a .grad.", got=grad, mistake=MARKED)


@gradient.check(
    "value", basic=True, cases=5, x=tensor("*"), f=one_of(COUPLED, SQUARES, PARTLY_DETACHED)
)
def of_a_scalar(student: Student, f: Code, x: Tensor) -> None:
    """It is the gradient that autograd finds."""
    expect_close(student.gradient(f, x), autograd(f, x.double()))


def after_gradient(gradient: Any, f: Function, x: Tensor) -> Any:
    gradient(f, x)
    return x.requires_grad, x.grad


@gradient.check("contract", replay=False, always=[{"f": SQUARES, "x": torch.tensor([1.0])}])
def own_leaf(student: Student, f: Code, x: Tensor) -> None:
    """Afterwards x does not require grad, and has no .grad."""
    expect_untouched(*student.run(after_gradient, f, x))


def accumulated(accumulate: Any, losses: list[Function], w: Tensor, old: Tensor | None) -> Any:
    w.grad = None if old is None else old.clone()
    accumulate(losses, w)
    return w.grad


def some_leaf(draw: Draw) -> Tensor:
    return draw.uniform("*").requires_grad_()


def like_w(draw: Draw) -> Tensor:
    return draw.uniform(tuple(draw.inputs["w"].shape))


LOSSES = one_of([SQUARES, COUPLED], [COUPLED], [SQUARES, PARTLY_DETACHED, SQUARES])


@accumulate.check("value", basic=True, cases=3, w=some_leaf, losses=LOSSES, old=None)
def adds_up(student: Student, losses: list[Code], w: Tensor, old: Tensor | None) -> None:
    """w.grad ends up as the sum of the losses' gradients."""
    total = torch.stack([autograd(loss, w.double()) for loss in losses]).sum(dim=0)
    expect_close(student.run(accumulated, losses, w, old), total, "w.grad")


@accumulate.check("value", basic=True, cases=5, w=some_leaf, losses=LOSSES, old=like_w)
def starts_afresh(student: Student, losses: list[Code], w: Tensor, old: Tensor) -> None:
    """An old gradient in w.grad does not count."""
    adds_up(student, losses, w, old)


def weights(draw: Draw) -> Tensor:
    return draw.uniform(tuple(draw.inputs["f"](draw.inputs["x"]).shape))


OUTPUTS = one_of(
    Code("lambda x: x.sin() * x.mean()"),
    Code("lambda x: torch.stack([x * x, x.detach() * x])"),
    Code("lambda x: x.cos().sum(-1)"),
)


@weighted_gradient.check("value", basic=True, cases=5, x=tensor("*"), f=OUTPUTS, v=weights)
def of_many_outputs(student: Student, f: Code, x: Tensor, v: Tensor) -> None:
    """Each output counts as much as its entry of v says."""
    expect_close(student.weighted_gradient(f, x, v), autograd(f, x.double(), v), scale=5)


def after_weighted(weighted_gradient: Any, f: Function, x: Tensor, v: Tensor) -> Any:
    weighted_gradient(f, x, v)
    return x.requires_grad, x.grad


@weighted_gradient.check(
    "contract", replay=False, always=[{"f": Code("lambda x: x * x"), "x": torch.tensor([1.0])}]
)
def own_weighted_leaf(student: Student, f: Code, x: Tensor) -> None:
    """Afterwards x does not require grad, and has no .grad."""
    expect_untouched(*student.run(after_weighted, f, x, x + 1))


@detached_cube.check("value", basic=True, cases=5, x=tensor("*", zeros=0.1))
def cube(student: Student, x: Tensor) -> None:
    """Each entry is x * x * x."""
    expect_close(student.detached_cube(x), x.double() ** 3)


@detached_cube.check(
    "gradient", basic=True, cases=4, x=tensor("*"), always=[{"x": torch.tensor([0.0, 2.0])}]
)
def u_is_constant(student: Student, x: Tensor) -> None:
    """The gradient is that of a constant u times x."""
    mistake = "The whole result is cut off from autograd. Only u should be."
    with naming("RuntimeError: element 0 of tensors does not require grad", mistake):
        expect_gradient(student.detached_cube, lambda x: x.detach() ** 2 * x, x)


def grown(
    x: Tensor, size: Function = torch.linalg.vector_norm, doublings: range = range(64)
) -> Tensor:
    """The first of those doublings whose size reaches 1000, after the test of its sum."""
    y = next((x * 2.0**k for k in doublings if size(x * 2.0**k) >= 1000), x * 2.0 ** doublings[-1])
    return y if y.sum() > 0 else 100 * y


def clear_cut(draw: Draw) -> Tensor:
    """Eighths, whose sums are exact, with a norm that no doubling brings near to 1000."""
    x = (draw.uniform("*") * 8).round() / 8 + 0.125
    return x if x.sum() and abs(grown(x.abs()).norm() / 1500 - 1) < 0.33 else clear_cut(draw)


def cases(*rows: Any) -> list[dict[str, Tensor]]:
    return [{"x": torch.tensor(row)} for row in rows]


BOTH_BRANCHES = cases([4.0, -3.5], [-4.0, 3.5], [[3.0, 0.0], [0.0, 3.0]], [3.0, -1.0, -4.0])


@grow.check("value", basic=True, cases=5, x=clear_cut, always=BOTH_BRANCHES)
def doubles(student: Student, x: Tensor) -> None:
    """It doubles until the norm reaches 1000, and then looks at the sum."""
    expect_close(student.grow(x), grown(x.double()))


@grow.check("gradient", basic=True, cases=2, x=clear_cut, always=BOTH_BRANCHES[:2])
def through_the_loop(student: Student, x: Tensor) -> None:
    """Autograd gives the gradient of the path that x took."""
    mistake = "You change the caller's x in place, as `*=` does. Compute a new tensor instead."
    with naming("RuntimeError: a leaf Variable that requires grad", mistake):
        expect_gradient(student.grow, grown, x)


@grow.check(
    "value",
    replay=False,
    always=cases([1000.0], [500.0], [999.5], [-3000.0], [1.0, -1.0], [2e-6], [1000.5, -1000.0]),
)
def borderline(student: Student, x: Tensor) -> None:
    """It is right for a norm that is tiny, 1000 or more, and for a sum of 0."""
    doubles(student, x)


@gradient.mistake()
def no_leaf(f: Function, x: Tensor) -> Any:
    """Nothing was recorded, since f got a tensor that does not require grad."""
    f(x).backward()


@gradient.mistake()
def returns_value(f: Function, x: Tensor) -> Tensor:
    """You return f(x) itself. After backward(), the gradient is in the leaf's .grad."""
    return f(x)


@gradient.mistake()
def nothing_there(f: Function, x: Tensor) -> None:
    """You return None. backward() itself returns None, and only the leaf that f got has a .grad
    afterwards. Return that."""


@accumulate.mistake()
def never_clears(losses: list[Function], w: Tensor) -> None:
    """The old gradient is still in the sum. backward() adds to whatever .grad holds."""
    for loss in losses:
        loss(w).backward()


@accumulate.mistake()
def zeroes_none(losses: list[Function], w: Any) -> None:
    """Before the first backward(), .grad is None, and None has no zero_()."""
    w.grad.zero_()


@accumulate.mistake(one=[0, -1])
def keeps_one(losses: list[Function], w: Tensor, *, one: int) -> None:
    """Only one loss counts. Do you clear inside the loop, or call backward() outside it?"""
    w.grad = autograd(losses[one], w)


@accumulate.mistake()
def clears_afterwards(losses: list[Function], w: Tensor) -> None:
    """w.grad ends up as zeros. Clear it before the first backward(), not after the last."""
    w.grad = torch.zeros_like(w)


@weighted_gradient.mistake()
def ignores_v(f: Function, x: Tensor, v: Tensor) -> Tensor:
    """Every output counts once, as in f(x).sum(). v is not used."""
    return autograd(f, x)


@weighted_gradient.mistake()
def weighs_afterwards(f: Function, x: Tensor, v: Tensor) -> Tensor:
    """You multiply the finished gradient by v. v weighs the outputs, so backward needs it."""
    return autograd(f, x) * v


@detached_cube.mistake()
def nothing_detached(x: Tensor) -> Tensor:
    """The gradient still flows through u. detach() returns a new tensor: do you use that one?"""
    return x * x * x


@detached_cube.mistake()
def one_factor_detached(x: Tensor) -> Tensor:
    """Only one of the three factors is constant for autograd. u is two of them."""
    return x * x * x.detach()


@grow.mistake(size=[lambda x: x.abs().max(), lambda x: x.abs().sum(), lambda x: (x * x).sum()])
def other_size(x: Tensor, *, size: Function) -> Tensor:
    """Your loop does not test the norm, which is the root of the sum of the squares."""
    return grown(x, size)


@grow.mistake()
def doubles_once(x: Tensor) -> Tensor:
    """You double only once. `if` tests once, and `while` again and again."""
    return grown(x, doublings=range(2))


@grow.mistake()
def doubles_first(x: Tensor) -> Tensor:
    """You double before the first test, so an x that is large enough grows too."""
    return grown(x, doublings=range(1, 64))


@grow.mistake()
def doubles_at_the_limit(x: Tensor) -> Tensor:
    """You double again at a norm of exactly 1000, which is not below 1000."""
    return grown(x, lambda x: x.norm() - 0.01)


@grow.mistake()
def zero_as_positive(x: Tensor) -> Tensor:
    """A sum of exactly 0 is not above 0."""
    return grown(x) / (100 if x.sum() == 0 else 1)
