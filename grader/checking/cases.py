"""A case: one check's inputs, with what happened when the solution met them."""

import functools
import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from msgspec import Struct, structs
from torch import Tensor

from grader.kit.show import padded
from grader.worker.values import Code, decode, encode, tensors_in
from grader.worker.wire import Call

READABLE = 16  # a case with no more numbers than this, all round, is not worth shrinking
BLAND = 6  # what a tensor that reveals little adds to a case's weight


class Case(Struct, eq=False, dict=True):
    check: str
    seed: int
    data: bytes  # the inputs; empty if they are not plain data, and so cannot be kept
    ordinal: int | None = None  # which of Hypothesis's examples it is, if it was drawn
    is_telling: bool = False  # one of the few on which mistakes are compared
    device: str = "cpu"
    calls: list[Call] = []  # what the check asked of the solution
    references: list[tuple[bytes, bytes]] = []  # digests of its calls to the reference, and replies
    passes: set[bytes] = set()  # digests of replies that are known to pass

    @functools.cached_property
    def inputs(self) -> dict[str, Any]:
        return decode(self.data, trusted=True)

    def on(self, device: str) -> "Case":
        calls = [structs.replace(call, device=device) for call in self.calls]
        moved = structs.replace(self, device=device, calls=calls, passes=set(self.passes))
        if not self.data:
            moved.inputs = self.inputs
        return moved


def case_of(check: str, seed: int, inputs: dict[str, Any], ordinal: int | None = None) -> Case:
    """Plain inputs go through bytes at once, so that a new case is the same as a kept one."""
    case = Case(check, seed, encode(inputs) if is_plain(inputs) else b"", ordinal)
    if not case.data:
        case.inputs = inputs
    return case


def is_plain(value: Any) -> bool:
    if type(value) in (list, tuple, set, dict):
        return all(map(is_plain, value.items() if type(value) is dict else value))
    return value is None or isinstance(value, Tensor | Code | int | float | str)


def digest(pieces: Iterable[bytes]) -> bytes:
    hasher = hashlib.blake2b(digest_size=12)
    for piece in pieces:
        hasher.update(len(piece).to_bytes(4) + piece)
    return hasher.digest()


def weight(inputs: dict[str, Any]) -> float:
    """How poor an example these inputs make."""
    return bulk(inputs) + unround(inputs) / 2 + BLAND * blandness(inputs)


def is_readable(inputs: dict[str, Any], plainest: dict[str, Any]) -> bool:
    """`plainest` is the check's own best, which shrinking is not likely to beat."""
    is_small = bulk(inputs) <= max(READABLE, 1.3 * bulk(plainest))
    return is_small and unround(inputs) <= unround(plainest)


def bulk(value: Any) -> float:
    match value:
        case Tensor():
            return value.numel()
        case dict() | list() | tuple():
            return sum(map(bulk, value.values() if isinstance(value, dict) else value))
        case int():
            return abs(value).bit_length() / 2
        case Code():
            return len(value.text) / 10
    return 1


def unround(value: Any) -> int:
    """How many of its numbers have more than two digits."""
    if isinstance(value, dict | list | tuple):
        return sum(map(unround, value.values() if isinstance(value, dict) else value))
    if isinstance(value, Tensor) and value.is_floating_point():
        value = value.detach().numpy()
    elif not isinstance(value, float):
        return 0
    with np.errstate(all="ignore"):
        digits = abs(value) / 10 ** (np.floor(np.log10(abs(value))) - 1)
        return int((abs(digits - np.round(digits)) > 1e-4).sum())


def blandness(inputs: dict[str, Any]) -> int:
    """How many tensors hold one number over and over, or just what another one holds."""
    arrays = [each.detach().numpy() for each in tensors_in(inputs) if each.numel() > 1]
    repeats = len(arrays) - len({array.tobytes() for array in arrays})
    return repeats + sum(bool((array == array.flat[0]).all()) for array in arrays)


def in_float64(tensor: Tensor) -> Tensor:
    """By way of decimals: 0.1 stays 0.1, which float32 cannot hold."""
    if tensor.dtype != torch.float32:
        return tensor
    values = np.asarray(tensor.detach().numpy().astype(str), np.float64)
    return torch.tensor(values, requires_grad=tensor.requires_grad)


def sliced(tensor: Tensor) -> Tensor:
    """The same values, with gaps between them in memory."""
    if not tensor.dim():
        return tensor
    wider = padded(tensor.detach())
    return (wider[::2] if tensor.dim() == 1 else wider[..., :-1]).requires_grad_(
        tensor.requires_grad
    )


def transposed(tensor: Tensor) -> Tensor:
    """The same values, column by column in memory."""
    if tensor.dim() < 2:
        return sliced(tensor)
    return tensor.detach().mT.contiguous().mT.requires_grad_(tensor.requires_grad)
