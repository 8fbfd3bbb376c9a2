"""Accuracy: the fraction that is right.

A classifier gives each example a row of q scores, one for each class, and
predicts the class with the largest. Accuracy is how often that is the label:

    accuracy = (rows whose largest score is at the label) / (all rows)

Logits and probabilities give the same answer, as softmax keeps a row's order.

Accuracy is what you report, but you cannot train on it. A small change to the
weights seldom changes a prediction, so its gradient is 0 nearly everywhere.
Training lowers cross-entropy instead, and accuracy follows.

max finds the largest value, and argmax finds its position. == compares tensors
entry by entry, and in a sum True counts as 1. A tensor that holds one number
is still a tensor: .item() takes the Python number out of it.

The book's function returns a count, or in the English edition a tensor. Ours
returns the fraction, so that sets of different sizes can be compared. The book
also reads a y_hat with one column as classes. Here it always holds scores.

In the book: https://d2l.ai/chapter_linear-classification/classification.html
"""

import torch
from torch import Tensor


def accuracy(y_hat: Tensor, y: Tensor) -> float:
    """Return the fraction of rows whose largest score is at the label.

    y_hat: (n, q) scores of any sign and size. It may require grad. Each row has
    exactly one largest score, although another may be very close to it.
    y: (n,) int64 labels, from 0 to q - 1.

    The result is a Python float from 0 to 1, not rounded.

    >>> y_hat = torch.tensor([[0.1, 0.3, 0.6], [-1.0, -4.0, -2.0]])
    >>> accuracy(y_hat, torch.tensor([2, 1]))
    0.5
    """
    raise NotImplementedError
