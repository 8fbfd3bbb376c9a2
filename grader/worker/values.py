"""Values as plain data. Only these kinds cross between the judge and a worker."""

import functools
import re
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from msgspec import msgpack
from torch import Tensor

MOST_BYTES = 16 * 1024**2
ITEM_BYTES = 64  # what one list item counts for, so that a long list is refused quickly
CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "dict": dict}
DTYPES = {"bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"}
DTYPE_NAMES = {getattr(torch, name): name for name in DTYPES}
ENCODER = msgpack.Encoder()


@dataclass(frozen=True, repr=False)
class Code:
    """A function as an argument, such as Code("lambda x: (x * x).sum()"). It may use torch."""

    text: str

    @functools.cached_property
    def function(self) -> Callable[..., Any]:
        return eval(self.text, {"torch": torch})

    def __call__(self, *args: Any) -> Any:
        return self.function(*args)

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class Opaque:
    """Stands for a result that is not plain data. It equals no right answer."""

    type: str
    text: str

    def __repr__(self) -> str:
        return self.text


class TooLarge(Exception):
    def __str__(self) -> str:
        return f"the result is larger than {MOST_BYTES // 1024**2} MB"


def plain_tensor(tensor: Tensor) -> tuple[Any, ...] | None:
    """None if it is of a kind that cannot travel."""
    if tensor.dtype not in DTYPE_NAMES or tensor.layout is not torch.strided or tensor.is_meta:
        return None
    if tensor.nbytes > MOST_BYTES:
        raise TooLarge
    array, strides = tensor.numpy(force=True), None if tensor.is_contiguous() else tensor.stride()
    name = DTYPE_NAMES[tensor.dtype]
    return "tensor", name, array.shape, strides, tensor.requires_grad, array.tobytes()


def encode(value: object) -> bytes:
    if isinstance(value, Tensor) and (alone := plain_tensor(value)):  # the commonest, by far
        return ENCODER.encode(alone)
    room = MOST_BYTES

    def spend(size: int) -> None:
        nonlocal room
        if (room := room - size) < 0:
            raise TooLarge

    def plain(value: Any) -> object:
        spend(ITEM_BYTES)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, Tensor):
            if tensor := plain_tensor(value):
                spend(value.nbytes)
                return tensor
        elif isinstance(value, float):
            return float(value)
        elif isinstance(value, int):
            if abs(value) < 2**63:
                return int(value)
            spend(value.bit_length() // 4)
            return "int", hex(value)
        elif isinstance(value, str):
            spend(len(value))
            return sendable(value)
        elif isinstance(value, Code):
            return "code", value.text
        for name, container in CONTAINERS.items():
            if isinstance(value, container):
                return name, [plain(item) for item in (value.items() if name == "dict" else value)]
        kind = f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")
        return "opaque", kind, re.sub(r" at 0x\w+", "", sendable(reprlib.repr(value)))

    return ENCODER.encode(plain(value))


def decode(data: bytes, *, trusted: bool = False, device: torch.device | None = None) -> Any:
    """Code, strides and requires_grad are honoured only in what the judge sends."""

    def rebuild(plain: Any) -> Any:
        match plain:
            case ["tensor", dtype, shape, strides, requires_grad, bytes(raw)] if dtype in DTYPES:
                tensor = torch.from_numpy(np.frombuffer(raw, dtype).reshape(shape).copy())
                if device:
                    tensor = tensor.to(device)
                if trusted and strides:
                    tensor = tensor.new_empty_strided(shape, strides).copy_(tensor)
                return tensor.requires_grad_() if trusted and requires_grad else tensor
            case ["int", str(digits)]:
                return int(digits, 16)
            case ["code", str(text)]:
                return Code(text) if trusted else Opaque("function", text)
            case ["opaque", str(kind), str(text)]:
                return Opaque(kind, text)
            case [name, items]:
                return CONTAINERS[name](map(rebuild, items))
            case None | int() | float() | str():
                return plain
        raise ValueError("not a value")

    return rebuild(msgpack.decode(data))


def sendable(text: str) -> str:
    """Without lone surrogates, which UTF-8 cannot carry."""
    return text.encode(errors="backslashreplace").decode()


def tensors_in(value: Any) -> list[Tensor]:
    if isinstance(value, Tensor):
        return [value]
    found = []
    if isinstance(value, (list, tuple, dict)):  # a tuple of types is quicker than a union
        for item in value.values() if isinstance(value, dict) else value:
            if isinstance(item, Tensor):
                found.append(item)
            else:
                found += tensors_in(item)
    return found


def map_tensors(change: Callable[[Tensor], Any], value: Any) -> Any:
    if isinstance(value, Tensor):
        return change(value)
    if isinstance(value, dict):
        return {key: map_tensors(change, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map_tensors(change, item) for item in value)
    return value
