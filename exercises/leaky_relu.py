"""Leaky ReLU: a bend that never goes flat.

relu has slope 0 for every negative input. A hidden unit whose input is negative
for all the examples therefore gets no gradient, so training never moves it
again. Such a unit is called dead.

Leaky ReLU lets a little through. With a small number a, called the negative
slope because it is the slope on the negative side:

    leaky_relu(x) = x        where x > 0
                    a * x    elsewhere

Its derivative is 1 on the right and a on the left, so a unit can always
recover. With a = 0 it is relu again.

At the kink, any slope from a to 1 is a subgradient. Autograd does not know
which function you mean: it adds up the slopes of the pieces that you wrote. So
two formulas with the same values can have different slopes at exactly 0.

In the book: https://d2l.ai/chapter_multilayer-perceptrons/mlp.html
"""

import torch
from torch import Tensor


def leaky_relu(X: Tensor, negative_slope: float = 0.01) -> Tensor:
    """Keep the positive entries of X, and multiply the rest by negative_slope.

    X has any shape, with values from -10,000 to 10,000, however near to 0.
    negative_slope is at least 0 and less than 1.

    Autograd works through it. At exactly 0, any slope from negative_slope to 1
    is right.

    Not allowed: leaky_relu, prelu, rrelu.

    >>> leaky_relu(torch.tensor([-2.0, 0.0, 3.0]))
    tensor([-0.0200,  0.0000,  3.0000])
    >>> leaky_relu(torch.tensor([-2.0, 3.0]), negative_slope=0.5)
    tensor([-1.,  3.])
    """
    raise NotImplementedError
