"""Stochastic gradient descent: one step downhill.

After loss.backward(), each parameter p holds in p.grad the direction in which
the loss rises fastest. A small step the other way lowers the loss:

    p  <-  p - lr * p.grad / batch_size

lr is the learning rate. The loss here is a sum over the batch, so dividing by
batch_size makes the step an average, and lr means the same for any batch size.

Two habits of autograd matter. It records every operation on a parameter, unless
you are inside `with torch.no_grad():`, and an update is no part of the model.
And backward() adds to p.grad instead of replacing it, so a gradient must be
cleared once it has been used.
"""

import torch
from torch import Tensor


def sgd(params: list[Tensor], lr: float, batch_size: int) -> None:
    """Move each parameter one step, and then clear its gradient.

    params: tensors of any shapes, float32 or float64, on any device, contiguous
    or not. Each requires grad, and is a leaf: it was made directly, not
    computed from other tensors. Its .grad holds the gradient of a summed loss.

    - Those same tensors end up holding p - lr * p.grad / batch_size.
      Rounding lr to float32 is fine.
    - They stay leaves that require grad, with their dtype and device.
    - Afterwards each .grad is all zeros, or None, even if lr is 0.
    - The list itself stays as it is.
    - Autograd is on when sgd is called. Leave it on, and torch's other global
      settings as they were.

    Not allowed: torch.optim.

    >>> w = torch.tensor([1.0, 2.0], requires_grad=True)
    >>> (w * w).sum().backward()  # w.grad is [2, 4]
    >>> sgd([w], 0.5, 2)
    >>> w
    tensor([0.5000, 1.0000], requires_grad=True)
    """
    raise NotImplementedError
