"""Gradient descent by hand, and how large a step may be.

The bias needs no code of its own. Give X one more column, all ones: the weight
of that column is added to every prediction, so it is the bias. The model is
then just X w, and its loss on all n examples is

    L(w) = |y - X w|**2 / (2 * n)        |v|**2 is the sum of the squares in v

The gradient lists the derivative of L for each weight. Weight j moves example
i's prediction at the rate X[i, j], so by the chain rule its derivative is the
mean over i of X[i, j] times that example's error. For all weights at once:

    gradient = X^T (X w - y) / n              X^T is the transpose of X

Full-batch descent repeats w <- w - lr * gradient, with no shuffling or noise.

L is a bowl. Along a direction of curvature c, each step multiplies the distance
to the bottom by 1 - lr * c. The steepest direction has c = lambda_max, the
largest eigenvalue of X^T X / n: the most that this matrix stretches any vector.
While lr < 2 / lambda_max, the distance shrinks and w ends at the closed form.
Past that, each step overshoots by more than the last, and w diverges. Try both
on the last example below, where lambda_max = 1.

In the book: https://d2l.ai/chapter_optimization/gd.html
"""

import torch
from torch import Tensor


def add_ones(X: Tensor) -> Tensor:
    """Return the (n, d) tensor X with a last column of ones: (n, d + 1).

    >>> add_ones(torch.tensor([[2.0, 3.0], [4.0, 5.0]]))
    tensor([[2., 3., 1.],
            [4., 5., 1.]])
    """
    return torch.cat([X, X.new_ones(len(X), 1)], dim=1)


def loss_gradient(X: Tensor, y: Tensor, w: Tensor) -> Tensor:
    """Return the (d, 1) gradient of |y - X w|**2 / (2 * n) with respect to w.

    X: (n, d), used as it is: add no column. y: (n, 1). w: (d, 1).

    Not allowed: autograd.

    >>> X, y = torch.tensor([[1.0], [2.0]]), torch.tensor([[2.0], [4.0]])
    >>> loss_gradient(X, y, torch.tensor([[1.0]]))
    tensor([[-2.5000]])
    """
    return X.T @ (X @ w - y) / len(X)


def gradient_descent(X: Tensor, y: Tensor, lr: float, num_steps: int) -> Tensor:
    """Return the (d, 1) weights after num_steps full-batch steps from w = 0.

    X: (n, d), used as it is: the caller adds any ones. y: (n, 1).

    Take every step as it is, even if the steps are tiny or w diverges.
    num_steps may be 0.

    Not allowed: autograd.

    >>> X = add_ones(torch.tensor([[-1.0], [1.0]]))
    >>> gradient_descent(X, torch.tensor([[1.0], [5.0]]), 1.0, 10)  # y = 2x + 3
    tensor([[2.],
            [3.]])
    """
    w = X.new_zeros(X.shape[1], 1)
    for _ in range(num_steps):
        w = w - lr * loss_gradient(X, y, w)
    return w
