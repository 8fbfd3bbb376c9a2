"""The numerical gradient: slopes from small differences.

A loss turns a whole tensor x into one number. Its gradient has the shape of x,
and holds for each entry the slope of the loss when that entry alone moves.

You can measure a slope without knowing any formula. Step a little way h to
each side, and divide the rise by the run. With e a tensor that is 1 at entry i
and 0 everywhere else:

    gradient[i]  is about  (f(x + h e) - f(x - h e)) / (2 h)

This is the central difference. Its error shrinks like h**2, where that of a
step to one side only shrinks like h. But h must not be too small either:
float32 keeps about 7 digits, and subtracting two nearly equal numbers throws
most of them away.

To reach entry i of any shape, make e flat, with x.numel() entries, and then
reshape it to x.shape.

Two calls of f for each entry are far too slow for training. They are the best
way to test a gradient that you have worked out by hand, though.

In the book: https://d2l.ai/chapter_preliminaries/calculus.html
"""

from collections.abc import Callable

import torch
from torch import Tensor


def numerical_gradient(
    f: Callable[[Tensor], Tensor],
    x: Tensor,
    h: float = 0.001,
) -> Tensor:
    """Return the central difference of f, with step h, for each entry of x.

    f takes a tensor of the shape of x, and returns a new tensor of shape ().
    x has any shape, () included, and the result has the same. If f ignores an
    entry, its slope is 0. Use h as it is given, whether it is large or small.

    Not allowed: autograd.

    >>> numerical_gradient(lambda x: (x**3).sum(), torch.tensor([1.0, 2]), 0.5)
    tensor([ 3.2500, 12.2500])
    """
    steps = h * torch.eye(x.numel(), dtype=x.dtype, device=x.device)
    rises = []
    for step in steps.reshape(-1, *x.shape):
        rises.append(f(x + step) - f(x - step))
    return torch.stack(rises).reshape(x.shape) / (2 * h)
