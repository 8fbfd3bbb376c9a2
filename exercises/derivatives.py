"""Derivatives by hand: a short table, and three rules.

The derivative f'(x) is the slope of f at x: move x by a tiny step, and f moves
about f'(x) times as far. A few derivatives are worth knowing by heart:

    f(x)     constant    x**n          exp(x)    log(x)    sin(x)
    f'(x)    0           n x**(n-1)    exp(x)    1 / x     cos(x)

log is the natural logarithm. Three rules combine them, for functions u and v
and numbers a and b:

    sum        (a u + b v)' = a u' + b v'
    product    (u v)'       = u' v + u v'
    chain      u(v(x))'     = u'(v(x)) v'(x)

The chain rule says that slopes multiply along a chain of functions, and it
takes the slope of each at the value that this function receives. Autograd is
this table and these rules, applied by a program.

|x| has a corner at 0, and so no single slope there. The slope of any line that
touches the corner and never rises above the graph will do. It is called a
subgradient.

Work each derivative out on paper, and then type the formula. In each function,
x is a tensor of any shape, and the result has the same shape.

In the book: https://d2l.ai/chapter_preliminaries/calculus.html
"""

import torch
from torch import Tensor


def d_power(x: Tensor, n: float) -> Tensor:
    """Return the derivative of x**n at each entry of x.

    n is from -4 to 4, and x is from 0.01 to 5. If n is a whole number, x may
    also be negative, and if n is 0, 1, 2, 3 or 4, x may be 0. 0**0 is 1.

    Not allowed: autograd.

    >>> d_power(torch.tensor([0.0, 1.0, 2.0]), 3)
    tensor([ 0.,  3., 12.])
    """
    raise NotImplementedError


def d_sum(x: Tensor) -> Tensor:
    """Return the derivative of 3 x**2 - 4 exp(x) + 2 log(x) + 5 at each entry.

    x is from 0.01 to 5. Not allowed: autograd.

    >>> d_sum(torch.tensor([1.0]))
    tensor([-2.8731])
    """
    raise NotImplementedError


def d_product(x: Tensor) -> Tensor:
    """Return the derivative of x**2 sin(x) at each entry.

    x is from -5 to 5, and may be 0. Not allowed: autograd.

    >>> d_product(torch.tensor([0.0, 1.0]))
    tensor([0.0000, 2.2232])
    """
    raise NotImplementedError


def d_chain(x: Tensor) -> Tensor:
    """Return the derivative of log(2 + sin(x**2)) at each entry.

    x is from -5 to 5, and may be 0. Not allowed: autograd.

    >>> d_chain(torch.tensor([0.0, 1.0]))
    tensor([0.0000, 0.3803])
    """
    raise NotImplementedError


def d_abs(x: Tensor) -> Tensor:
    """Return the derivative of |x| at each entry, and any subgradient at 0.

    Entries may be as close to 0 as 1e-30. Not allowed: autograd.

    >>> d_abs(torch.tensor([-3.0, 0.5]))
    tensor([-1.,  1.])
    """
    raise NotImplementedError
