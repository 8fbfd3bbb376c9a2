"""What the pretend accelerator cannot see or answer truly, and so must accuse no one of."""

import concurrent.futures
import contextlib
import dis
import functools
import multiprocessing.process
import queue
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

import torch

# After any of these, tensors may come from where no TorchFunctionMode is.
WAYS_OUT: list[tuple[type, str]] = [
    (threading.Thread, "start"),
    (threading.Event, "wait"),
    (queue.Queue, "get"),
    (concurrent.futures.Future, "result"),
    (multiprocessing.process.BaseProcess, "start"),
    (torch.jit.ScriptFunction, "__call__"),
    (torch.ScriptMethod, "__call__"),
]


@contextlib.contextmanager
def noticing_unseen_work(notice: Callable[[], None]) -> Iterator[None]:
    thread = threading.get_ident()  # a notebook's kernel has threads of its own

    def noticing(method: Callable[..., Any]) -> Callable[..., Any]:
        def noticed(*args: Any, **kwargs: Any) -> Any:
            if threading.get_ident() == thread:
                notice()
            return method(*args, **kwargs)

        return noticed

    originals = [(owner, name, vars(owner)[name]) for owner, name in WAYS_OUT]
    for owner, name in WAYS_OUT:
        setattr(owner, name, noticing(getattr(owner, name)))
    try:
        yield
    finally:
        for owner, name, original in originals:
            setattr(owner, name, original)


def asks_kind_of_device() -> bool:
    """Whether the code that has just taken `X.device` may read its `.type`, or its name.

    It would be told "cpu". A torch.device cannot be subclassed, so the asking cannot be seen.
    """
    for frame, _ in traceback.walk_stack(sys._getframe()):
        module = str(frame.f_globals.get("__name__"))
        if module == "grader.worker.runner":
            break
        if module.partition(".")[0] not in ("torch", "grader"):
            named = map(frame.f_globals.get, frame.f_code.co_names)
            helpers = [f for f in named if isinstance(f, FunctionType)]
            codes = [getattr(helper, "__wrapped__", helper).__code__ for helper in helpers]
            if any(map(reads_kind, [frame.f_code, *codes])):
                return True
    return False


@functools.cache
def reads_kind(code: CodeType) -> bool:
    """`X.type(dtype)` is a method call, which has another opcode or argrepr."""
    steps = [(step.opname, step.argrepr) for step in dis.get_instructions(code)]
    return ("LOAD_ATTR", "type") in steps or "str" in code.co_names
