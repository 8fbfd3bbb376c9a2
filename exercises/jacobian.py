"""The Jacobian: the derivative of many outputs by many inputs.

A function from n numbers to m numbers has a slope for each pair of an output
y[i] and an input x[j]. The Jacobian holds them all, with a row for each output
and a column for each input:

    J[i, j] = d y[i] / d x[j]

This is the numerator layout: the sizes of y come first, and then those of x in
reverse. Some books use the transposed one, so always check. This file needs
only vector by vector, the middle of this table of the shapes of dy/dx:

                      x scalar    x vector (n,)    x matrix (n, k)
    y scalar          ()          (1, n)           (k, n)
    y vector (m,)     (m, 1)      (m, n)           (m, k, n)
    y matrix (m, l)   (m, l)      (m, l, n)        (m, l, k, n)

(torch's x.grad does not follow this table. It always has the shape of x.)

A small step dx moves y by about J @ dx. So the Jacobian of W x is W, and that
of a function that works entry by entry is diagonal. If y = f(x) and z = g(y),
the step goes through one Jacobian and then the other. That is the chain rule:

    dz/dx = dz/dy @ dy/dx          (p, n) = (p, m) @ (m, n)

In the book: https://d2l.ai/chapter_preliminaries/calculus.html
"""

from collections.abc import Callable

import torch
from torch import Tensor


def jacobian(f: Callable[[Tensor], Tensor], x: Tensor, h: float) -> Tensor:
    """Return the (m, n) Jacobian of f at x, by central differences.

    x is (n,), and f returns a new (m,) tensor.

    Column j is (f(x + h e) - f(x - h e)) / (2 h), where e is 1 at entry j and
    0 elsewhere. So it is all zeros if f ignores x[j]. Use h as it is given,
    whether it is large or small.

    Not allowed: autograd.

    >>> jacobian(lambda x: x[:2] * x[2], torch.tensor([1.0, 2.0, 3.0]), 0.5)
    tensor([[3., 0., 1.],
            [0., 3., 2.]])
    """
    raise NotImplementedError


def chain_rule(jacobians: list[Tensor]) -> Tensor:
    """Return the Jacobian of a chain of one or more functions.

    jacobians holds theirs in the order in which the functions are applied.
    For g(f(x)) that is [dy/dx, dz/dy].

    Not allowed: autograd.

    >>> chain_rule([torch.tensor([[1.0, 2.0]]), torch.tensor([[3.0], [4.0]])])
    tensor([[3., 6.],
            [4., 8.]])
    """
    raise NotImplementedError


def layer_jacobian(W: Tensor, x: Tensor) -> Tensor:
    """Return the exact (m, n) Jacobian of sin(W x) by x, worked out by hand.

    W is (m, n), and x is (n,). sin works entry by entry.

    Not allowed: autograd.

    >>> layer_jacobian(torch.tensor([[1.0, 2.0]]), torch.tensor([1.0, 1.0]))
    tensor([[-0.9900, -1.9800]])
    """
    raise NotImplementedError
