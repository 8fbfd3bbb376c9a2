from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from hypothesis import strategies as st
from torch import Tensor

from grader.kit import (
    Draw,
    Message,
    Part,
    Student,
    expect,
    expect_tensor,
    expect_tuple,
    one_of,
    showing,
    tensor,
)

HINTS = [
    "Leave the data where it is, and shuffle the row numbers 0 to n - 1 instead.",
    "torch.randperm(n) gives those numbers in a random order, and features[rows] picks rows.",
    "Walk through the order in slices of batch_size. For each, yield features and labels at it.",
]

data_iter = Part("data_iter", banned=["torch.utils.data.*"], is_random=True)

DataIter = Callable[[int, Tensor, Tensor], Iterator[Any]]
Example = tuple[bytes, bytes]

BIASED = (
    "Your shuffle is biased: some orders come up more often than others, or never. "
    "A shuffle of one's own is easily off by one, so let a library do it."
)


def some_labels(draw: Draw) -> Tensor:
    n = len(draw.inputs["features"])
    labels = draw(one_of(torch.arange(n), tensor("n"), lambda draw: draw.integers("n", 3)))
    return labels.reshape(draw.choose([(n,), (n, 1)]))


def batch_sizes(draw: Draw) -> int:
    """A long pass has few batches, for speed."""
    n = len(draw.inputs["features"])
    return max(n // 8, draw.choose([2, 3, 1, 4, n, n + 1, n - 1, 5, 6, 7, 8, 10, 3 * n]), 1)


def numbered(n: int, batch_size: int) -> dict[str, Any]:
    rows = torch.arange(n)
    return {"features": rows[:, None] * 10.0, "labels": rows, "batch_size": batch_size}


def one_pass(data_iter: DataIter, batch_size: int, features: Tensor, labels: Tensor) -> Any:
    batches = []
    for batch in data_iter(batch_size, features, labels):
        batches.append(batch)
        if len(batches) > len(labels) + 1:
            break
    return batches


def examples_in(X: Tensor, y: Tensor) -> list[Example]:
    rows = zip(X.double().numpy(), y.double().numpy(), strict=True)
    return [(features.tobytes(), label.tobytes()) for features, label in rows]


def batches_of(student: Student, batch_size: int, features: Tensor, labels: Tensor) -> list[Any]:
    batches = student.run(one_pass, batch_size, features, labels)
    if len(batches) == 2 and all(isinstance(batch, Tensor) for batch in batches):
        mistake = "You return one batch, which ends the function. `yield` hands out each in turn."
        expect(False, "The result is a single (X, y), not an iterator of them.", mistake=mistake)
    for batch in batches:
        X, y = expect_tuple(batch, "X, y", "A batch")
        shapes = [part.shape[1:] for part in (y, X) if isinstance(part, Tensor)]
        expect(
            not shapes == [features.shape[1:], labels.shape[1:]] != shapes[::-1],
            "A batch is (y, X), not (X, y).",
            got=batch,
            mistake="You yield the labels first. The features come first.",
        )
        for name, part, whole in (("X", X, features), ("y", y, labels)):
            what = Message("A batch's {name}", name=name)
            expect(
                not isinstance(part, Tensor) or part.dim() == whole.dim(),
                Message("{what} has the wrong number of dimensions.", what=what),
                got=part,
                mistake="You squeeze or reshape a batch. Picking rows keeps the other sizes.",
            )
            expect_tensor(part, (len(X) if isinstance(X, Tensor) else 0, *whole.shape[1:]), what)
            expect(
                part.is_floating_point() == whole.is_floating_point(),
                Message(
                    "{what} is {got}, not {right}.", what=what, got=part.dtype, right=whole.dtype
                ),
                got=part,
                mistake="You convert the data to another dtype. Class labels must stay integers.",
            )
    return batches


def wrong_sizes(sizes: list[int], n: int, batch_size: int) -> str | None:
    full, rest = divmod(n, batch_size)
    if len(sizes) > n + 1:
        return "Your iterator never ends. It should stop after one pass."
    if sizes == [*[batch_size] * full, *([rest] if rest else []), 0]:
        return "You yield an empty batch. Your loop goes one step too far."
    if sizes[:1] == [batch_size] and len(sizes) > 1 and not any(sizes[1:]):
        return "Every batch after the first is empty. A slice needs its end, not its length."
    if n > 2 and sizes == [min(batch_size, n - start) for start in range(n)]:
        return "Your batches overlap: each starts one example later. Step by batch_size."
    if rest and sizes == [batch_size] * full:
        return "You drop the short last batch, as n // batch_size batches do."
    if rest and sizes == [batch_size] * (full + 1):
        return "You fill up the last batch. It should be short."
    if sizes == [rest or batch_size]:
        return "You yield only one batch. Is the `yield` outside the loop?"
    if sum(sizes) == n and max(sizes) - min(sizes) <= 1 and max(sizes) <= batch_size:
        return "You cut the data into equal parts, as chunk does. Each should have batch_size."
    if len(sizes) > 1 and 10 in sizes and set(sizes[1:-1]) <= {10} and batch_size != 10:
        return "Your batches have size 10. Did a line `batch_size = 10` slip into the function?"
    return None


def wrong_examples(got: list[Example], right: list[Example], batches: list[Any]) -> str | None:
    if len(batches) <= 2:
        return None
    if all(torch.equal(X, batches[0][0]) for X, _ in batches[:-1]):
        return "All your batches are the same. Do you reuse one buffer, or the same rows, for each?"
    if set(got) <= set(right):
        return (
            "Some examples come twice and others never, as when drawing with replacement or "
            "shuffling anew for each batch."
        )
    if all(
        sorted(one) == sorted(other)
        for one, other in zip(zip(*got, strict=True), zip(*right, strict=True), strict=True)
    ):
        return "Features and labels are shuffled differently. Use one order for both."
    return None


@data_iter.check(
    "value",
    basic=True,
    points=4,
    always=[numbered(3, 2), numbered(24, 2), numbered(24, 12), numbered(1100, 1030)],
    features=tensor("n d<=4"),
    labels=some_labels,
    batch_size=batch_sizes,
)
def one_of_each(student: Student, features: Tensor, labels: Tensor, batch_size: int) -> None:
    """Each example comes exactly once, with its label, and only the last batch may be short."""
    batches, n = batches_of(student, batch_size, features, labels), len(labels)
    sizes = [len(X) for X, _ in batches]
    right_sizes = [len(rows) for rows in labels.split(batch_size)]
    if sizes != right_sizes:
        said, mistake = "The batch sizes are wrong.", wrong_sizes(sizes, n, batch_size)
        with showing("[len(X) for X, y in result]"):
            expect(False, said, got=sizes, expected=right_sizes, mistake=mistake)
    got, right = [e for X, y in batches for e in examples_in(X, y)], examples_in(features, labels)
    if sorted(got) != sorted(right):
        mistake = wrong_examples(got, right, batches) if len(set(right)) == n else None
        expect(False, "These are not the given examples.", got=batches, mistake=mistake)


def orders(data_iter: DataIter, batch_size: int, rows: Tensor, passes: int) -> Any:
    orders = []
    for _ in range(passes):
        orders.append(torch.cat([y for X, y in data_iter(batch_size, rows[:, None] * 1.0, rows)]))
    return torch.stack(orders)


@data_iter.check(
    "probability",
    basic=True,
    points=2.5,
    cases=12,
    replay=["device"],
    always=[{"n": 12, "batch_size": size} for size in (4, 12, 1)],
    n=st.integers(12, 16),
    batch_size=one_of(4, 20, 5, 6),
)
def shuffled(student: Student, n: int, batch_size: int) -> None:
    """The order is random, and new on each call."""
    # In all these cases together, a fair shuffle fails less than once in 10 million runs.
    passes = expect_tensor(student.run(orders, batch_size, torch.arange(n), 4), (4, n))
    distinct, batches = len(passes.unique(dim=0)), passes.split(batch_size, dim=1)
    groups = {frozenset(rows.tolist()) for batch in batches for rows in batch}
    stay_together = 1 < batch_size < n and len(groups) == len(batches)
    is_sorted = batch_size > 1 and all((batch.diff() > 0).all() for batch in batches)
    if (passes == torch.arange(n)).all():
        unused = "You do not shuffle, or you shuffle a list and then do not use it."
        mistake = unused if batch_size < n else None
    elif distinct == 1:
        mistake = "Every call gives the same order. Do you set a seed, or keep the order?"
    elif stay_together:
        mistake = "The same examples stay together. Shuffle before you cut them into batches."
    elif is_sorted:
        mistake = "Within a batch, examples keep their stored order. Do you sort, or use a mask?"
    else:
        mistake = BIASED
    is_mixed = distinct == 4 and not stay_together and not is_sorted
    expect(is_mixed, "These four passes are not well shuffled.", got=passes, mistake=mistake)


@data_iter.check(
    "value",
    points=1,
    always=[numbered(3, 2) | {"features": torch.arange(12.0).reshape(3, 1, 2, 2)}],
    features=one_of(tensor("n"), tensor("n d<=3 2"), tensor("n d"), tensor("n 2 2 2")),
    labels=some_labels,
    batch_size=batch_sizes,
)
def any_features(student: Student, features: Tensor, labels: Tensor, batch_size: int) -> None:
    """An example may be one number, a row or an image."""
    one_of_each(student, features, labels, batch_size)


@data_iter.check("contract", points=0.25, replay=False, always=[numbered(2, 1)])
def is_an_iterator(student: Student, features: Tensor, labels: Tensor, batch_size: int) -> None:
    """next() draws a batch from what you return."""
    mistake = "You return a list or another container. `yield` or iter() makes an iterator."
    expect(
        student.run(has_next, batch_size, features, labels),
        "It is not an iterator.",
        mistake=mistake,
    )


def has_next(data_iter: DataIter, batch_size: int, features: Tensor, labels: Tensor) -> bool:
    return hasattr(data_iter(batch_size, features, labels), "__next__")


def interleaved(data_iter: DataIter, rows: Tensor) -> Any:
    one = iter(data_iter(2, rows[:, None] * 1.0, rows))
    other = iter(data_iter(2, rows[:, None] * 1.0, rows))
    first = next(one)
    next(other)
    return torch.cat([y for X, y in [first, *one]]).sort().values


@data_iter.check("contract", points=0.25, replay=False, always=[{"rows": torch.arange(12)}])
def passes_are_independent(student: Student, rows: Tensor) -> None:
    """A pass still has each example once when another pass starts in the middle of it."""
    got = student.run(interleaved, rows)
    mistake = "Two passes share one order or position, kept in a global. Each call needs its own."
    expect(
        torch.equal(got, rows), "The pass is disturbed.", got=got, expected=rows, mistake=mistake
    )


@data_iter.check("probability", points=0.5, replay=["device"])
def every_order_occurs(student: Student) -> None:
    """Three examples come in all six orders. (A fair shuffle fails once in 10 million runs.)"""
    seen = student.run(orders, 3, torch.arange(3), 100).unique(dim=0)
    with showing("result.unique(dim=0)"):
        expect(len(seen) == 6, "In 100 passes, only these orders came.", got=seen, mistake=BIASED)


@data_iter.check("probability", points=0.5, replay=["device"])
def uniform_order(student: Student) -> None:
    """In a long pass, no place or neighbour is favoured. (A fair shuffle fails this less than
    once in 2 million runs.)"""
    n, passes = 1200, 10
    got = expect_tensor(student.run(orders, 400, torch.arange(n), passes), (passes, n))
    order = got.long().numpy() % n
    places = np.broadcast_to(np.arange(n), order.shape)
    fifths = np.bincount((5 * (5 * places // n) + 5 * order // n).ravel(), minlength=25)
    chi_squared = ((fifths - order.size / 25) ** 2).sum() / (order.size / 25)
    # False alarms: 5e-8 (16 degrees of freedom), 2e-8 (normal) and 1e-9 (Poisson with mean 10).
    expect(chi_squared < 66, "Examples favour some parts of the pass.", mistake=BIASED)
    steps = np.diff(order)
    rises = ((steps > 0).sum() - steps.size / 2) / np.sqrt(passes * (n + 1) / 12)
    expect(abs(rises) < 5.6, "Examples tend to keep, or reverse, their order.", mistake=BIASED)
    for distances in (steps, order - places):
        commonest = np.bincount((distances % n).ravel()).max()
        expect(commonest < 42, "Many examples move by the same distance.", mistake=BIASED)
