"""Autograd: how to drive it.

torch records each operation on a tensor that requires grad. backward() walks
that record from a result back to the leaves, the tensors that it started from,
and leaves the gradient of each in its .grad:

    x = torch.tensor([1.0, 2.0], requires_grad=True)
    (x * x).sum().backward()                # x.grad is [2, 4]

- x.detach() has the numbers of x but no record, so autograd treats it as a
  constant. x.detach().requires_grad_() is a new leaf, and leaves x alone.
- backward() adds to .grad. That is how several small batches make one large
  one. To start afresh, first set .grad to None or fill it with zeros.
- backward() wants one number. For a result y with many, say how much each
  counts: y.backward(v) gives the gradient of (y * v).sum().
- The record is made as the code runs, so `while` and `if` need nothing
  special. Autograd follows the path that this input took.

In every function here, tensors have any shape. Each f and each loss uses its
argument: one that ignores it leaves no record, and backward() raises an error.
You need not handle that.

In the book: https://d2l.ai/chapter_preliminaries/autograd.html
"""

from collections.abc import Callable

import torch
from torch import Tensor

Function = Callable[[Tensor], Tensor]


def gradient(f: Function, x: Tensor) -> Tensor:
    """Return autograd's gradient of f at x. f(x) has shape ().

    x does not require grad. Afterwards it still does not, and has no .grad.

    >>> gradient(lambda x: (x * x).sum(), torch.tensor([1.0, 2.0]))
    tensor([2., 4.])
    """
    leaf = x.detach().requires_grad_()
    f(leaf).backward()
    return leaf.grad


def accumulate(losses: list[Function], w: Tensor) -> None:
    """Leave in w.grad the sum of the gradients of one or more losses at w.

    w is a leaf that requires grad, and stays one. Each loss(w) has shape ().
    At first w.grad is None, or holds an old gradient that must not count.

    >>> w = torch.tensor([1.0, 2.0], requires_grad=True)
    >>> w.grad = torch.tensor([100.0, 100.0])
    >>> accumulate([lambda w: w.sum(), lambda w: (w * w).sum()], w)
    >>> w.grad
    tensor([3., 5.])
    """
    w.grad = None
    for loss in losses:
        loss(w).backward()


def weighted_gradient(f: Function, x: Tensor, v: Tensor) -> Tensor:
    """Return autograd's gradient of (f(x) * v).sum() at x.

    f(x) has any shape, and v has the same. Neither x nor v requires grad.
    Afterwards they still do not, and x has no .grad.

    >>> x, v = torch.tensor([1.0, 2.0]), torch.tensor([1.0, 10.0])
    >>> weighted_gradient(lambda x: x * x, x, v)
    tensor([ 2., 40.])
    """
    leaf = x.detach().requires_grad_()
    f(leaf).backward(v)
    return leaf.grad


def detached_cube(x: Tensor) -> Tensor:
    """Return u * x for u = x * x, such that autograd treats u as a constant.

    x may or may not require grad.

    >>> x = torch.tensor(2.0, requires_grad=True)
    >>> y = detached_cube(x)
    >>> y.backward()
    >>> y.item(), x.grad
    (8.0, tensor(4.))
    """
    u = x * x
    return u.detach() * x


def grow(x: Tensor) -> Tensor:
    """Double x while its norm is below 1000. Return the result as it is if its
    sum is above 0, and times 100 otherwise.

    The norm is the root of the sum of all the squared entries. That of x is at
    least 1e-6. x may or may not require grad, and autograd works through it.
    The book always doubles once. Here an x that is large enough is not doubled.

    >>> x = torch.tensor([300.0, 1.0], requires_grad=True)
    >>> y = grow(x)
    >>> y.sum().backward()
    >>> y.tolist(), x.grad
    ([1200.0, 4.0], tensor([4., 4.]))
    """
    while torch.linalg.vector_norm(x) < 1000:
        x = 2 * x
    if x.sum() > 0:
        return x
    return 100 * x
