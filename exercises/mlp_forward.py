"""A multilayer perceptron: two layers with a bend between them.

The first layer turns the d features of each example into h hidden features. The
second turns those into q scores, one for each class:

    H      = relu(X W1 + b1)       (n, d) times (d, h) gives (n, h)
    logits = H W2 + b2             (n, h) times (h, q) gives (n, q)

The products are matrix products, written @ in torch, and each bias is added to
every row.

Nobody tells the network what the hidden features should be: training finds
them. The last layer has no activation, because the loss takes the logits as
they are.

In the book: https://d2l.ai/chapter_multilayer-perceptrons/mlp-implementation.html
"""

import torch
from torch import Tensor


def mlp_forward(X: Tensor, W1: Tensor, b1: Tensor, W2: Tensor, b2: Tensor) -> Tensor:
    """Return the (n, q) logits, relu(X W1 + b1) W2 + b2.

    X: (n, d). W1: (d, h). b1: (h,). W2: (h, q). b2: (q,).

    Autograd works through it, to all five inputs. Use torch's relu, or your
    own: `from relu import relu`.

    Not allowed: nn.Linear, F.linear.

    >>> W1, b1 = torch.tensor([[1.0, -1.0]]), torch.tensor([0.0, 0.0])
    >>> W2, b2 = torch.tensor([[1.0], [1.0]]), torch.tensor([0.5])
    >>> mlp_forward(torch.tensor([[-2.0], [3.0]]), W1, b1, W2, b2)  # |x| + 0.5
    tensor([[2.5000],
            [3.5000]])
    """
    raise NotImplementedError
