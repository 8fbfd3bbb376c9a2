"""Layers without a bend are one layer.

An affine layer multiplies by a matrix and adds a bias: X W + b. Would two of
them, one after the other, be more powerful than one? Multiply it out:

    (X W1 + b1) W2 + b2 = X (W1 W2) + (b1 W2 + b2)

That is again one matrix and one bias. The first bias has to pass through the
second matrix, like everything else that comes from the first layer. The order
matters, too: for matrices, W1 W2 is not W2 W1.

A third layer merges with the result in the same way, and so on. So a hundred
affine layers can compute nothing that one cannot, and more layers do not help
until an activation between the layers stops them from merging.

In torch, @ is the matrix product. With a vector on its left, (h,) @ (h, q)
gives (q,).

In the book: https://d2l.ai/chapter_multilayer-perceptrons/mlp.html
"""

import torch

Layer = tuple[torch.Tensor, torch.Tensor]


def collapse_affine(layers: list[Layer]) -> Layer:
    """Return the (W, b) for which X @ W + b equals X sent through every layer.

    layers is a list of one or more pairs (W, b), first layer first. Each turns
    its input H into H @ W + b, where W is (inputs, outputs) and b (outputs,).

    Your W is (first layer's inputs, last layer's outputs), and your b is
    (last layer's outputs,). Weights and biases may be small, large or 0.

    >>> first = torch.tensor([[1.0, 2.0]]), torch.tensor([1.0, 0.0])
    >>> second = torch.tensor([[3.0], [4.0]]), torch.tensor([0.5])
    >>> collapse_affine([first, second])
    (tensor([[11.]]), tensor([3.5000]))
    """
    raise NotImplementedError
