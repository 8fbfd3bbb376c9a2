"""Synthetic data: a problem whose true answer you know.

To see whether training works, choose weights w and a bias b yourself, make
data from them, and later see whether training finds them again. Each example
is a row x of d random features. Its label is

    y = x[0] * w[0] + ... + x[d-1] * w[d-1] + b + noise

The noise stands for errors of measurement. With the examples as the rows of X,
X @ w makes all the sums at once. torch.randn(3, 2) draws a 3 x 2 table of
standard normal numbers: a bell curve with mean 0 and standard deviation 1.

Mind the shapes. (n,) is a list of n numbers, and (n, 1) is a column.
t.reshape(n, 1) turns the one into the other. And to make a new tensor of the
same kind as w, write torch.randn(3, 2, dtype=w.dtype, device=w.device).

The book's function always uses noise of size 0.01. Ours has the parameter
noise_std on purpose, so that you can try how training copes with more noise.

In the book: https://d2l.ai/chapter_linear-regression/synthetic-regression-data.html
"""

import torch
from torch import Tensor


def synthetic_data(
    w: Tensor, b: float, num_examples: int, noise_std: float = 0.01
) -> tuple[Tensor, Tensor]:
    """Return (X, y): n = num_examples random examples and their labels.

    w: (d,).

    - X is (n, d). Its entries are independent and standard normal.
    - y is (n, 1): X w + b, plus independent normal noise for each example, with
      mean 0 and standard deviation noise_std.
    - Each call draws new features and new noise, so set no seed.

    >>> X, y = synthetic_data(torch.tensor([2.0, -3.4]), 4.2, 1000)
    >>> X.shape, y.shape
    (torch.Size([1000, 2]), torch.Size([1000, 1]))
    """
    X = torch.randn(num_examples, len(w), dtype=w.dtype, device=w.device)
    exact = (X @ w + b).reshape(-1, 1)
    return X, exact + noise_std * torch.randn_like(exact)
