"""Tanh: any number, squashed to between -1 and 1.

    tanh(x) = (exp(x) - exp(-x)) / (exp(x) + exp(-x))
            = (1 - exp(-2x)) / (1 + exp(-2x))

The hyperbolic tangent has sigmoid's S shape, stretched to twice the height and
squeezed to half the width. It is centred on 0, with tanh(-x) = -tanh(x), and
near 0 it is almost x itself, so small signals pass through it unchanged.

With t = tanh(x), its derivative is 1 - t * t. That is 1 at x = 0, four times
sigmoid's best, but it too is almost nothing a few units away.

Both forms above are right on paper, and neither is safe on a computer. In
float32 exp(89) is infinity, so the second is inf / inf from x = -45 downwards.
Take care at x = 0 as well: autograd gives abs and sign the slope 0 there.

In the book: https://d2l.ai/chapter_multilayer-perceptrons/mlp.html
"""

import torch
from torch import Tensor


def tanh(X: Tensor) -> Tensor:
    """Return the hyperbolic tangent of each entry of X.

    X has any shape, with values from -10,000 to 10,000. Autograd works through
    it, and gives the right slope for all those values. At 0 the slope is 1.
    Far from 0 and very near it, an error of 0.00001 is fine.

    You may use torch's sigmoid, or your own: `from sigmoid import sigmoid`.

    Not allowed: tanh.

    >>> tanh(torch.tensor([-1000.0, 0.0, 0.5]))
    tensor([-1.0000,  0.0000,  0.4621])
    """
    return 2 * torch.sigmoid(2 * X) - 1
