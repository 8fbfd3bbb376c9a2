from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from grader.kit import (
    Part,
    Student,
    expect,
    expect_close,
    expect_equal,
    expect_tensor,
    expect_tuple,
    one_of,
    size,
    tensor,
)
from grader.kit.chance import expect_normal, has_spread

HINTS = [
    "DataLoader takes a dataset, batch_size and shuffle. TensorDataset makes the dataset.",
    "`def forward` is indented exactly as far as `def __init__`. net[0] is a Sequential's layer.",
    "Make the optimiser once. Then, for each batch: zero_grad, the loss, backward, and step.",
]

load_array = Part("load_array")
model = Part("LinearRegression")
make_net = Part("make_net")
train = Part("train", preload=["torch._dynamo"])

DATA: dict[str, Any] = {"X": tensor("n d"), "y": tensor("n 1"), "batch_size": one_of(2, 1, 5)}


def in_order(load_array: Any, X: Tensor, y: Tensor, batch_size: int) -> Any:
    loader = load_array(X, y, batch_size, False)
    return isinstance(loader, torch.utils.data.DataLoader) and list(loader)


@load_array.check("value", basic=True, cases=8, **DATA)
def batches(student: Student, X: Tensor, y: Tensor, batch_size: int) -> None:
    """Without shuffle, the DataLoader deals the examples in order, batch_size at a time."""
    got = student.run(in_order, X, y, batch_size)
    mistake = "Return the DataLoader itself. An iterator or a generator is spent after one pass."
    expect(got is not False, "The result is not a DataLoader.", mistake=mistake)
    right = list(zip(X.split(batch_size), y.split(batch_size), strict=True))
    expect_equal(len(got), len(right), "The number of batches")
    for batch, parts in zip(got, right, strict=True):
        for name, k, whole in (("A batch's X", 0, X), ("A batch's y", 1, y)):
            rows = expect_tensor(expect_tuple(batch, "X, y", "A batch")[k], parts[k].shape, name)
            is_mixed = all(row in whole.tolist() for row in rows.tolist())
            shuffles = "You shuffle although shuffle is false." if is_mixed else None
            expect_close(rows, parts[k], name, scale=0, mistake=shuffles)


def two_passes(load_array: Any, options: dict[str, bool]) -> Any:
    rows = torch.arange(14.0)[:, None]
    loader = load_array(rows, -rows, 4, **options)
    return [torch.cat([torch.cat(list(batch), dim=1) for batch in loader]) for _ in range(2)]


@load_array.check(
    "probability",
    basic=True,
    replay=False,
    always=[{"options": o} for o in ({"shuffle": True}, {})],
)
def shuffled(student: Student, options: dict[str, bool]) -> None:
    """With shuffle, which is the default, each pass has every example once, in a new order."""
    first, second = student.run(two_passes, options)
    rows = torch.arange(14.0)[:, None] * torch.tensor([1, -1])
    for got in (first, second):
        got = expect_tensor(got, (14, 2), "A whole pass")
        expect_close(got[got[:, 0].argsort()], rows, "A sorted pass")
    # Two fair shuffles of 14 are equal once in 87 billion times.
    mistake = "Your loader does not shuffle on each pass. Hand shuffle on to the DataLoader."
    expect(not torch.equal(first, second), "Two passes have the same order.", mistake=mistake)


@load_array.mistake()
def drops_last(X: Tensor, y: Tensor, batch_size: int, shuffle: bool = True) -> Any:
    """You drop the short last batch."""
    data = torch.utils.data.TensorDataset(X, y)
    return torch.utils.data.DataLoader(data, batch_size, shuffle, drop_last=True)


@load_array.mistake(fixed=[1, 10])
def ignores_size(X: Tensor, y: Tensor, _: int, shuffle: bool = True, *, fixed: int) -> Any:
    """Your batches have a fixed size. Hand batch_size on to the DataLoader."""
    return torch.utils.data.DataLoader(torch.utils.data.TensorDataset(X, y), fixed, shuffle)


def parameter_shapes(LinearRegression: Any, d: int) -> Any:
    first, second = LinearRegression(d), LinearRegression(d)
    layers = [layer for layer in first.modules() if isinstance(layer, torch.nn.Linear)]
    is_shared = bool(set(first.parameters()) & set(second.parameters()))
    return len(layers), [tuple(p.shape) for p in first.parameters()], is_shared


