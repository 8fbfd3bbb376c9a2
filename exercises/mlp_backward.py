"""Backpropagation by hand: what backward() does for your network.

    Z = X W1 + b1        H = relu(Z)        logits = H W2 + b2

Write dA for the gradient of the loss with respect to A. It has the shape of A,
and each entry says how fast the loss grows with that entry of A. Given dlogits,
the chain rule takes you back through the steps, last one first.

Through a layer Y = A W + b. One entry is Y[i, k] = sum of A[i, j] W[j, k] over
j, plus b[k]. To find a number's gradient, take each entry of Y that it is part
of, multiply dY there by the number's factor, and add these up:

    dW[j, k] = sum over the examples i of A[i, j] dY[i, k]
    db[k]    = sum over the examples i of dY[i, k]
    dA[i, j] = sum over the outputs k of dY[i, k] W[j, k]

The first and last are matrix products with one factor transposed (A.T in
torch). The shapes tell you which.

Through relu. Each entry of the gradient is multiplied by relu's slope at that
entry of Z: 1 where Z > 0, and 0 where Z < 0.

In the book: https://d2l.ai/chapter_multilayer-perceptrons/backprop.html
"""

import torch
from torch import Tensor


def mlp_backward(
    X: Tensor, W1: Tensor, b1: Tensor, W2: Tensor, b2: Tensor, dlogits: Tensor
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Return (dW1, db1, dW2, db2) for logits = relu(X W1 + b1) W2 + b2.

    X: (n, d). W1: (d, h). b1: (h,). W2: (h, q). b2: (q,).
    dlogits: (n, q), the gradient of some loss with respect to the logits. If
    that loss is a mean, dlogits holds the 1 / n already.

    Each gradient has its parameter's shape. Inputs may be small or large.
    Where Z is exactly 0, take any one slope from 0 to 1 for relu.

    Not allowed: autograd (backward, torch.autograd.grad, torch.func).

    >>> W1, b1 = torch.tensor([[1.0, -1.0]]), torch.zeros(2)
    >>> W2, b2 = torch.tensor([[3.0], [5.0]]), torch.zeros(1)
    >>> X, dlogits = torch.tensor([[2.0]]), torch.tensor([[1.0]])
    >>> dW1, db1, dW2, db2 = mlp_backward(X, W1, b1, W2, b2, dlogits)
    >>> dW1, db1, dW2.T, db2
    (tensor([[6., 0.]]), tensor([3., 0.]), tensor([[2., 0.]]), tensor([1.]))
    """
    raise NotImplementedError
