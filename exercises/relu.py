"""ReLU: the simplest bend.

Layers that only multiply and add can draw nothing but straight lines, however
many you stack. An activation function between them puts in a bend. The
commonest is the rectified linear unit, applied to each entry on its own:

    relu(x) = max(x, 0)

Its derivative is 1 where x > 0 and 0 where x < 0, so a gradient either passes
whole or not at all. It does not fade from layer to layer, which is why deep
networks train well with it.

Python's `if` and `max` handle one number. A comparison such as X > 0 handles a
whole tensor, and gives True or False for each entry. That is called a mask.

At exactly 0 there is a kink, and no derivative. Any slope from 0 to 1 will do
there; such a slope is called a subgradient.

In the book: https://d2l.ai/chapter_multilayer-perceptrons/mlp.html
"""

import torch
from torch import Tensor


def relu(X: Tensor) -> Tensor:
    """Return max(x, 0) for each entry x of X.

    X has any shape, with values from -10,000 to 10,000, however near to 0.
    Autograd works through it. At 0, any slope from 0 to 1 is right.

    Not allowed: relu, leaky_relu, threshold.

    >>> relu(torch.tensor([-2.0, 0.0, 3.0]))
    tensor([0., 0., 3.])
    """
    raise NotImplementedError
