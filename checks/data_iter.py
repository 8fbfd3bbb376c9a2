from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from grader.kit import Draw, Part, Student, expect, expect_tensor, expect_tuple, one_of

HINTS = [
    "Leave the data where it is, and shuffle the row numbers 0 to n - 1 instead.",
    "torch.randperm(n) gives those numbers in a random order, and features[rows] picks rows.",
    "Walk through the order in slices of batch_size. For each, yield features and labels at it.",
]

data_iter = Part("data_iter", banned=["torch.utils.data.*"])

DataIter = Callable[[int, Tensor, Tensor], Iterator[Any]]
Example = tuple[bytes, bytes]

BIASED = (
    "Your shuffle is biased: some orders come up more often than others, or never. "
    "A shuffle of one's own is easily off by one, so let a library do it."
)


def some_features(draw: Draw) -> Tensor:
    return draw.uniform(draw.choose(["n d", "n", "n d 2"]))


def some_labels(draw: Draw) -> Tensor:
    n = len(draw.inputs["features"])
    labels = draw.uniform((n,)) if draw.choose([True, False]) else torch.arange(n)
    return labels.reshape(draw.choose([(n,), (n, 1)]))


def numbered(n: int, batch_size: int) -> dict[str, Any]:
    return {
        "features": torch.arange(n)[:, None] * 10.0,
        "labels": torch.arange(n),
        "batch_size": batch_size,
    }


DATA: dict[str, Any] = {
    "features": some_features,
    "labels": some_labels,
    "batch_size": one_of(2, 1, 4, 3, 11),
}


def one_pass(data_iter: DataIter, batch_size: int, features: Tensor, labels: Tensor) -> Any:
    # zip stops an iterator that would never end.
    batches = zip(range(len(labels) + 2), data_iter(batch_size, features, labels), strict=False)
    return [batch for _, batch in batches]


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
        for name, part, whole in (("X", X, features), ("y", y, labels)):
            is_bent = isinstance(part, Tensor) and part.dim() != whole.dim()
            expect(
                not is_bent,
                f"A batch's {name} has the wrong number of dimensions.",
                got=part,
                mistake="You squeeze or reshape a batch. Picking rows keeps the other sizes.",
            )
            rows = len(X) if isinstance(X, Tensor) else 0
            expect_tensor(part, (rows, *whole.shape[1:]), f"A batch's {name}")
            expect(
                part.is_floating_point() == whole.is_floating_point(),
                f"A batch's {name} is {part.dtype}, not {whole.dtype}.",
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
    if len(batches) > 2 and all(torch.equal(X, batches[0][0]) for X, _ in batches[:-1]):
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
    "value", basic=True, always=[numbered(3, 2), numbered(24, 2), numbered(24, 12)], **DATA
)
def one_of_each(student: Student, features: Tensor, labels: Tensor, batch_size: int) -> None:
    """Each example comes exactly once, with its label, and only the last batch may be short."""
    batches, n = batches_of(student, batch_size, features, labels), len(labels)
    sizes = [len(X) for X, _ in batches]
    right_sizes = [len(rows) for rows in labels.split(batch_size)]
    mistake = wrong_sizes(sizes, n, batch_size) if sizes != right_sizes else None
    expect(
        sizes == right_sizes,
        "The batch sizes are wrong.",
        got=sizes,
        expected=right_sizes,
        mistake=mistake,
    )
    got, right = [e for X, y in batches for e in examples_in(X, y)], examples_in(features, labels)
    if sorted(got) != sorted(right):
        mistake = wrong_examples(got, right, batches)
        expect(False, "These are not the given examples.", got=batches, mistake=mistake)


def orders(data_iter: DataIter, n: int, batch_size: int, passes: int) -> Any:
    rows = torch.arange(n)
    return torch.stack(
        [torch.cat([y for _, y in data_iter(batch_size, rows * 1.0, rows)]) for _ in range(passes)]
    )


@data_iter.check("probability", basic=True, replay=False, cases=2, batch_size=one_of(4, 20))
def shuffled(student: Student, batch_size: int) -> None:
    """The order is random, and new on each call."""
    # Of five fair shuffles of 12, two are equal once in 48 million times.
    passes = expect_tensor(student.run(orders, 12, batch_size, 5), (5, 12))
    distinct = len(passes.unique(dim=0))
    groups = {frozenset(rows.tolist()) for order in passes for rows in order.split(batch_size)}
    is_sorted = all((batch.diff() > 0).all() for batch in passes.split(batch_size, dim=1))
    if (passes == torch.arange(12)).all():
        mistake = "You do not shuffle, or you shuffle a list and then do not use it."
    elif distinct == 1:
        mistake = "Every call gives the same order. Do you set a seed, or keep the order?"
    elif len(groups) == 3:
        mistake = "The same examples stay together. Shuffle before you cut them into batches."
    elif is_sorted:
        mistake = "Within a batch, examples keep their stored order. Do you sort, or use a mask?"
    else:
        mistake = BIASED
    message = f"With batch_size {batch_size}, these five passes are not well shuffled."
    is_mixed = distinct == 5 and len(groups) != 3 and not is_sorted
    expect(is_mixed, message, got=passes, mistake=mistake)


@data_iter.check("contract", replay=False, always=[numbered(2, 1)])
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
    one, other = iter(data_iter(2, rows * 1.0, rows)), iter(data_iter(2, rows * 1.0, rows))
    labels = [next(one)[1], next(other)[1], *(y for _, y in one)]
    return torch.cat([labels[0], *labels[2:]]).sort().values


@data_iter.check("contract", replay=False, always=[{"rows": torch.arange(12)}])
def passes_are_independent(student: Student, rows: Tensor) -> None:
    """A pass still has each example once when another pass starts in the middle of it."""
    got = student.run(interleaved, rows)
    mistake = "Two passes share one order or position, kept in a global. Each call needs its own."
    expect(
        torch.equal(got, rows), "The pass is disturbed.", got=got, expected=rows, mistake=mistake
    )


@data_iter.check("probability", replay=False)
def every_order_occurs(student: Student) -> None:
    """Three examples come in all six orders. (A fair shuffle fails once in 10 million runs.)"""
    seen = sorted({tuple(order) for order in student.run(orders, 3, 2, 100).tolist()})
    expect(len(seen) == 6, "In 100 passes, only these orders came up.", got=seen, mistake=BIASED)


@data_iter.check("probability", replay=False)
def uniform_order(student: Student) -> None:
    """In a long pass, no place or neighbour is favoured. (A fair shuffle fails this less than
    once in 2 million runs.)"""
    n, passes = 1200, 10
    order = expect_tensor(student.run(orders, n, 400, passes), (passes, n)).long().numpy() % n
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
