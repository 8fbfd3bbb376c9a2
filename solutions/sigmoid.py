"""Sigmoid: any number, squashed to between 0 and 1.

    sigmoid(x) = 1 / (1 + exp(-x)) = exp(x) / (exp(x) + 1)

It is an S-shaped curve: near 0 far to the left, 0.5 at x = 0, and near 1 far to
the right. The second form shows that it is softmax for the two logits x and 0,
so it turns one score into the probability of a yes.

With s = sigmoid(x), its derivative is s * (1 - s). That is 0.25 at x = 0, and
almost nothing a few units away. Each layer multiplies the gradient by such a
slope, so in a deep network the gradient vanishes. That is why hidden layers
now mostly use relu.

Start with the first formula, as the book gives it. It is not enough here: in
float32, exp(89) is already infinity. A value can survive that, since 1 / inf is
0. But autograd goes back through every step that you took, and 0 * inf is NaN.

In the book: https://d2l.ai/chapter_multilayer-perceptrons/mlp.html
"""

import torch
from torch import Tensor


def sigmoid(X: Tensor) -> Tensor:
    """Return 1 / (1 + exp(-x)) for each entry x of X.

    X has any shape, with values from -10,000 to 10,000. Autograd works through
    it, and gives the right slope for all those values. At 0 the slope is 0.25.
    Far from 0 and very near it, an error of 0.00001 is fine.

    Not allowed: sigmoid, expit, logsigmoid, tanh.

    >>> sigmoid(torch.tensor([-1000.0, 0.0, 2.0]))
    tensor([0.0000, 0.5000, 0.8808])
    """
    # Each side of 0 takes the form whose exponent is not positive.
    on_right = X >= 0
    small = torch.exp(torch.where(on_right, -X, X))
    return torch.where(on_right, 1, small) / (1 + small)
