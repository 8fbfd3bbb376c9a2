"""Softmax regression: your first classifier, and an honest test of it.

The model is linear, as before, but it has one column of weights for each of q
classes. Softmax turns its logits into probabilities, and cross-entropy is the
loss:

    logits = X W + b             (n, d) times (d, q), plus (q,)
    loss   = -log softmax(logits)[true class]

Training is the loop that you know: for each minibatch, find the loss, call
backward(), and step. The predicted class is the one with the largest logit.

The book starts W with small random numbers. Here W and b start as exact zeros.
A linear model learns just as well from there, and with a fixed start each of
your steps can be checked. The book also averages the losses during an epoch;
here you measure the loss when the epoch is over.

A model can learn its examples by heart, so doing well on them proves little.
Before training, set some examples aside as a test set, and judge the model on
those alone. Choose them at random: data often comes sorted by class, and the
last rows may be all of one kind.

Your earlier work is here to be used: `from softmax import softmax`, and
likewise cross_entropy, data_iter and sgd.

In the book: https://d2l.ai/chapter_linear-classification/softmax-regression-scratch.html
"""

import torch
from cross_entropy import cross_entropy
from data_iter import data_iter
from sgd import sgd
from softmax import softmax
from torch import Tensor


def split_data(
    features: Tensor, labels: Tensor, num_test: int
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Return (X_train, y_train, X_test, y_test), with num_test test examples.

    features: (n, d). labels: (n,) int64. num_test is from 1 to n - 1.

    - Each example is in exactly one of the two sets, still with its label.
    - The test set is chosen afresh on each call, and any choice is equally
      likely. Within a set, any order will do.

    >>> sets = split_data(torch.zeros(5, 3), torch.arange(5), 1)
    >>> [tuple(part.shape) for part in sets]
    [(4, 3), (4,), (1, 3), (1,)]
    """
    order = torch.randperm(len(features))
    test, train = order[:num_test], order[num_test:]
    return features[train], labels[train], features[test], labels[test]


def train_softmax(
    features: Tensor,
    labels: Tensor,
    num_classes: int,
    lr: float,
    num_epochs: int,
    batch_size: int,
) -> tuple[Tensor, Tensor, list[float]]:
    """Train on all the given examples, and return (W, b, losses).

    features: (n, d). labels: (n,) int64, from 0 to num_classes - 1. Some
    classes may not occur. W is (d, num_classes), and b is (num_classes,).

    - W and b start as exact zeros, not as small random numbers.
    - Each epoch uses every example once, in any order, batch_size at a time.
    - Each batch makes one SGD step on its mean cross-entropy. The last batch
      may be short: divide by its own size or by batch_size, as you like.
      batch_size may be larger than n.
    - losses has one Python float an epoch: the mean cross-entropy on all the
      examples at that epoch's end.

    Not allowed: torch.optim.

    >>> X, y = torch.tensor([[-1.0], [1.0]]), torch.tensor([0, 1])
    >>> W, b, losses = train_softmax(X, y, 2, 1.0, 2, 2)
    >>> (X @ W + b).argmax(dim=1), [round(loss, 3) for loss in losses]
    (tensor([0, 1]), [0.313, 0.195])
    """
    W = features.new_zeros(features.shape[1], num_classes, requires_grad=True)
    b = features.new_zeros(num_classes, requires_grad=True)
    params = [W, b]

    def loss(X: Tensor, y: Tensor) -> Tensor:
        logits = X @ W + b
        return cross_entropy(softmax(logits), y)

    losses = []
    for _ in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss(X, y).sum().backward()
            sgd(params, lr, len(y))
        with torch.no_grad():
            losses.append(loss(features, labels).mean().item())
    return W, b, losses
