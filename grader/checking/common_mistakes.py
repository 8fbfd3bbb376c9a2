"""Mistakes that any exercise can have, known by what was returned."""

import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from grader.checking.fixed_sizes import size_written_in
from grader.checking.house_rules import CHANGED_INPUT
from grader.checking.known_errors import (
    NO_LEAF,
    NO_RETURN,
    VALUES_AND_INDICES,
    known_error,
    reads_gradient_of_no_leaf,
)
from grader.checking.trial import Trial
from grader.kit.expect import CUT_GRAPH, THROUGH_FLOAT, array, is_rounded
from grader.messages import Message
from grader.worker.values import Opaque, tensors_in

ENOUGH_NUMBERS = 3  # different ones. Fewer can fit a rule by chance
MOST_DECIMALS = 8


def wrong_type(trial: Trial) -> str | None:
    assert trial.failure
    got, expected = trial.failure.got, trial.failure.expected
    if trial.last.reply.raised:
        return known_error(trial.last.reply)
    if got is None and trial.last.value is None:
        if ".grad" in trial.last.call.body.rpartition("\n")[2]:  # the None is the probe's own
            return None
        if trial.last.reply.changed_inputs:
            return Message("{first} {second}", first=NO_RETURN, second=CHANGED_INPUT)
        printed = "You print the result, but do not return it. Only `return` hands it back."
        return printed if trial.last.reply.printed else NO_RETURN
    if isinstance(got, Opaque) and got.type.startswith("numpy."):
        return "You return a NumPy value, where the contract asks for torch's or Python's own type."
    if type(expected) is int and (type(got) is float or is_rounded(got, expected)):
        return THROUGH_FLOAT
    if isinstance(got, Tensor) and isinstance(expected, int | float):
        return "You return a tensor, where a plain Python number is wanted. What does .item() do?"
    if isinstance(expected, Tensor) and isinstance(got, tuple):
        is_float = [item.is_floating_point() for item in got if isinstance(item, Tensor)]
        return VALUES_AND_INDICES if is_float == [True, False] else None
    if isinstance(expected, Tensor) and isinstance(got, int | float | list):
        return "You return plain Python numbers. Keep the result a tensor."
    return None


def alike(one: Tensor | float, other: Tensor | float) -> bool:
    """Equal but for rounding, with NaN equal to NaN. Shapes are the caller's to compare."""
    have, want = array(one).ravel(), array(other).ravel()
    largest = np.abs(want[np.isfinite(want)]).max(initial=0)
    floor = 1e-5 * min(1, largest) + 1e-6 * largest + 1e-30  # large terms may have cancelled
    return have.size == want.size and np.allclose(have, want, 1e-4, floor, equal_nan=True)


def without_ones(tensor: Tensor) -> list[int]:
    return [size for size in tensor.shape if size != 1]


def is_varied(right: Tensor) -> bool:
    """Its sum, its mean, its entries and its transpose are not all one thing."""
    return right.unique().numel() > 1 and not alike(right.sum(), right.double().mean())


# Each must hold for all the failing cases, as a test of (got, expected).
SIZES_OF_ONE: dict[str, Callable[[Tensor, Tensor], bool]] = {
    "Your result lost a dimension of size 1. Find the step that drops it, or put it back.": (
        lambda got, right: got.dim() < right.dim()
    ),
    "Your result has an extra dimension of size 1. Find the step that leaves it, or take it out.": (
        lambda got, right: got.dim() > right.dim()
    ),
}
WRONG_SHAPES: dict[str, Callable[[Tensor, Tensor], bool]] = {
    "You return the mean of all the results, where each is wanted separately.": lambda got, right: (
        got.shape != right.shape and alike(got, right.double().mean())
    ),
    "You return the sum of all the results, where each is wanted separately.": lambda got, right: (
        got.shape != right.shape and alike(got, right.sum())
    ),
    "You return one number for the whole batch, where each result is wanted separately.": (
        lambda got, right: got.dim() == 0 != right.dim()
    ),
    "Your result is transposed: its rows should be columns.": lambda got, right: (
        got.dim() == 2 and got.T.shape == right.shape and alike(got.T, right)
    ),
    "Each example met every other one, as when shapes (n,) and (n, 1) broadcast to (n, n). "
    "Print the shapes on the way.": lambda got, right: (
        got.shape == (right.numel(), right.numel()) != right.shape
    ),
    "Your result is flattened. Keep the shape that the contract asks for.": lambda got, right: (
        got.dim() == 1 != right.dim() and alike(got, right)
    ),
}


def wrong_shape(pairs: list[tuple[Tensor, Tensor]]) -> str | None:
    if all(without_ones(got) == without_ones(right) for got, right in pairs):
        for message, holds in SIZES_OF_ONE.items():
            if all(holds(got, right) for got, right in pairs):
                if all(alike(got, right) for got, right in pairs):
                    return message
                if any(right.numel() > 1 for _, right in pairs):
                    return Message("{shape} Its numbers are wrong too.", shape=Message(message))
    # A result that is nearly right, or all one number, is also its own transpose or mean.
    if any(is_varied(r) and (got.shape != r.shape or not alike(got, r)) for got, r in pairs):
        for message, holds in WRONG_SHAPES.items():
            if all(holds(got, right) for got, right in pairs):
                return message
    return None


