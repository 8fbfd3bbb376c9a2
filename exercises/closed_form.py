"""Least squares in one step.

Linear regression looks for the w that makes the squared error |y - X w| ** 2
least. That error is a bowl, and at its bottom the gradient is zero:

    X^T (X w - y) = 0,   that is,   (X^T X) w = X^T y

X^T is the transpose of X, written X.T in torch, and the matrix product is
written @. These are the normal equations: d linear equations in the d unknown
weights. Their solution is

    w = (X^T X)^-1 X^T y

A^-1 is the inverse of A: the matrix that undoes a product with A. You will find
such tools in torch.linalg.

A matrix stretches some directions more than others. Its singular values are
those stretch factors, and its condition number is the largest divided by the
smallest. The larger that is, the more rounding errors grow.

Hardly any other model has a formula for its weights, which is why the rest of
the course uses gradient descent. Here it tells you where gradient descent must
end up.

In the book: https://d2l.ai/chapter_linear-regression/linear-regression.html
"""

import torch
from torch import Tensor


def closed_form(X: Tensor, y: Tensor) -> Tensor:
    """Return the least-squares weights w, of shape (d, 1).

    X: (n, d) with n >= d. y: (n, 1). Add no column for a bias.

    X is well behaved, so add nothing to steady it: its condition number is at
    most 30, and its largest singular value from 0.01 to 100.

    Not allowed: lstsq.

    >>> X = torch.tensor([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]])
    >>> closed_form(X, torch.tensor([[1.0], [2.0], [4.0]]))
    tensor([[1.3333],
            [2.3333]])
    """
    raise NotImplementedError
