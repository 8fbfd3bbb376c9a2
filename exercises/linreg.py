"""Linear regression: the model.

The model guesses that a label, such as the price of a house, is a weighted sum
of its d features, such as area and age, plus a constant:

    y_hat = x[0] * w[0] + ... + x[d-1] * w[d-1] + b

The weights w say how much each feature counts, and the bias b is the guess
when every feature is 0. The hat marks a prediction; y alone is the true label.

Stack n examples as the rows of X, and one matrix product makes all n sums:

    y_hat = X w + b            (n, d) times (d, 1) gives (n, 1)

torch writes the matrix product as @, while * multiplies entry by entry. Adding
the one number b to a column adds it to every row. That is called broadcasting.

Training needs to know how y_hat changes with w and b. torch's autograd works
that out by recording each operation on tensors. It loses track of any number
that leaves torch, as through .item() or NumPy.

In the book: https://d2l.ai/chapter_linear-regression/linear-regression-scratch.html
"""

import torch
from torch import Tensor


def linreg(X: Tensor, w: Tensor, b: Tensor) -> Tensor:
    """Return the (n, 1) predictions X w + b.

    X: (n, d). w: (d, 1). b: (1,).

    Autograd works through it, to all three inputs.

    Not allowed: nn.Linear, F.linear.

    >>> X = torch.tensor([[1.0, 0.0], [1.0, 1.0], [0.0, 2.0]])
    >>> linreg(X, torch.tensor([[2.0], [-3.0]]), torch.tensor([0.5]))
    tensor([[ 2.5000],
            [-0.5000],
            [-5.5000]])
    """
    raise NotImplementedError
