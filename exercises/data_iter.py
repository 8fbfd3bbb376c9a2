"""Minibatches: the data in small, shuffled portions.

The gradient on all the data is exact but slow to get. The gradient on one
example is quick but noisy. Training takes the middle way, and makes each step
from a few examples, a minibatch.

One pass over the data is an epoch. Each epoch deals the examples in a new
random order. Otherwise the model would meet the same batches again and again,
and data that was stored sorted would pull it first one way and then the other.

Indexing with a list or tensor of row numbers, as in features[[2, 0]], picks
those rows in that order.

A function that contains `yield` returns an iterator: it hands out one value,
and goes on from there when the caller's loop asks for the next.

In the book: https://d2l.ai/chapter_linear-regression/synthetic-regression-data.html
"""

from collections.abc import Iterator

import torch
from torch import Tensor


def data_iter(batch_size: int, features: Tensor, labels: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """Return an iterator of batches (X, y): one pass over the n examples.

    features: (n, ...), one example a row.
    labels: (n,) or (n, 1), floats or integers.

    - Each example comes exactly once, still with its label.
    - The order is new on each call, and every order is equally likely.
    - Each batch has batch_size examples, but the last may have fewer. None is
      empty. batch_size may be larger than n.
    - A batch keeps the other sizes of features and labels.

    Not allowed: torch.utils.data.

    >>> features, labels = torch.zeros(5, 3), torch.arange(5)
    >>> batches = data_iter(2, features, labels)
    >>> [(tuple(X.shape), tuple(y.shape)) for X, y in batches]
    [((2, 3), (2,)), ((2, 3), (2,)), ((1, 3), (1,))]
    """
    raise NotImplementedError
