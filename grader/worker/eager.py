"""Stand-ins for torch's compilers, which leave a function as it was written.

Compiling can take a minute, and hides from the bans and the second device what the code does.
"""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import torch

real_script = torch.jit.script


def compile_nothing(model: Any = None, **options: Any) -> Any:
    return compile_nothing if model is None else model


def script_nothing(code: Any, *args: Any, **kwargs: Any) -> Any:
    """What TorchScript would refuse is still refused."""
    torch.jit.script = real_script  # with which it compiles the functions that this one calls
    try:
        scripted = real_script(code, *args, **kwargs)
    finally:
        torch.jit.script = script_nothing  # type: ignore[assignment]
    return code if isinstance(code, FunctionType | torch.nn.Module) else scripted


STAND_INS: list[tuple[object, str, Callable[..., Any]]] = [
    (torch, "compile", compile_nothing),
    (torch.jit, "script", script_nothing),
]
