"""Training a multilayer perceptron: learning what no line can.

Put two classes on the opposite corners of a square (XOR), or one in a ring
round the other. No straight line separates them, so softmax regression must fail.
A hidden layer learns new features in which a line does.

The loop is that of train_softmax, with another model. What is new is the start.
Hidden units that start alike get the same gradient and stay alike forever, and
from all zeros no weight gets a gradient at all. So the weights start at random.

Their size matters too. A unit adds up m inputs, each times a weight, so its
mean square grows with m, and relu then cuts off half of it. Weights with

    standard deviation = sqrt(2 / m)

make up for both, so that the signal neither fades nor explodes from layer to
layer. This is called He initialisation. The book uses 0.01 for every layer,
which makes a small network learn very slowly.

Your earlier work is here to be used: `from mlp_forward import mlp_forward`, and
likewise softmax, cross_entropy, data_iter and sgd.

In the book: https://d2l.ai/chapter_multilayer-perceptrons/mlp-implementation.html
"""

import torch
from torch import Tensor


def init_params(num_inputs: int, num_hiddens: int, num_outputs: int) -> list[Tensor]:
    """Return [W1, b1, W2, b2] for mlp_forward, ready to be trained.

    W1: (num_inputs, num_hiddens). b1: (num_hiddens,).
    W2: (num_hiddens, num_outputs). b2: (num_outputs,).

    - Each weight is drawn on its own, afresh on each call, from a normal
      distribution with mean 0 and standard deviation sqrt(2 / m), where m is
      the number of rows of its matrix. The biases are zeros.
    - All four are float32, and are leaves that require grad: autograd has
      recorded no operation that made them.

    >>> [tuple(p.shape) for p in init_params(2, 8, 3)]
    [(2, 8), (8,), (8, 3), (3,)]
    """
    raise NotImplementedError


def train_mlp(
    params: list[Tensor],
    features: Tensor,
    labels: Tensor,
    lr: float,
    num_epochs: int,
    batch_size: int,
) -> list[float]:
    """Train params in place, as sgd does, and return the losses.

    params: [W1, b1, W2, b2], leaves that require grad and have no gradient yet.
    The logits are relu(X W1 + b1) W2 + b2.
    features: (n, d). labels: (n,) int64 classes. Some classes may not occur.

    - Start from the values in params. Those same tensors end up trained.
    - Each epoch uses every example once, in any order, batch_size at a time.
    - Each batch makes one SGD step on its mean cross-entropy. The last batch
      may be short: divide by its own size or by batch_size, as you like.
      batch_size may be larger than n.
    - The result has one Python float an epoch: the mean cross-entropy on all
      the examples at that epoch's end.

    Not allowed: torch.optim.

    >>> X = torch.tensor([[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]])
    >>> params = init_params(2, 64, 2)
    >>> losses = train_mlp(params, X, torch.tensor([0, 1, 1, 0]), 0.1, 100, 4)
    >>> W1, b1, W2, b2 = params
    >>> (torch.relu(X @ W1 + b1) @ W2 + b2).argmax(dim=1)  # XOR
    tensor([0, 1, 1, 0])
    """
    raise NotImplementedError
