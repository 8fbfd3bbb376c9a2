import math
from typing import Any

import torch
from hypothesis import strategies as st
from torch import Tensor

from grader.kit import (
    Draw,
    Message,
    Part,
    Reference,
    Student,
    expect,
    expect_close,
    expect_tensor,
    expect_tuple,
    one_of,
    showing,
    size,
    tensor,
)
from grader.kit.chance import expect_normal, has_spread

HINTS = [
    "DataLoader takes a dataset, batch_size and shuffle. TensorDataset makes the dataset.",
    "`def forward` is indented exactly as far as `def __init__`. net[0] is a Sequential's layer.",
    "Make the optimiser once. Then, for each batch: zero_grad, the loss, backward, and step.",
]

load_array = Part("load_array", is_random=True)
model = Part("LinearRegression")
make_net = Part("make_net", is_random=True)
train = Part("train", preload=["torch._dynamo"])

SPENT = "Return the DataLoader itself. An iterator or a generator is spent after one pass."


def batch_sizes(draw: Draw) -> int:
    """A long pass has few batches, for speed."""
    n = len(draw.inputs["X"])
    return max(n // 4, draw.choose([2, 3, 1, 4, n, n + 1, n - 1, 5, 6, 7, 8, 10]), 1)


DATA: dict[str, Any] = {"X": tensor("n d"), "y": tensor("n 1"), "batch_size": batch_sizes}
INPUTS = one_of(size("d"), st.integers(2, 500))


def expect_batches(batches: list[Any], X: Tensor, y: Tensor, batch_size: int) -> list[Any]:
    """Their number and shapes are right."""
    right = list(zip(X.split(batch_size), y.split(batch_size), strict=True))
    said = Message("A pass has {got} batches, not {right}.", got=len(batches), right=len(right))
    expect(len(batches) == len(right), said, got=batches)
    for batch, parts in zip(batches, right, strict=True):
        for name, got, part in zip(
            "Xy", expect_tuple(batch, "X, y", "A batch"), parts, strict=True
        ):
            expect_tensor(got, part.shape, Message("A batch's {name}", name=name))
    return right


def in_order(load_array: Any, X: Tensor, y: Tensor, batch_size: int) -> Any:
    return list(load_array(X, y, batch_size, False))


@load_array.check("value", basic=True, points=4.5, cases=280, **DATA)
def batches(student: Student, X: Tensor, y: Tensor, batch_size: int) -> None:
    """Without shuffle, the examples come in order, batch_size at a time."""
    got = student.run(in_order, X, y, batch_size)
    for batch, parts in zip(got, expect_batches(got, X, y, batch_size), strict=True):
        for name, rows, right, whole in zip("Xy", batch, parts, (X, y), strict=True):
            if not torch.equal(rows, right):
                is_mixed = all(row in whole.tolist() for row in rows.tolist())
                mistake = "You shuffle although shuffle is false." if is_mixed else None
                what = Message("A batch's {name}", name=name)
                expect_close(rows, right, what, scale=0, mistake=mistake)


def expect_shuffled(passes: list[Any], X: Tensor, y: Tensor, batch_size: int) -> None:
    """y holds the row numbers."""
    expect(passes[1] or not passes[0], "The second pass is empty.", got=passes[1], mistake=SPENT)
    orders = set()
    for one in passes:
        expect_batches(one, X, y, batch_size)
        rows, labels = (torch.cat(each) for each in zip(*one, strict=True))
        order = labels.flatten().argsort()
        are_all = torch.equal(labels[order], y) and torch.equal(rows[order], X)
        expect(are_all, "A pass does not have each example once, with its label.", got=one)
        orders.add(tuple(order.tolist()))
    mistake = "Your loader does not shuffle on each pass. Hand shuffle on to the DataLoader."
    expect(len(orders) > 1, "Every pass has this same order.", got=passes[0], mistake=mistake)


def shuffled_passes(load_array: Any, X: Tensor, y: Tensor, batch_size: int, passes: int) -> Any:
    loader = load_array(X, y, batch_size, shuffle=True)
    return [list(loader) for _ in range(passes)]


@load_array.check(
    "probability",
    basic=True,
    points=3,
    cases=20,
    replay=["device"],
    X=tensor("3<=n<=33 d<=2"),
    batch_size=batch_sizes,
)
def shuffled(student: Student, X: Tensor, batch_size: int) -> None:
    """With shuffle, each pass has every example once, in a new order."""
    y = torch.arange(float(len(X)))[:, None]
    passes = 1 + math.ceil(20 / math.lgamma(len(X) + 1))  # all alike once in exp(20) times
    expect_shuffled(student.run(shuffled_passes, X, y, batch_size, passes), X, y, batch_size)


def default_passes(load_array: Any, X: Tensor, y: Tensor) -> Any:
    loader = load_array(X, y, 7)
    return list(loader), list(loader)


ROWS = torch.arange(13.0)[:, None]  # two fair shuffles are alike once in 6 billion times


@load_array.check("probability", points=0.5, replay=["device"], always=[{"X": -ROWS, "y": ROWS}])
def shuffles_by_default(student: Student, X: Tensor, y: Tensor) -> None:
    """shuffle is true unless it is given."""
    expect_shuffled(student.run(default_passes, X, y), X, y, 7)


def is_loader(load_array: Any, shuffle: bool) -> bool:
    loader = load_array(torch.ones(3, 2), torch.ones(3, 1), 2, shuffle)
    return isinstance(loader, torch.utils.data.DataLoader)


@load_array.check("contract", points=1, always=[{"shuffle": True}, {"shuffle": False}])
def is_a_data_loader(student: Student, shuffle: bool) -> None:
    """The result is a DataLoader."""
    expect(student.run(is_loader, shuffle), "The result is not a DataLoader.")


def parameter_shapes(LinearRegression: Any, d: int) -> Any:
    net = LinearRegression(d)
    return [tuple(p.shape) for p in net.parameters()]


def expect_one_layer(shapes: list[tuple[int, ...]], d: int, mistake: str | None = None) -> None:
    right, said = [(1, d), (1,)], "The parameters do not have the shapes of one such layer."
    expect(shapes == right, said, got=shapes, expected=right, mistake=mistake)


@model.check("value", basic=True, points=1.5, cases=30, d=INPUTS)
def layer(student: Student, d: int) -> None:
    """The parameters are those of one layer, with num_inputs inputs, one output and a bias."""
    shapes = student.run(parameter_shapes, d)
    mistake = "Your module has no parameters. Store the layer as self.something in __init__."
    expect_one_layer(shapes, d, None if shapes else mistake)


def predict(LinearRegression: Any, X: Tensor, weight: Tensor, bias: Tensor) -> Any:
    net = LinearRegression(X.shape[1]).to(X)
    net_weight, net_bias = net.parameters()
    with torch.no_grad():
        net_weight[:] = weight
        net_bias[:] = bias
    return net(X)


@model.check(
    "value",
    basic=True,
    points=4.5,
    cases=220,
    X=one_of(tensor("n d"), tensor("n d"), tensor("n d"), tensor("n d", -1e4, 1e4)),
    weight=tensor("1 d"),
    bias=tensor("1"),
)
def forward(student: Student, reference: Reference, **call: Tensor) -> None:
    """net(X) is the layer's prediction."""
    terms = reference.run(predict, *(each.abs() for each in call.values()))
    right = reference.run(predict, *call.values())
    expect_close(student.run(predict, *call.values()), right, scale=terms / 10)


def gradients(LinearRegression: Any, X: Tensor, upstream: Tensor) -> Any:
    net = LinearRegression(X.shape[1]).to(X)
    (net(X) * upstream).sum().backward()
    weight, bias = net.parameters()
    return weight.grad, bias.grad


@model.check("gradient", points=2, cases=60, X=tensor("n d"), upstream=tensor("n 1"))
def gradient(student: Student, reference: Reference, X: Tensor, upstream: Tensor) -> None:
    """Autograd reaches the layer's weight and bias."""
    got, right = student.run(gradients, X, upstream), reference.run(gradients, X, upstream)
    expect_close(got[0], right[0], "The weight's gradient", scale=len(X))
    expect_close(got[1], right[1], "The bias's gradient", scale=len(X))


def linear_layers(LinearRegression: Any) -> Any:
    first, second = LinearRegression(3), LinearRegression(3)
    layers = [layer for layer in first.modules() if isinstance(layer, torch.nn.Linear)]
    shared = set(first.parameters()) & set(second.parameters())
    return len(layers), len(shared)


@model.check("contract", points=1)
def own_layer(student: Student) -> None:
    """Each model has an nn.Linear of its own."""
    layers, shared = student.run(linear_layers)
    with showing("result[0]"):
        expect(layers == 1, "The model does not hold exactly one nn.Linear.", got=layers)
    with showing("result[1]"):
        mistake = "Make the layer inside __init__."
        expect(not shared, "Two models share parameters.", got=shared, mistake=mistake)


def contents(make_net: Any, d: int) -> Any:
    net = make_net(d)
    are_linear = [isinstance(layer, torch.nn.Linear) for layer in net.children()]
    trainable = [tuple(p.shape) for p in net.parameters() if p.requires_grad]
    return isinstance(net, torch.nn.Sequential), are_linear, trainable


@make_net.check("value", basic=True, points=3.5, d=INPUTS)
def sequential(student: Student, d: int) -> None:
    """It is an nn.Sequential of one nn.Linear, whose weight and bias require grad."""
    is_sequential, are_linear, trainable = student.run(contents, d)
    mistake = "Wrap the layer in nn.Sequential, even though there is only one."
    expect(is_sequential, "The result is not an nn.Sequential.", got=is_sequential, mistake=mistake)
    said = "Its layers are not one nn.Linear."
    mistake = "Linear regression is one nn.Linear, with nothing before or after it."
    expect(are_linear == [True], said, got=are_linear, expected=[True], mistake=mistake)
    expect_one_layer(trainable, d)


def two_weights(make_net: Any, d: int) -> Tensor:
    first, _ = make_net(d).parameters()
    second, _ = make_net(d).parameters()
    return torch.cat([first, second]).detach()


@make_net.check("probability", basic=True, points=3, cases=80, always=[{"d": 10_000}], d=INPUTS)
def small_weights(student: Student, d: int) -> None:
    """The weights are normal, with mean 0 and standard deviation 0.01."""
    # 28 comparisons of grader.kit.chance a case: a right answer fails once in 4 million runs.
    weights, mistake = expect_tensor(student.run(two_weights, d), (2, d), "weights").double(), None
    if d > 100 and has_spread(weights, (3 * d) ** -0.5):
        mistake = "The weights are still those that nn.Linear chose. Fill them in place."
    elif d > 100 and has_spread(weights):
        mistake = "normal_ takes the mean first, and its std is 1 unless you name another."
    with showing("result.mean(), result.std()"):
        expect_normal(weights, 0.01, "The weight", mistake)


def first_bias(make_net: Any, d: int) -> Tensor:
    _, bias = make_net(d).parameters()
    return bias


@make_net.check("value", points=1.75, cases=90, d=INPUTS)
def zero_bias(student: Student, d: int) -> None:
    """The bias is 0."""
    mistake = "You do not set the bias to 0. nn.Linear starts it at random."
    expect_close(student.run(first_bias, d), torch.zeros(1), "The bias", scale=0, mistake=mistake)


@make_net.check("probability", points=0.75, cases=10, d=size("2<=d"))
def new_weights(student: Student, d: int) -> None:
    """Each call draws new weights."""
    weights = expect_tensor(student.run(two_weights, d), (2, d), "weights")
    mistake = "Every call gives the same weights. Do you set a seed, or reuse one layer?"
    expect(not torch.equal(*weights), "Two nets start alike.", got=weights, mistake=mistake)


def trained(
    train: Any,
    X: Tensor,
    y: Tensor,
    batch_size: int,
    weight: Tensor,
    bias: Tensor,
    lr: float,
    num_epochs: int,
) -> Any:
    layer = torch.nn.Linear(X.shape[1], 1)
    layer.weight = torch.nn.Parameter(weight.clone())
    layer.bias = torch.nn.Parameter(bias.clone())
    data = torch.utils.data.TensorDataset(X, y)
    loader = torch.utils.data.DataLoader(data, batch_size)
    train(torch.nn.Sequential(layer), loader, lr, num_epochs)
    return layer.weight, layer.bias


def stable_rate(draw: Draw) -> float:
    """A power of two that is safe for any batch."""
    power = math.ceil(math.log2(draw.inputs["X"].square().sum(dim=1).max() + 1))
    return draw.choose([1 / 4, 1 / 8, 1 / 2, 1 / 64]) / 2**power


LINEAR: dict[str, Any] = DATA | {
    "weight": tensor("1 d"),
    "bias": tensor("1"),
    "lr": stable_rate,
    "num_epochs": one_of(2, 1, 1, 1, 1, 2, 3),
}


@train.check("value", basic=True, points=4.5, cases=260, **LINEAR)
def steps(student: Student, reference: Reference, **call: Any) -> None:
    """Each batch of each epoch makes one step of plain SGD on the mean squared error."""
    got, right = student.run(trained, *call.values()), reference.run(trained, *call.values())
    terms = 1 + float(call["y"].abs().max())
    expect_close(got[0], right[0], "The layer's weight", scale=terms / 2)
    expect_close(got[1], right[1], "The layer's bias", scale=terms / 2)


def trained_deeper(train: Any, X: Tensor, y: Tensor, W1: Tensor, W2: Tensor) -> Any:
    first = torch.nn.Linear(X.shape[1], 2, bias=False)
    last = torch.nn.Linear(2, 1, bias=False)
    first.weight = torch.nn.Parameter(W1.clone())
    last.weight = torch.nn.Parameter(W2.clone())
    net = torch.nn.Sequential(first, torch.nn.Tanh(), last)
    data = torch.utils.data.TensorDataset(X, y)
    train(net, torch.utils.data.DataLoader(data, 3), 0.0625, 1)
    return first.weight, last.weight


@train.check(
    "value",
    points=1.25,
    cases=30,
    replay=["device"],
    X=tensor("n<=6 d<=3", -2, 2),
    y=tensor("n 1"),
    W1=tensor("2 d", -1, 1),
    W2=tensor("1 2", -1, 1),
)
def any_net(student: Student, reference: Reference, **call: Tensor) -> None:
    """In a net of several layers, each makes its steps."""
    got, right = (each.run(trained_deeper, *call.values()) for each in (student, reference))
    expect_close(got[0], right[0], "The first layer's weight")
    expect_close(got[1], right[1], "The last layer's weight")


TWO_POINTS = torch.tensor([[-1.0], [1.0]])
ZERO_START = {"batch_size": 2, "weight": torch.zeros(1, 1), "bias": torch.zeros(1)}


@train.check("convergence", points=2, slope=tensor("1 1", zeros=0), height=tensor("1"))
def finds_the_line(student: Student, slope: Tensor, height: Tensor) -> None:
    """Training finds the line through two points."""
    y = torch.cat([height - slope, height + slope])
    weight, bias = student.run(trained, TWO_POINTS, y, *ZERO_START.values(), 0.375, 6)
    expect_close(weight, slope, "The layer's weight", slack=0.01)
    expect_close(bias, height, "The layer's bias", slack=0.01)


def batches_read(train: Any, num_epochs: int) -> int:
    read = []

    def make_batch(examples: list[object]) -> object:
        read.append(examples)
        return torch.utils.data.default_collate(examples)

    data = torch.utils.data.TensorDataset(torch.ones(1, 1), torch.ones(1, 1))
    loader = torch.utils.data.DataLoader(data, collate_fn=make_batch)
    train(torch.nn.Linear(1, 1), loader, 0.125, num_epochs)
    return len(read)


@train.check("contract", points=0.75, always=[{"num_epochs": 12}])
def new_passes(student: Student, num_epochs: int) -> None:
    """Each epoch is a new pass over the loader, so that it can shuffle again."""
    count = student.run(batches_read, num_epochs)
    said = Message(
        "The number of passes in {epochs} epochs is {count}.", epochs=num_epochs, count=count
    )
    mistake = "You keep the first pass's batches, or stop early. Loop over the loader each epoch."
    expect(count >= num_epochs, said, got=count, mistake=mistake)


RUNS = [
    {"X": TWO_POINTS, "y": torch.tensor([[label], [5 * label]]), **ZERO_START}
    | {"lr": lr, "num_epochs": num_epochs}
    for label, lr, num_epochs in [(1.0, 2.0**-8, 60), (1.0, 1.25, 4), (1.0, 0.0, 1), (1e4, 0.25, 2)]
]


@train.check("contract", points=0.5, replay=False, always=RUNS)
def any_run(student: Student, reference: Reference, **call: Any) -> None:
    """Every step is taken as it is: in a long run, with large labels, and with any lr."""
    steps(student, reference, **call)


load_array.mistake("You drop the short last batch.", edit={"=shuffle": "=shuffle, drop_last=True"})
load_array.mistake(
    "Your batches have a fixed size. Hand batch_size on to the DataLoader.",
    edit={"), batch_size,": ["), 1,", "), 10,"]},
)
load_array.mistake(
    "Your batches are (y, X). The features come first.",
    edit={"(features, labels)": "(labels, features)"},
)
load_array.mistake(
    "You return the dataset, which hands out single examples. Wrap it in a DataLoader.",
    edit={"DataLoader(": "", ", batch_size, shuffle=shuffle)": ""},
)

WRONG_LAYERS = {
    "Your layer has no bias.": "(num_inputs, 1, bias=False)",
    "nn.Linear takes the number of inputs first, then that of outputs.": "(1, num_inputs)",
    "Your layer has two inputs, as in the book. Use num_inputs.": "(2, 1)",
}
for message, sizes in WRONG_LAYERS.items():
    model.mistake(message, edit={"(num_inputs, 1)": sizes})
    make_net.mistake(message, edit={"(num_inputs, 1)": sizes})
model.mistake(
    "You pass the result through another function. A prediction may be any number.",
    edit={"linear(X)": ["linear(X).relu()", "linear(X).sigmoid()"]},
)

CLEAR = "optimiser.zero_grad()"

train.mistake(
    "You never call zero_grad, so each backward adds to all the earlier gradients.",
    edit={CLEAR: "pass"},
)
train.mistake(
    "You call zero_grad only once an epoch. Each batch needs it.",
    edit={CLEAR: "pass", "for X, y": f"{CLEAR}\nfor X, y"},
)
train.mistake(
    "Your optimiser has momentum. Plain SGD needs only the parameters and lr.",
    edit={"(), lr)": "(), lr, momentum=0.9)"},
)
train.mistake("Your optimiser is Adam. Here it is plain SGD.", edit={"SGD": "Adam"})
train.mistake(
    "net does not change. Is backward() or step() missing, is zero_grad() between the two, or do "
    "you train another net?",
    edit={"optimiser.step()": "pass"},
)
train.mistake(
    "You make only one step an epoch. step() belongs inside the loop over batches.",
    edit={"    optimiser.step()": "optimiser.step()"},
)
train.mistake(
    "You halve the loss. nn.MSELoss has no half, and here it is used as it is.",
    edit={".backward()": ".div(2).backward()"},
)
train.mistake(
    "You sum the loss over the batch. optim.SGD does not divide, so it needs the mean.",
    edit={"MSELoss()": "MSELoss(reduction='sum')"},
)
train.mistake(
    "You divide by the batch size again. nn.MSELoss takes the mean already.",
    edit={".backward()": [f".div({n}).backward()" for n in ("len(y)", "loader.batch_size")]},
)
train.mistake(
    "Shapes (n,) and (n, 1) met in the loss and broadcast to (n, n). Both are (n, 1) already.",
    edit={"loss(net(X), y)": "(net(X).flatten() - y).square().mean()"},
)
train.mistake(
    "You train for one epoch only. Is the outer loop missing, or a `return` inside it?",
    edit={"(num_epochs)": "(1)"},
)
train.mistake(
    "You train for 3 epochs, as the book does. Use num_epochs.", edit={"(num_epochs)": "(3)"}
)
train.mistake(
    "Your optimiser uses a fixed learning rate, not lr.",
    edit={"(), lr)": [f"(), {rate})" for rate in (0.03, 0.001, 0.01, 0.1)]},
)