def expect_one_layer(shapes: Any, d: int) -> None:
    mistakes = {
        str([]): "Your module has no parameters. Store the layer as self.something in __init__.",
        str([(1, d)]): "Your layer has no bias.",
        str([(d, 1), (d,)]): "nn.Linear takes the number of inputs first, then that of outputs.",
    }
    right, message = [(1, d), (1,)], "The parameters do not have the shapes of one such layer."
    expect(shapes == right, message, got=shapes, expected=right, mistake=mistakes.get(str(shapes)))


@model.check("value", basic=True, cases=2, d=size("d"))
def layer(student: Student, d: int) -> None:
    """Each model has an nn.Linear of its own, with num_inputs inputs, one output and a bias."""
    count, shapes, is_shared = student.run(parameter_shapes, d)
    expect_one_layer(shapes, d)
    expect(count == 1, "The parameters are not those of an nn.Linear.")
    expect(not is_shared, "Two models share a layer.", mistake="Make the layer inside __init__.")


def predict(LinearRegression: Any, X: Tensor, weight: Tensor, bias: Tensor) -> Any:
    net = LinearRegression(X.shape[1]).to(X)
    for p, value in zip(net.parameters(), [weight, bias], strict=True):
        p.data.copy_(value)
    return net(X)


LAYER: dict[str, Any] = {"X": tensor("n d"), "weight": tensor("1 d"), "bias": tensor("1")}


@model.check("value", basic=True, cases=8, **LAYER)
def forward(student: Student, X: Tensor, weight: Tensor, bias: Tensor) -> None:
    """net(X) is the layer's prediction."""
    right, terms = X.double() @ weight.double().T + bias, X.abs() @ weight.abs().T + bias.abs()
    expect_close(student.run(predict, X, weight, bias), right, scale=terms / 10)


def gradients(LinearRegression: Any, X: Tensor, upstream: Tensor) -> Any:
    net = LinearRegression(X.shape[1]).to(X)
    (net(X) * upstream).sum().backward()
    return [p.grad for p in net.parameters()]


@model.check("gradient", cases=3, X=tensor("n d"), upstream=tensor("n 1"))
def gradient(student: Student, X: Tensor, upstream: Tensor) -> None:
    """Autograd reaches the layer's weight and bias."""
    weight, bias = expect_tuple(student.run(gradients, X, upstream), "weight, bias")
    expect_close(weight, upstream.double().T @ X.double(), "The weight's gradient")
    expect_close(bias, upstream.double().sum(dim=0), "The bias's gradient")


def contents(make_net: Any, d: int) -> Any:
    net = make_net(d)
    layers = [isinstance(layer, torch.nn.Linear) for layer in net.children()]
    trainable = [p for p in net.parameters() if p.requires_grad]
    return isinstance(net, torch.nn.Sequential), layers, trainable


@make_net.check("value", basic=True, cases=2, d=size("d"))
def sequential(student: Student, d: int) -> None:
    """It is an nn.Sequential of one nn.Linear, whose weight and bias require grad."""
    is_sequential, layers, trainable = student.run(contents, d)
    mistake = "Wrap the layer in nn.Sequential, even though there is only one."
    expect(is_sequential, "The result is not an nn.Sequential.", mistake=mistake)
    mistake = "Linear regression is one nn.Linear, with nothing before or after it."
    expect(layers == [True], "Its layers are not one nn.Linear.", mistake=mistake)
    expect(len(trainable) == 2, "Its weight or its bias is missing, or does not require grad.")
    expect_one_layer([tuple(p.shape) for p in trainable], d)


def starts(make_net: Any, d: int) -> Any:
    return [[p.detach().clone() for p in make_net(d).parameters()] for _ in range(2)]


@make_net.check("probability", basic=True, always=[{"d": 20_000}])
def initialised(student: Student, d: int) -> None:
    """The weights are normal with standard deviation 0.01, new on each call, and the bias is 0."""
    # 28 comparisons of grader.kit.chance: a right answer fails once in 400 million runs.
    first, second = (expect_tuple(each, "weight, bias") for each in student.run(starts, d))
    weight, mistake = expect_tensor(first[0], (1, d), "The weight").double(), None
    if has_spread(weight, (3 * d) ** -0.5):
        mistake = "The weights are still those that nn.Linear chose. Fill them in place."
    elif has_spread(weight):
        mistake = "normal_ takes the mean first, and its std is 1 unless you name another."
    expect_normal(weight, 0.01, "The weight", mistake)
    mistake = "You do not set the bias to 0. nn.Linear starts it at random."
    expect_close(first[1], torch.zeros(1), "The bias", scale=0, mistake=mistake)
    mistake = "Every call gives the same weights. Do you set a seed, or reuse one layer?"
    expect(not torch.equal(first[0], second[0]), "Two nets start alike.", mistake=mistake)


