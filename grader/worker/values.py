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
    pass


def encode(value: object) -> bytes:
    room = MOST_BYTES

    def spend(size: int) -> None:
        nonlocal room
        if (room := room - size) < 0:
            raise TooLarge(f"the result is larger than {MOST_BYTES // 1024**2} MB")

    def plain(value: Any) -> object:
        spend(ITEM_BYTES)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, Tensor) and value.layout == torch.strided and not value.is_meta:
            spend(value.numel() * value.element_size())
            if (dtype := str(value.dtype).removeprefix("torch.")) in DTYPES:
                data = value.numpy(force=True).tobytes()
                strides = None if value.is_contiguous() else value.stride()
                return "tensor", dtype, tuple(value.shape), strides, value.requires_grad, data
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

    return msgpack.encode(plain(value))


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
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in tensors_in(item)]
    return []


def map_tensors(change: Callable[[Tensor], Any], value: Any) -> Any:
    if isinstance(value, Tensor):
        return change(value)
    if isinstance(value, dict):
        return {key: map_tensors(change, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map_tensors(change, item) for item in value)
    return value
