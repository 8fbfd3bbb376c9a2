"""Cross-entropy straight from the logits.

You could take softmax and then cross_entropy. But if the true class's logit is
104 or more below the best one, its probability rounds to 0 in float32. The loss
is then infinite and the gradient NaN, just when the model has most to learn.

So do the two steps as one, on paper first. For one row x of logits and its true
class y, the log undoes the exp on top of softmax's fraction:

    loss = -log(exp(x[y]) / (exp(x[0]) + ... + exp(x[q-1])))
         = log(exp(x[0]) + ... + exp(x[q-1])) - x[y]

No tiny probability is left. The first term is called log-sum-exp. Its exps can
still overflow, but for any number m,

    log(sum of exp(x[j])) = m + log(sum of exp(x[j] - m))

and a good choice of m keeps that sum between 1 and q. This is why torch's own
loss takes logits, and why a network ends without a softmax.

In the book: https://d2l.ai/chapter_linear-classification/softmax-regression-concise.html
"""

import torch
from torch import Tensor


def cross_entropy_logits(logits: Tensor, y: Tensor) -> Tensor:
    """Return each example's loss, -log softmax(logits)[i, y[i]], in shape (n,).

    logits: (n, q). y: (n,) int64 classes, from 0 to q - 1.

    The result and its gradient are right for all logits from -10,000 to 10,000,
    also when rows differ widely, and however large the loss is.

    Not allowed: cross_entropy, nll_loss, log_softmax. torch.logsumexp is fine.

    >>> logits = torch.tensor([[0.0, 0.0], [500.0, 0.0]])
    >>> cross_entropy_logits(logits, torch.tensor([0, 1]))
    tensor([  0.6931, 500.0000])
    """
    raise NotImplementedError
