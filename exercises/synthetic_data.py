"""Synthetic data: a problem whose true answer you know.

To see whether training works, choose weights w and a bias b yourself, make
data from them, and later see whether training finds them again. Each example
is a row x of d random features. Its label is

    y = x[0] * w[0] + ... + x[d-1] * w[d-1] + b + noise

The noise stands for errors of measurement. With the examples as the rows of X,
X @ w makes all the sums at once. torch.randn(3, 2) draws a 3 x 2 table of
standard normal numbers: a bell curve with mean 0 and standard deviation 1.

torch keeps numbers in tensors. A tensor t has three properties to mind:

    t.shape    its sizes. (n,) is a list of n numbers, and (n, 1) a column.
               t.reshape(n, 1) turns the one into the other.
    t.dtype    its kind of number: float32 has about 7 digits, float64 about 16.
    t.device   where it lives: on the CPU, or on a GPU.

Tensors that work together need the same dtype and device. Arithmetic keeps
both, but a new tensor is float32 on the CPU unless you say otherwise. So take
them from an input, here and in every later exercise:

    torch.zeros(3, 2, dtype=t.dtype, device=t.device)
    torch.zeros_like(t)        # shape, dtype and device all as those of t
"""

import torch
from torch import Tensor


def synthetic_data(
    w: Tensor, b: float, num_examples: int, noise_std: float = 0.01
) -> tuple[Tensor, Tensor]:
    """Return (X, y): n = num_examples random examples and their labels.

    w: (d,). n or d may be 1.

    - X is (n, d). Its entries are independent and standard normal.
    - y is (n, 1): X w + b, plus independent normal noise for each example, with
      mean 0 and standard deviation noise_std.
    - If noise_std is 0, add no noise (or raise ValueError).
    - Each call draws new features and new noise, so set no seed.
    - X and y have the dtype (float32 or float64) and the device of w.
    - Leave w unchanged. It need not be contiguous: it may be a slice, say.

    >>> X, y = synthetic_data(torch.tensor([2.0, -3.4]), 4.2, 1000)
    >>> X.shape, y.shape
    (torch.Size([1000, 2]), torch.Size([1000, 1]))
    """
    raise NotImplementedError
