"""Flattening: images to rows, and back.

A grey image is a table of height x width numbers, so n of them have the shape
(n, height, width). Colour images have one such table for each of their channels
(red, green, blue): (n, channels, height, width). A linear model wants each
example as one row, so we lay an image's lines end to end:

    [[1, 2, 3],
     [4, 5, 6]]     becomes     [1, 2, 3, 4, 5, 6]

t.reshape(a, b) keeps the numbers of t in their reading order, and changes only
how they are grouped. One of the sizes may be -1, which means "whatever is
left": 24 numbers reshaped to (2, -1) have the shape (2, 12).

t.view(a, b) does the same and never copies, so it can fail when the numbers of
t do not lie in order in memory, as after a transpose. reshape makes a copy
where it has to.

In the book: https://d2l.ai/chapter_linear-classification/softmax-regression-scratch.html
"""

import torch
from torch import Tensor


def flatten(images: Tensor) -> Tensor:
    """Return an (n, pixels) tensor: each image as one row, in reading order.

    images: (n, height, width) or (n, channels, height, width), where one whole
    channel comes after another. Autograd works through it.

    >>> flatten(torch.tensor([[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]]))
    tensor([[1., 2., 3., 4., 5., 6.]])
    """
    return torch.reshape(images, (len(images), -1))


def unflatten(rows: Tensor, height: int, width: int) -> Tensor:
    """Return the (n, height, width) grey images that flatten turns into rows.

    rows: (n, height * width). Autograd works through it.

    >>> unflatten(torch.tensor([[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]]), 2, 3)
    tensor([[[1., 2., 3.],
             [4., 5., 6.]]])
    """
    return rows.reshape(-1, height, width)
