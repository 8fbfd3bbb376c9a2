"""Softmax: from scores to probabilities.

A classifier gives each of q classes a score, called a logit, which can be any
number. Probabilities must not be negative, and must add up to 1. exp makes them
positive, and dividing by their total makes them add up to 1. For one row x of
logits:

    softmax(x)[j] = exp(x[j]) / (exp(x[0]) + ... + exp(x[q-1]))

A larger logit gets a larger probability, and only the differences between
logits matter: adding the same number to a whole row changes nothing. That is
useful, because a computer's numbers are limited. In float32, exp(89) is already
infinity and exp(-104) is 0. The book's version ignores that, and yours must not.

X.sum(dim=1, keepdim=True) adds up each row and has shape (n, 1). Where it meets
an (n, q) tensor, torch repeats it across the columns. That is called
broadcasting.

In the book: https://d2l.ai/chapter_linear-classification/softmax-regression-scratch.html
"""

import torch
from torch import Tensor


def softmax(X: Tensor) -> Tensor:
    """Turn (n, q) logits into (n, q) probabilities, row by row.

    The result and its gradient are right for all logits from -10,000 to 10,000,
    also when rows differ widely.

    Not allowed: softmax, log_softmax, softmin.

    >>> softmax(torch.tensor([[0.0, 0.0], [1.0, 3.0]]))
    tensor([[0.5000, 0.5000],
            [0.1192, 0.8808]])
    """
    raise NotImplementedError
