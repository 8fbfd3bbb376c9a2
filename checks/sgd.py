from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from grader.kit import Draw, Part, Student, expect, expect_close, one_of, tensor

HINTS = [
    "Loop over params. For each, make the step, and then clear the gradient.",
    "`p = p - step` makes a new tensor that the caller never sees. `p -= step` changes p itself.",
    "Put the loop inside `with torch.no_grad():`, and look up zero_() for the gradient.",
]

sgd = Part("sgd", banned=["torch.optim.*"], changes_inputs=True)

Sgd = Callable[[list[Tensor], float, int], None]


def parameters(draw: Draw) -> list[Tensor]:
    shapes = draw.choose([["a b", "b"], ["a"], ["a b", "a b", "", "a b c", "b"], ["a", "a"]])
    return [draw.uniform(shape).requires_grad_() for shape in shapes]


def gradients(draw: Draw) -> list[Tensor]:
    return [draw.uniform(tuple(p.shape)) for p in draw.inputs["params"]]


STEP: dict[str, Any] = {
    "params": parameters,
    "grads": gradients,
    "lr": one_of(1.5, 0.5, 0.03125),
    "batch_size": one_of(3, 2, 1, 10, 256),
}


def stepped(sgd: Sgd, params: list[Tensor], grads: list[Tensor], lr: float, batch_size: int) -> Any:
    for p, grad in zip(params, grads, strict=True):
        p.grad = grad
    sgd(list(params), lr, batch_size)
    return params


def leftovers(
    sgd: Sgd, params: list[Tensor], grads: list[Tensor], lr: float, batch_size: int
) -> Any:
    for p, grad in zip(params, grads, strict=True):
        p.grad = grad
    sgd(params, lr, batch_size)
    return [torch.zeros_like(p) if p.grad is None else p.grad for p in params]


def trainable(
    sgd: Sgd, params: list[Tensor], grads: list[Tensor], lr: float, batch_size: int
) -> Any:
    for p, grad in zip(params, grads, strict=True):
        p.grad = grad
    sgd(params, lr, batch_size)
    return [p.is_leaf and p.requires_grad for p in params]


@sgd.check("value", basic=True, **STEP)
def step(
    student: Student, params: list[Tensor], grads: list[Tensor], lr: float, batch_size: int
) -> None:
    """The caller's own tensors end up holding p - lr * p.grad / batch_size."""
    after = student.run(stepped, params, grads, lr, batch_size)
    for k, (got, p, grad) in enumerate(zip(after, params, grads, strict=True)):
        change = lr * grad.double() / batch_size
        terms = (p.detach().abs() + change.abs()) / 10
        expect_close(got, p.detach().double() - change, f"params[{k}]", scale=terms)


@sgd.check("contract", basic=True, cases=4, **STEP)
def gradients_cleared(student: Student, **call: Any) -> None:
    """Afterwards, each gradient is all zeros or None."""
    for k, grad in enumerate(student.run(leftovers, *call.values())):
        expect(not grad.any(), f"params[{k}].grad is not cleared.", got=grad)


@sgd.check("contract", basic=True, cases=2, replay=False, **STEP)
def still_trainable(student: Student, **call: Any) -> None:
    """Each parameter is still a leaf that requires grad."""
    expect(
        all(student.run(trainable, *call.values())),
        "A parameter is no longer a leaf that requires grad.",
        mistake="You switched off requires_grad, or detached a parameter, and left it so. "
        "`with torch.no_grad():` pauses autograd without that.",
    )


@sgd.check("value", cases=6, replay=False, factor=one_of(1e4, 1e-8, 0), **STEP)
def extreme_gradients(
    student: Student, factor: float, params: list[Tensor], grads: list[Tensor], **rest: Any
) -> None:
    """The step is right for huge, tiny and zero gradients."""
    params = [(p.detach() * min(factor or 1, 1)).requires_grad_() for p in params]
    step(student, params, [grad * factor for grad in grads], **rest)


