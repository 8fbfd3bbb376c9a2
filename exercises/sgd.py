"""Stochastic gradient descent: one step downhill.

After loss.backward(), each parameter p holds in p.grad the direction in which
the loss rises fastest. A small step the other way lowers the loss:

    p  <-  p - lr * p.grad / batch_size

lr is the learning rate. The loss here is a sum over the batch, so dividing by
batch_size makes the step an average, and lr means the same for any batch size.

Two habits of autograd matter. It records every operation on a parameter, unless
you are inside `with torch.no_grad():`, and an update is no part of the model.
And backward() adds to p.grad instead of replacing it, so a gradient must be
cleared once it has been used. Some versions of the book do that in the training
loop; here sgd does it.

In the book: https://d2l.ai/chapter_linear-regression/linear-regression-scratch.html
"""

import torch
from torch import Tensor


def sgd(params: list[Tensor], lr: float, batch_size: int) -> None:
    """Move each parameter one step, and then clear its gradient.

    params: a list of tensors of any shapes. Each requires grad, and is a leaf:
    it was made directly, not computed from other tensors.

    - Those same tensors end up holding p - lr * p.grad / batch_size, and are
      still leaves that require grad. The list stays as it is.
    - Afterwards each .grad is all zeros, or None.

    Not allowed: torch.optim.

    >>> w = torch.tensor([1.0, 2.0], requires_grad=True)
    >>> (w * w).sum().backward()  # w.grad is [2, 4]
    >>> sgd([w], 0.5, 2)
    >>> w
    tensor([0.5000, 1.0000], requires_grad=True)
    """
    raise NotImplementedError
