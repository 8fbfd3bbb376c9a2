"""The squared loss: how wrong is a prediction?

Training needs one number for each example that is 0 for a perfect prediction
and grows with the error. For a prediction y_hat and the true label y:

    loss = (y_hat - y)**2 / 2

Squaring makes too high and too low equally bad, and a large error far worse
than a small one. The half is a convenience: it cancels the 2 of the derivative,
which leaves just y_hat - y. In Python a power is written **, not ^.

Some versions of the book return the mean of these losses. Here each example
keeps its own, because the training loop needs both their sum and their mean.

Beware of shapes. (n,) is a plain list of n numbers, and (n, 1) is a column.
When the two meet, torch does not object. It repeats the column across and the
list down, and gives an (n, n) table of every prediction against every label.
Training on that runs without an error, and learns only the average label.
t.shape is the shape of t, and t.reshape(shape) has its numbers in another one.

In the book: https://d2l.ai/chapter_linear-regression/linear-regression-scratch.html
"""

import torch
from torch import Tensor


def squared_loss(y_hat: Tensor, y: Tensor) -> Tensor:
    """Return half the squared error of each example, in the shape of y_hat.

    Each of y_hat and y is (n,) or (n, 1), and they may differ.

    Autograd works through it, to both inputs.

    Not allowed: mse_loss, nn.MSELoss.

    >>> squared_loss(torch.tensor([[1.0], [5.0]]), torch.tensor([2.0, 2.0]))
    tensor([[0.5000],
            [4.5000]])
    """
    raise NotImplementedError