def trained(train: Any, X: Tensor, y: Tensor, batch_size: int, lr: float, num_epochs: int) -> Any:
    layers = torch.nn.Linear(X.shape[1], 2), torch.nn.Tanh(), torch.nn.Linear(2, 1)
    net = torch.nn.Sequential(*layers).to(X)
    for p in net.parameters():
        p.data.copy_(torch.arange(1, p.numel() + 1).view_as(p) % 3 / 4 - 0.125)
    data = torch.utils.data.TensorDataset(X, y)
    train(net, torch.utils.data.DataLoader(data, batch_size), lr, num_epochs)
    return torch.cat([p.detach().flatten() for p in net.parameters()])


def by_hand(
    net: nn.Module,
    loader: Any,
    lr: float,
    num_epochs: int,
    *,
    loss: Callable[[Tensor, Tensor], Tensor] = nn.functional.mse_loss,
    uncleared: float = 0,
) -> None:
    for _ in range(num_epochs):
        for X, y in loader:
            loss(net(X), y).backward()
            for p in net.parameters():
                assert p.grad is not None
                p.data -= lr * p.grad
                p.grad *= uncleared


@train.check(
    "value", basic=True, cases=4, **DATA, lr=one_of(0.03125, 0.0625), num_epochs=one_of(2, 1, 1, 3)
)
def steps(student: Student, X: Tensor, y: Tensor, **rest: Any) -> None:
    """Each batch of each epoch makes one step of plain SGD on the mean squared error."""
    right = trained(by_hand, X.double(), y.double(), *rest.values())
    expect_close(student.run(trained, X, y, *rest.values()), right, "A parameter", scale=0.5)


def passes(train: Any, num_epochs: int) -> int:
    one, count = torch.ones(1, 1), iter(range(1000))
    data = torch.utils.data.TensorDataset(one, one)
    loader = torch.utils.data.DataLoader(data, collate_fn=lambda _: (one, one * next(count)))
    train(torch.nn.Linear(1, 1), loader, 0.125, num_epochs)
    return next(count)


@train.check("contract", replay=False, always=[{"num_epochs": 12}])
def new_passes(student: Student, num_epochs: int) -> None:
    """Each epoch is a new pass over the loader, so that it can shuffle again."""
    count = student.run(passes, num_epochs)
    mistake = "You keep the first pass's batches, or stop early. Loop over the loader each epoch."
    expect(count >= num_epochs, f"{num_epochs} epochs made {count} passes.", mistake=mistake)


@train.mistake()
def never_cleared(*call: Any) -> None:
    """You never call zero_grad, so each backward adds to all the earlier gradients."""
    by_hand(*call, uncleared=1)


@train.mistake()
def cleared_once_an_epoch(net: nn.Module, loader: Any, lr: float, num_epochs: int) -> None:
    """You call zero_grad only once an epoch. Each batch needs it."""
    for _ in range(num_epochs):
        net.zero_grad()
        never_cleared(net, loader, lr, 1)


@train.mistake()
def momentum(*call: Any) -> None:
    """Your optimiser has momentum. Plain SGD needs only the parameters and lr."""
    by_hand(*call, uncleared=0.9)


@train.mistake()
def never_moves(*call: Any) -> None:
    """net does not change. Is backward() or step() missing, is zero_grad() between the two, or
    do you train another net?"""


@train.mistake()
def halved(net: nn.Module, loader: Any, lr: float, num_epochs: int) -> None:
    """You halve the loss. nn.MSELoss has no half, and here it is used as it is."""
    by_hand(net, loader, lr / 2, num_epochs)


@train.mistake()
def summed(*call: Any) -> None:
    """You sum the loss over the batch. optim.SGD does not divide, so it needs the mean."""
    by_hand(*call, loss=nn.MSELoss(reduction="sum"))


@train.mistake()
def broadcasts(*call: Any) -> None:
    """Shapes (n,) and (n, 1) met in the loss and broadcast to (n, n). Both are (n, 1) already."""
    by_hand(*call, loss=lambda y_hat, y: (y_hat.flatten() - y).square().mean())


@train.mistake()
def one_epoch(net: nn.Module, loader: Any, lr: float, num_epochs: int) -> None:
    """You train for one epoch only. Is the outer loop missing, or a `return` inside it?"""
    by_hand(net, loader, lr, 1)


@train.mistake(rate=[0.001, 0.01, 0.03, 0.1])
def ignores_lr(net: nn.Module, loader: Any, lr: float, num_epochs: int, *, rate: float) -> None:
    """Your optimiser uses a fixed learning rate, not lr."""
    by_hand(net, loader, rate, num_epochs)
