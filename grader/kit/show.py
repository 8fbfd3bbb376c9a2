"""Values as text: exactly, as code to paste, or briefly, to read."""

import math
import sys
from typing import Any

import numpy as np
import torch
from torch import Tensor

from grader.messages import Message
from grader.worker.values import Opaque

WIDTH = 72
LONGEST = 1000
MOST_ROWS = 12
DIGITS = (6, 10, 16)
GRAD = ", requires_grad=True"


def literal(value: Any, *, indent: int = 0, device: str = "") -> str:
    """Code for the value. Its later lines are indented to stand under a first line at `indent`."""
    if isinstance(value, Tensor):
        return tensor_literal(value, indent, device)
    if isinstance(value, list | tuple):
        items = [literal(item, indent=indent + 1, device=device) for item in value]
        apart = "torch" in "".join(items) and len(", ".join(items)) + indent > WIDTH
        inner = (",\n" + " " * (indent + 1) if apart else ", ").join(items)
        return f"[{inner}]" if isinstance(value, list) else f"({inner}{',' * (len(items) == 1)})"
    if isinstance(value, dict):
        pairs = [
            f"{key!r}: {literal(item, indent=4, device=device)}" for key, item in value.items()
        ]
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return scalar(value)


def tensor_literal(tensor: Tensor, indent: int, device: str) -> str:
    options = f", device={device}" if device else ""
    if counting := as_counting(tensor, options):
        return counting
    options += "" if tensor.dtype in (torch.float32, torch.int64) else f", dtype={tensor.dtype}"
    stored, view = as_stored(tensor)
    stored, growth = shortened(stored)
    view = growth + view
    if tensor.requires_grad:
        options, view = (options, f"{view}.requires_grad_()") if view else (options + GRAD, "")
    prefix = " " * (indent + len("torch.tensor("))
    values = numbers(stored, prefix, floatmode="unique", threshold=sys.maxsize)
    values = values.replace("inf", "torch.inf").replace("nan", "torch.nan")
    return f"torch.tensor({values}{options}){view}"


def as_counting(tensor: Tensor, options: str) -> str | None:
    """0, 1, 2 and so on need not be written out."""
    count, point = tensor.numel(), {torch.int64: "", torch.float32: ".0"}.get(tensor.dtype)
    if count <= 8 or point is None or tensor.requires_grad or not tensor.is_contiguous():
        return None
    shape = f".reshape{tuple(tensor.shape)}" if tensor.dim() > 1 else ""
    is_counting = tensor.flatten().tolist() == list(range(count))
    return f"torch.arange({count}{point}{options}){shape}" if is_counting else None


def as_stored(tensor: Tensor) -> tuple[Tensor, str]:
    """A tensor that lies in order in memory, and the code that views it as this one."""
    if tensor.is_contiguous():
        return tensor, ""
    if tensor.dim() > 1 and tensor.mT.is_contiguous():
        return tensor.mT, ".T" if tensor.dim() == 2 else ".mT"
    return padded(tensor), {1: "[::2]", 2: "[:, :-1]"}.get(tensor.dim(), "[..., :-1]")


def shortened(tensor: Tensor) -> tuple[Tensor, str]:
    """For a tensor of many rows, one that takes fewer lines, and the code that makes it of that."""
    if tensor.dim() and len(tensor) > MOST_ROWS and (tensor == tensor[0]).all():
        return tensor[:1], f".repeat({len(tensor)}{', 1' * (tensor.dim() - 1)})"
    if tensor.dim() > 1 and tensor.shape[:-1].numel() > MOST_ROWS and tensor.numel():
        return tensor.flatten(), f".reshape{tuple(tensor.shape)}"
    return tensor, ""


def padded(tensor: Tensor) -> Tensor:
    """A vector with a 0 after each entry, and any other tensor with a 0 after each row."""
    rows = tensor[:, None] if tensor.dim() == 1 else tensor
    wider = torch.cat([rows, torch.zeros_like(rows[..., :1])], dim=-1)
    return wider.flatten() if tensor.dim() == 1 else wider


def numbers(tensor: Tensor, prefix: str, **options: Any) -> str:
    array = tensor.detach().numpy()
    is_plain = bool(
        (abs(array[array != 0] * 1.0) >= 1e-3).all()
    )  # then 1000. reads better than 1e3
    text = np.array2string(
        array, WIDTH, separator=", ", prefix=prefix, suppress_small=is_plain, **options
    )
    return text.replace("\n\n", "\n")


def scalar(value: Any) -> str:
    if isinstance(value, int) and value.bit_length() > 10_000:  # Python refuses it in decimal
        return hex(value)
    try:
        return repr(value)
    except ValueError:
        return f"a {type(value).__name__} with a huge number in it"


def brief(value: Any, digits: int = DIGITS[0]) -> str:
    if isinstance(value, Tensor):
        text = f"tensor({numbers(value, 'tensor(', precision=digits, threshold=40, edgeitems=2)})"
    elif isinstance(value, list | tuple) and any(isinstance(i, Tensor | tuple) for i in value):
        items = [brief(item, digits) for item in value[:8]] + ["..."] * (len(value) > 8)
        apart = len(", ".join(items)) > WIDTH - 12 or "\n" in "".join(items)
        inner = (",\n" if apart else ", ").join(items).replace("\n", "\n ")
        text = f"[{inner}]" if isinstance(value, list) else f"({inner})"
    else:
        text = scalar(value)
    return text if len(text) <= LONGEST else text[:LONGEST] + " ..."


def kind_of(value: Any) -> Message:
    if value is None:
        return Message("None")
    name = value.type if isinstance(value, Opaque) else type(value).__name__.lower()
    return Message("an {type}" if name[:1] in "aeiou" else "a {type}", type=name)
