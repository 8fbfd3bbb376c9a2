"""The training loop: data, model, loss and steps, put together.

Start with a poor guess, and improve it one minibatch at a time:

    make w and b
    for each epoch:
        for each batch (X, y):
            predict, and work out the loss       linreg, squared_loss
            find the gradient of the loss        backward()
            step downhill, clear the gradient    sgd
        note the loss on all the data

Autograd finds gradients only for tensors that ask: w.requires_grad_() marks w
once it has its starting values. backward() starts from a single number, so sum
or average the batch's losses first. The step needs the average. Your sgd
divides by batch_size, so it expects the sum: do not divide twice.

Your earlier work is there to be used: `from sgd import sgd`, and likewise
data_iter, linreg and squared_loss. Every later model trains in this same loop.

In the book: https://d2l.ai/chapter_linear-regression/linear-regression-scratch.html
"""

import torch
from data_iter import data_iter
from linreg import linreg
from sgd import sgd
from squared_loss import squared_loss
from torch import Tensor


def train_linreg(
    features: Tensor, labels: Tensor, lr: float, num_epochs: int, batch_size: int
) -> tuple[Tensor, Tensor, list[float]]:
    """Fit X w + b by minibatch SGD, and return (w, b, losses).

    features: (n, d). labels: (n, 1). w: (d, 1). b: (1,). batch_size may be
    larger than n.

    - w starts near zero (standard deviation 0.01 or less), and b at zero.
    - Each epoch uses every example once, in any order.
    - Each batch makes one step of lr times the gradient of (y_hat - y)**2 / 2,
      averaged over the batch. A short last batch may be divided by its own
      size or by batch_size.
    - losses is a list of one Python float for each epoch: the mean of
      (y_hat - y)**2 / 2 over all the data, at that epoch's end.

    Not allowed: torch.optim, and solvers such as lstsq, solve and inverse.

    >>> X = torch.randn(1000, 2)
    >>> y = X @ torch.tensor([[2.0], [-3.4]]) + 4.2
    >>> w, b, losses = train_linreg(X, y, 0.03, 3, 10)
    >>> [round(p.item(), 1) for p in (w[0], w[1], b)], len(losses)
    ([2.0, -3.4, 4.2], 3)
    """
    w = features.new_zeros(features.shape[1], 1, requires_grad=True)
    b = features.new_zeros(1, requires_grad=True)
    losses = []
    for _ in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        with torch.no_grad():
            losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses
