"""Cross-entropy: how surprised the model is by the truth.

Write an example's true class as a one-hot row t: 1 at that class, and 0
elsewhere. With the model's probabilities p, the cross-entropy is

    loss = -(t[0] log p[0] + ... + t[q-1] log p[q-1])

Every term but one is multiplied by 0, so for the true class y this is just

    loss = -log p[y]

It is 0 when the model is certain and right, and grows without bound as p[y]
nears 0. log is the natural logarithm.

The two forms agree on paper, but not on a computer: log 0 is -inf, and 0 * inf
is NaN. A[rows, columns], with two tensors of indices, picks one entry for each
(row, column) pair.

The book's English edition returns the mean of the losses. Here the caller takes
the mean or the sum.

In the book: https://d2l.ai/chapter_linear-classification/softmax-regression-scratch.html
"""

import torch
from torch import Tensor


def cross_entropy(y_hat: Tensor, y: Tensor) -> Tensor:
    """Return the loss of each example, -log y_hat[i, y[i]], in shape (n,).

    y_hat: (n, q) probabilities, not logits.
    y: (n,) int64 classes, from 0 to q - 1.

    - The true class has a probability of at least 0.001. Others may have
      exactly 0.
    - You need no guard against log 0, but one of up to 1e-8 is accepted.
    - Autograd works through it, at those zeros too.

    Not allowed: cross_entropy, nll_loss.

    >>> y_hat = torch.tensor([[0.5, 0.5], [0.9, 0.1]])
    >>> cross_entropy(y_hat, torch.tensor([0, 1]))
    tensor([0.6931, 2.3026])
    """
    raise NotImplementedError