@sgd.check("value", cases=1, replay=False, p=tensor("a"), grads=tensor("2 a"))
def equal_parameters(student: Student, p: Tensor, grads: Tensor) -> None:
    """Two parameters that hold the same numbers each make their own step."""
    step(student, [p.clone().requires_grad_() for _ in grads], [g.clone() for g in grads], 0.5, 2)


@sgd.check("contract", cases=1, replay=False, params=parameters, grads=gradients)
def zero_lr(student: Student, **call: Any) -> None:
    """With an lr of 0 nothing moves, and the gradients are cleared all the same."""
    step(student, **call, lr=0.0, batch_size=2)
    gradients_cleared(student, **call, lr=0.0, batch_size=2)


def keeps_list(sgd: Sgd) -> bool:
    w, b = torch.ones(2, requires_grad=True), torch.ones(1, requires_grad=True)
    (w + b).sum().backward()
    params = [w, b]
    sgd(params, 0.5, 2)
    return len(params) == 2 and params[0] is w and params[1] is b


@sgd.check("contract", replay=False)
def same_list(student: Student) -> None:
    """The list still holds the same tensors, ready for the next step."""
    mistake = "You take items out of the caller's list, or replace or reorder them. Only read it."
    expect(student.run(keeps_list), "The list params has changed.", mistake=mistake)


def descend(sgd: Sgd, target: Tensor, curvature: Tensor) -> Tensor:
    w = torch.zeros_like(target, requires_grad=True)
    for _ in range(14):
        (curvature * (w - target) ** 2).sum().backward()
        sgd([w], 1.0, 4)
    return w


@sgd.check("convergence", cases=1, target=tensor("d"), curvature=tensor("d", 1, 3))
def converges(student: Student, target: Tensor, curvature: Tensor) -> None:
    """Repeated steps reach the lowest point of a bowl."""
    expect_close(student.run(descend, target, curvature), target, "The last w", slack=1e-3)


def update(params: list[Tensor], change: Callable[[Tensor], Tensor], *, clear: bool = True) -> None:
    for p in params:
        assert p.grad is not None
        p.data += change(p.grad)
        p.grad = None if clear else p.grad


@sgd.mistake()
def never_clears(params: list[Tensor], lr: float, batch_size: int) -> None:
    """You update the parameters but leave their gradients, so the next backward adds to them."""
    update(params, lambda grad: -lr * grad / batch_size, clear=False)


@sgd.mistake()
def clears_only_the_last(params: list[Tensor], lr: float, batch_size: int) -> None:
    """Only the last gradient is cleared. Is that line outside the loop?"""
    never_clears(params, lr, batch_size)
    params[-1].grad = None


@sgd.mistake(some=[slice(1), slice(2), slice(-1, None), slice(-1)])
def some_parameters(params: list[Tensor], lr: float, batch_size: int, *, some: slice) -> None:
    """Not every parameter moves. Is the update outside the loop, or a `return` inside it?"""
    update(params[some], lambda grad: -lr * grad / batch_size)


@sgd.mistake()
def never_moves(params: list[Tensor], lr: float, batch_size: int) -> None:
    """The caller's tensors do not move. Either you put the result in a new tensor (`p = ...` or
    `params[i] = ...`) instead of changing p in place, or you zero the gradient before using it."""


@sgd.mistake()
def rebinds(params: list[Any], lr: float, batch_size: int) -> None:
    """`p = p - ...` makes a new tensor, which has no gradient and which the caller never sees.
    Change p in place."""
    with torch.no_grad():
        for p in params:
            p = p - lr * p.grad / batch_size
            p.grad.zero_()


@sgd.mistake()
def not_divided(params: list[Tensor], lr: float, batch_size: int) -> None:
    """You do not divide by batch_size. The gradient is that of a sum, not of a mean."""
    update(params, lambda grad: -lr * grad)


