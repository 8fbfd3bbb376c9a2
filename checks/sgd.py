from collections.abc import Callable
from typing import Any

import torch
from hypothesis import strategies as st
from torch import Tensor

from grader.kit import Draw, Message, Part, Reference, Student, expect, expect_close, one_of, tensor

HINTS = [
    "Loop over params. For each, make the step, and then clear the gradient.",
    "`p = p - step` makes a new tensor that the caller never sees. `p -= step` changes p itself.",
    "Put the loop inside `with torch.no_grad():`, and look up zero_() for the gradient.",
]

sgd = Part("sgd", banned=["torch.optim.*"], changes_inputs=True)

Sgd = Callable[[list[Tensor], float, int], None]


SHAPES = [["a"], ["a b", "b"], ["a", "a"], ["a b", "a b", "", "a b c<=3", "b"]]


def parameters(draw: Draw) -> list[Tensor]:
    return [draw.tensor(shape).requires_grad_() for shape in draw.choose(SHAPES)]


def gradients(draw: Draw) -> list[Tensor]:
    return [draw.tensor(p.shape) for p in draw.inputs["params"]]


STEP: dict[str, Any] = {
    "params": parameters,
    "grads": gradients,
    "lr": one_of(0.5, 1.5, 0.25, 1.0, 2, 0.03125, 2.0**-10, 16.0),
    "batch_size": one_of(2, 3, st.integers(1, 12), st.integers(1, 256)),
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
    sgd(list(params), lr, batch_size)
    return [p.grad for p in params]


@sgd.check("value", basic=True, points=3.25, **STEP)
def step(student: Student, reference: Reference, **call: Any) -> None:
    """The caller's own tensors end up holding p - lr * p.grad / batch_size."""
    after, right = student.run(stepped, *call.values()), reference.run(stepped, *call.values())
    for k, p in enumerate(call["params"]):
        terms = (p.detach().abs() + right[k].abs()) / 5
        rounded_lr = 2e-7 * (right[k] - p.detach()).abs()  # as torch.tensor(lr) leaves it
        what = Message("params[{k}]", k=k)
        expect_close(after[k], right[k], what, scale=terms, slack=rounded_lr)


@sgd.check("contract", basic=True, points=2.25, **STEP)
def gradients_cleared(student: Student, **call: Any) -> None:
    """Afterwards, each gradient is all zeros or None."""
    for k, grad in enumerate(student.run(leftovers, *call.values())):
        said = Message("params[{k}].grad is not cleared.", k=k)
        expect(grad is None or not grad.any(), said, got=grad)


def trainable(sgd: Sgd) -> Any:
    w, b = torch.ones(2, requires_grad=True), torch.ones(1, requires_grad=True)
    (w + b).sum().backward()
    params = [w, b]
    sgd(params, 0.5, 2)
    is_same_list = len(params) == 2 and params[0] is w and params[1] is b
    return [w.is_leaf and w.requires_grad, b.is_leaf and b.requires_grad], is_same_list


@sgd.check("contract", points=0.75)
def ready_for_the_next_step(student: Student) -> None:
    """The list still holds the same tensors, and each is still a leaf that requires grad."""
    are_leaves, is_same_list = student.run(trainable)
    expect(
        all(are_leaves),
        "A parameter is no longer a leaf that requires grad.",
        got=are_leaves,
        mistake="You switched off requires_grad, or detached a parameter, and left it so. "
        "`with torch.no_grad():` pauses autograd without that.",
    )
    mistake = "You take items out of the caller's list, or replace or reorder them. Only read it."
    expect(is_same_list, "The list params has changed.", got=is_same_list, mistake=mistake)


@sgd.check("value", points=0.75, replay=["device"], factor=one_of(1e4, 1e-8, 100.0, 1e-4), **STEP)
def extreme_gradients(student: Student, reference: Reference, factor: float, **call: Any) -> None:
    """The step is right for huge and tiny gradients."""
    call["params"] = [(p.detach() * min(factor, 1)).requires_grad_() for p in call["params"]]
    call["grads"] = [grad * factor for grad in call["grads"]]
    step(student, reference, **call)


def twins(draw: Draw) -> list[Tensor]:
    p = draw.tensor("a")
    return [p.clone().requires_grad_() for _ in range(draw.choose([2, 3]))]


TWINS: dict[str, Any] = STEP | {"params": twins}
NO_STEP: dict[str, Any] = STEP | {"lr": 0.0}


@sgd.check("value", points=0.25, cases=15, replay=["device"], **TWINS)
def equal_parameters(student: Student, reference: Reference, **call: Any) -> None:
    """Parameters that hold the same numbers each make their own step."""
    step(student, reference, **call)


@sgd.check("contract", points=0.25, cases=10, replay=False, **NO_STEP)
def zero_lr(student: Student, reference: Reference, **call: Any) -> None:
    """With an lr of 0 nothing moves, and the gradients are cleared all the same."""
    step(student, reference, **call)
    gradients_cleared(student, **call)


def descend(sgd: Sgd, target: Tensor, curvature: Tensor) -> Tensor:
    w = torch.zeros_like(target, requires_grad=True)
    for _ in range(5):
        (curvature * (w - target) ** 2).sum().backward()
        sgd([w], 1.0, 4)
    return w


@sgd.check("convergence", points=1.5, target=tensor("2<=d"), curvature=tensor("d", 1.5, 2.5))
def converges(student: Student, target: Tensor, curvature: Tensor) -> None:
    """Repeated steps reach the lowest point of a bowl."""
    expect_close(student.run(descend, target, curvature), target, "The last w", slack=0.003)


STEP_SIZE = "lr * p.grad / batch_size"
UPDATE = f"p -= {STEP_SIZE}"
CLEAR = "p.grad.zero_()"

sgd.mistake(
    "You update the parameters but leave their gradients, so the next backward adds to them. "
    "Some versions of the book clear them elsewhere; here sgd does it.",
    edit={CLEAR: "pass"},
)
sgd.mistake(
    "Only the last gradient is cleared. Is that line outside the loop?",
    edit={f"    {CLEAR}": CLEAR},
)
sgd.mistake(
    "Not every parameter moves. Is the update outside the loop, or a `return` inside it?",
    edit={"in params": ["in params[:1]", "in params[:2]", "in params[-1:]", "in params[:-1]"]},
)
sgd.mistake(
    "The caller's tensors do not move. Either you put the result in a new tensor (`p = ...` or "
    "`params[i] = ...`) instead of changing p in place, or you zero the gradient before using it.",
    edit={UPDATE: "pass"},
)
sgd.mistake(
    "`p = p - ...` makes a new tensor, which has no gradient and which the caller never sees. "
    "Change p in place.",
    edit={"p -= ": "p = p - "},
)
sgd.mistake(
    "You do not divide by batch_size. The gradient is that of a sum, not of a mean.",
    edit={" / batch_size": ""},
)
sgd.mistake(
    "You multiply by batch_size, where you should divide.", edit={"/ batch_size": "* batch_size"}
)
sgd.mistake(
    "You divide by the number of parameters, not by batch_size.",
    edit={"/ batch_size": "/ len(params)"},
)
sgd.mistake(
    "You divide by a fixed number, such as the book's 10, and not by batch_size.",
    edit={"/ batch_size": ["/ 10", "/ 256"]},
)
sgd.mistake(
    "Your step shrinks from one parameter to the next. Is lr divided inside the loop?",
    edit={UPDATE: "lr = lr / batch_size\np -= lr * p.grad"},
)
sgd.mistake(
    "You divide with //, which rounds down to a whole number.",
    edit={"/ batch_size": "// batch_size"},
)
sgd.mistake(
    "You add the step, and so climb the loss. The gradient points uphill.", edit={"-=": "+="}
)
sgd.mistake("Your step does not use lr.", edit={"lr * ": ["", "0.1 * ", "0.03 * ", "0.01 * "]})
sgd.mistake(
    "You divide the parameter by batch_size too. Only the step is divided.",
    edit={UPDATE: "p.copy_((p - lr * p.grad) / batch_size)"},
)
sgd.mistake(
    "You clip large gradients. Plain SGD takes them as they are.",
    edit={"* p.grad": [f"* p.grad.clamp(-{limit}, {limit})" for limit in (1, 5, 10, 100, 1000)]},
)
sgd.mistake(
    "You skip a gradient that is close to zero. For a small parameter, that step still counts.",
    edit={"* p.grad": [f"* p.grad * (p.grad.abs().max() > {least})" for least in (1e-4, 1e-6)]},
)
sgd.mistake(
    "Your step carries on some of the step before, as momentum does. Plain SGD has no memory.",
    edit={UPDATE: f"p.grad += 0.9 * getattr(p, 'last', 0)\np.last = p.grad.clone()\n{UPDATE}"},
)
sgd.mistake(
    "You set the parameter itself to zero. It is p.grad that is cleared.",
    edit={CLEAR: "p.zero_()"},
)
sgd.mistake(
    "You replace the parameter by the step, as `= -` does. Subtract the step from it.",
    edit={"p -= ": "p.data = -"},
)
sgd.mistake(
    "You do nothing when lr is 0. The gradients must still be cleared.",
    edit={"in params": "in params if lr else []"},
)
sgd.mistake(
    "You skip a parameter that equals an earlier one. Each has a gradient of its own.",
    edit={"in params": "in [q for k, q in enumerate(params) if not any(map(q.equal, params[:k]))]"},
)
