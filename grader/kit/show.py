"""Values as text: exactly, as code to paste, or briefly, to read."""

import sys
from typing import Any

import numpy as np
import torch
from torch import Tensor

from grader.worker.values import Opaque

WIDTH = 72
LONGEST = 1000


def literal(value: Any, *, indent: int = 0, device: str = "") -> str:
    """Code for the value. Its later lines are indented to stand under a first line at `indent`."""
    if isinstance(value, Tensor):
        return tensor_literal(value, indent, device)
    if isinstance(value, list | tuple):
        items = [literal(item, indent=indent + 1, device=device) for item in value]
        apart = "torch" in "".join(items) and len(", ".join(items)) + indent > WIDTH
        inner = (",\n" + " " * (indent + 1) if apart else ", ").join(items)
        return f"[{inner}]" if isinstance(value, list) else f"({inner}{',' * (len(items) == 1)})"
    return scalar(value)


def tensor_literal(tensor: Tensor, indent: int, device: str) -> str:
    where = f", device={device}" if device else ""
    options = where + (
        "" if tensor.dtype in (torch.float32, torch.int64) else f", dtype={tensor.dtype}"
    )
    if tensor.is_contiguous():
        start, end = "torch.tensor(", options + ", requires_grad=True" * tensor.requires_grad + ")"
    else:
        empty = f"torch.empty_strided({tuple(tensor.shape)}, {tensor.stride()}{options})"
        start = f"{empty}.copy_(\n    torch.tensor("
        end = f"{options}))" + ".requires_grad_()" * tensor.requires_grad
        indent = 0
    prefix = " " * (indent + len(start.split("\n")[-1]))
    return start + numbers(tensor, prefix, floatmode="unique", threshold=sys.maxsize) + end


def numbers(tensor: Tensor, prefix: str, **options: Any) -> str:
    array = tensor.detach().numpy()
    return np.array2string(array, WIDTH, separator=", ", prefix=prefix, **options).replace(
        "\n\n", "\n"
    )


def scalar(value: Any) -> str:
    if isinstance(value, int) and value.bit_length() > 10_000:  # Python refuses it in decimal
        return hex(value)
    try:
        return repr(value)
    except ValueError:
        return f"a {type(value).__name__} with a huge number in it"


def brief(value: Any) -> str:
    if isinstance(value, Tensor):
        text = f"tensor({numbers(value, 'tensor(', precision=6, threshold=40, edgeitems=2)})"
    elif isinstance(value, list | tuple) and any(isinstance(i, Tensor | tuple) for i in value):
        items = [brief(item) for item in value[:8]] + ["..."] * (len(value) > 8)
        apart = len(", ".join(items)) > WIDTH - 12 or "\n" in "".join(items)
        inner = (",\n" if apart else ", ").join(items).replace("\n", "\n ")
        text = f"[{inner}]" if isinstance(value, list) else f"({inner})"
    else:
        text = scalar(value)
    return text if len(text) <= LONGEST else text[:LONGEST] + " ..."


def kind_of(value: Any) -> str:
    if value is None:
        return "None"
    name = value.type if isinstance(value, Opaque) else type(value).__name__.lower()
    return f"{'an' if name[:1] in 'aeiou' else 'a'} {name}"