@sgd.mistake()
def multiplied(params: list[Tensor], lr: float, batch_size: int) -> None:
    """You multiply by batch_size, where you should divide."""
    update(params, lambda grad: -lr * grad * batch_size)


@sgd.mistake()
def divided_by_count(params: list[Tensor], lr: float, batch_size: int) -> None:
    """You divide by the number of parameters, not by batch_size."""
    update(params, lambda grad: -lr * grad / len(params))


@sgd.mistake()
def divided_again(params: list[Tensor], lr: float, batch_size: int) -> None:
    """Your step shrinks from one parameter to the next. Is lr divided inside the loop?"""
    for k, p in enumerate(params, 1):
        not_divided([p], lr / batch_size**k, 1)


@sgd.mistake()
def floor_division(params: list[Tensor], lr: float, batch_size: int) -> None:
    """You divide with //, which rounds down to a whole number."""
    update(params, lambda grad: -(lr * grad // batch_size))


@sgd.mistake()
def uphill(params: list[Tensor], lr: float, batch_size: int) -> None:
    """You add the step, and so climb the loss. The gradient points uphill."""
    update(params, lambda grad: lr * grad / batch_size)


@sgd.mistake(rate=[1, 0.1, 0.03, 0.01])
def ignores_lr(params: list[Tensor], lr: float, batch_size: int, *, rate: float) -> None:
    """Your step does not use lr."""
    update(params, lambda grad: -rate * grad / batch_size)


@sgd.mistake()
def divides_everything(params: list[Tensor], lr: float, batch_size: int) -> None:
    """You divide the parameter by batch_size too. Only the step is divided."""
    not_divided(params, lr, batch_size)
    for p in params:
        p.data /= batch_size


@sgd.mistake(limit=[1, 5, 10, 100, 1000])
def clipped(params: list[Tensor], lr: float, batch_size: int, *, limit: float) -> None:
    """You clip large gradients. Plain SGD takes them as they are."""
    update(params, lambda grad: -lr * grad.clamp(-limit, limit) / batch_size)


@sgd.mistake(least=[1e-4, 1e-6])
def skips_small(params: list[Any], lr: float, batch_size: int, *, least: float) -> None:
    """You skip a gradient that is close to zero. For a small parameter, that step still counts."""
    update(params, lambda grad: -lr * grad / batch_size * (grad.abs().max() > least))


@sgd.mistake()
def momentum(params: list[Any], lr: float, batch_size: int) -> None:
    """Your step carries on some of the step before, as momentum does. Plain SGD has no memory."""
    for p in params:
        p.grad = p.velocity = 0.9 * getattr(p, "velocity", 0) + p.grad
    update(params, lambda grad: -lr * grad / batch_size)


@sgd.mistake()
def zeroes_parameters(params: list[Tensor], lr: float, batch_size: int) -> None:
    """You set the parameter itself to zero. It is p.grad that is cleared."""
    for p in params:
        p.data.zero_()


@sgd.mistake()
def keeps_only_the_step(params: list[Tensor], lr: float, batch_size: int) -> None:
    """You replace the parameter by the step, as `= -` does. Subtract the step from it."""
    zeroes_parameters(params, lr, batch_size)
    update(params, lambda grad: -lr * grad / batch_size)


@sgd.mistake()
def returns_early(params: list[Tensor], lr: float, batch_size: int) -> None:
    """You do nothing when lr is 0. The gradients must still be cleared."""
    update(params if lr else [], lambda grad: -lr * grad / batch_size)


@sgd.mistake()
def skips_equal(params: list[Tensor], lr: float, batch_size: int) -> None:
    """You skip a parameter that equals an earlier one. Each has a gradient of its own."""
    new = [p for k, p in enumerate(params) if not any(map(p.equal, params[:k]))]
    update(new, lambda grad: -lr * grad / batch_size)
    for p in params:
        p.grad = None