def common_mistake(failed: list[Trial], tried: int) -> str | None:
    """What explains every one of the failing trials, if anything does."""
    said = [wrong_type(trial) for trial in failed]
    if fixed := size_written_in(failed):
        return fixed
    if all(said):
        return statistics.mode(said)
    if all(reads_gradient_of_no_leaf(trial.last.reply) for trial in failed):
        return NO_LEAF
    pairs = [(trial.failure.got, trial.failure.expected) for trial in failed if trial.failure]
    if not all(isinstance(value, Tensor | float) for pair in pairs for value in pair):
        return None
    are_tensors = all(isinstance(value, Tensor) for pair in pairs for value in pair)
    if are_tensors and (shape := wrong_shape(pairs)):
        return shape
    if any(array(got).shape != array(right).shape for got, right in pairs):
        return None
    if failed[0].last.is_gradient:
        return wrong_gradient(failed, pairs, tried)
    if len(failed) > 2 and all(is_input(trial) for trial in failed):
        return "You return the input as it came. Was the result computed, and then not returned?"
    is_usual = len(failed) > max(2, tried // 2)
    return rounded(pairs) or (constant_factor(pairs) if is_usual else None)


def is_input(trial: Trial) -> bool:
    first, result = next(iter(trial.last.arguments.values()), None), trial.last.value
    if not isinstance(first, Tensor) or not isinstance(result, Tensor):
        return False
    return first.shape == result.shape and alike(result, first)


def joined(pairs: list[tuple[Tensor, Tensor]]) -> list[Any]:
    """All that was got in one array, and all that was expected in another."""
    return [np.concatenate([array(v).ravel() for v in side]) for side in zip(*pairs, strict=True)]


def rounded(pairs: list[tuple[Tensor, Tensor]]) -> str | None:
    """Each number is a neighbour of the right one, on a grid that the right ones are not on."""
    got, right = joined(pairs)
    is_double = all(isinstance(g, float) or g.dtype == torch.float64 for g, _ in pairs)
    if not np.isfinite(got).all():
        return None
    for decimals in range(MOST_DECIMALS + 1):
        ours, theirs = right * 10**decimals, got * 10**decimals
        blur = abs(theirs) * (1e-15 if is_double else 2e-7)
        if (abs(theirs - theirs.round()) <= blur).all():
            is_near = abs(theirs - ours) < 1 + 2e-5 * abs(ours)
            is_telling = (blur < 0.02) & (abs(ours - ours.round()) > 0.05) & (got != 0)
            if not is_near.all() or len(set(got[is_telling])) < ENOUGH_NUMBERS:
                return None
            if decimals == 0:
                return "Your result is rounded to whole numbers, as by `//` or an integer tensor."
            said = "Your result is rounded to {count} decimals. Return it with all its digits."
            return Message(said, count=decimals)
    return None


def constant_factor(pairs: list[tuple[Tensor, Tensor]]) -> str | None:
    got, right = joined(pairs)
    if len(set(right.round(4))) < ENOUGH_NUMBERS:
        return None
    with np.errstate(all="ignore"):
        factor = got @ right / (right @ right)
        if abs(factor) < 1e-6 or not np.allclose(got, factor * right, 2e-4, 1e-6 * abs(factor)):
            return None
    if abs(factor + 1) < 1e-4:
        return "The sign is wrong: your result is always minus the right one."
    if abs(factor - 1) < 3e-4:
        return None
    said = "A constant factor is wrong: your result is always {factor:.4g} times the right one."
    return Message(said, factor=float(factor))


def wrong_gradient(
    failed: list[Trial], pairs: list[tuple[Tensor, Tensor]], tried: int
) -> str | None:
    """The values passed before any gradient was checked."""
    if not any(got.isfinite().all() for got, _ in pairs):
        return (
            "The gradient is NaN or infinite. Some step makes an infinity, such as log(0) or a "
            "huge exp; autograd then multiplies it by 0, even where the value is thrown away."
        )
    if not any(got.any() for got, _ in pairs) and len(failed) > tried // 2:
        return CUT_GRAPH if all(map(is_ordinary, failed)) else None
    if len(failed) > tried // 2 and all(map(is_ordinary, failed)):
        return (
            "The values are right but the gradient is not, so autograd does not see what you "
            "compute. Look for .item(), .detach() or .data, or a slip in a backward of your own."
        )
    return None


def is_ordinary(trial: Trial) -> bool:
    """Far from the kinks and extremes where a gradient has other ways to go wrong."""
    leaves = [tensor for tensor in tensors_in(trial.last.arguments) if tensor.requires_grad]
    return all(leaf.abs().min() > 0 and leaf.abs().max() <= 5 for leaf in leaves)
