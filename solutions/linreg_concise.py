"""Linear regression again, with torch's own tools.

Each piece that you wrote by hand has a ready-made twin:

    data_iter      DataLoader(TensorDataset(features, labels), batch_size, ...)
    linreg         nn.Linear(inputs, outputs), which owns a .weight and a .bias
    squared_loss   nn.MSELoss()(y_hat, y): the mean over the batch, with no half
    sgd            torch.optim.SGD(net.parameters(), lr): zero_grad(), step()

A model is an nn.Module, and you call it like a function: net(X). There are two
ways to build one. nn.Sequential(first, second, ...) runs layers in turn. Or
write a class with two methods, side by side. __init__ calls super().__init__()
and then stores each layer in an attribute of self, where net.parameters() will
find it. forward says what net(X) computes.

Layers start with random numbers of torch's choosing. To choose your own, fill
a parameter in place: nn.init.normal_(p, std=...) or nn.init.zeros_(p).

Make your layers in the plain way. A caller who wants the model on a GPU, say,
moves all of it at once, with net.to(...).

In the book: https://d2l.ai/chapter_linear-regression/linear-regression-concise.html
"""

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

Loader = DataLoader[tuple[Tensor, ...]]


def load_array(features: Tensor, labels: Tensor, batch_size: int, shuffle: bool = True) -> Loader:
    """Return a DataLoader of batches (X, y), from (n, d) and (n, 1) tensors.

    Each pass has every example once, in batches of batch_size. The last may be
    short. If shuffle is true, the order is new on each pass. If it is false,
    the examples come in the given order.

    >>> [len(y) for X, y in load_array(torch.ones(5, 3), torch.ones(5, 1), 2)]
    [2, 2, 1]
    """
    return DataLoader(TensorDataset(features, labels), batch_size, shuffle=shuffle)


class LinearRegression(nn.Module):
    """The model as a class.

    >>> [tuple(p.shape) for p in LinearRegression(3).parameters()]
    [(1, 3), (1,)]
    """

    def __init__(self, num_inputs: int) -> None:
        """Store one layer: a new nn.Linear with one output and a bias."""
        super().__init__()
        self.linear = nn.Linear(num_inputs, 1)

    def forward(self, X: Tensor) -> Tensor:
        """Return the layer's (n, 1) predictions for X, (n, num_inputs).

        Autograd works through it, to the layer's weight and bias.
        """
        return self.linear(X)


def make_net(num_inputs: int) -> nn.Sequential:
    """Return a new nn.Sequential of one layer: an nn.Linear with one output.

    Its weights are normal, with mean 0 and standard deviation 0.01, and new on
    each call. Its bias is 0. Both require grad.

    >>> make_net(3)[0]
    Linear(in_features=3, out_features=1, bias=True)
    """
    layer = nn.Linear(num_inputs, 1)
    nn.init.normal_(layer.weight, std=0.01)
    nn.init.zeros_(layer.bias)
    return nn.Sequential(layer)


def train(net: nn.Module, loader: Loader, lr: float, num_epochs: int) -> None:
    """Train net itself, from the parameters that it has now.

    net: any module from (n, d) to (n, 1), with no gradients yet.
    loader: a DataLoader of batches (X, y).

    - Each epoch is a new pass over the loader.
    - Each batch makes one step of plain SGD, for all of net's parameters, on
      the mean of (net(X) - y)**2. That is what nn.MSELoss and optim.SGD do.

    >>> X, net = torch.randn(1000, 1), make_net(1)
    >>> train(net, load_array(X, 2 * X + 4.2, 10), 0.03, 3)
    >>> [round(p.item(), 2) for p in net.parameters()]
    [2.0, 4.2]
    """
    loss, optimiser = nn.MSELoss(), torch.optim.SGD(net.parameters(), lr)
    for _ in range(num_epochs):
        for X, y in loader:
            optimiser.zero_grad()
            loss(net(X), y).backward()
            optimiser.step()
