"""What the pretend accelerator cannot see or answer truly, and so must accuse no one of."""

import concurrent.futures
import contextlib
import dis
import functools
import inspect
import itertools
import multiprocessing.process
import queue
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, FunctionType
from typing import Any

import torch

from grader.worker.wire import PROBE_FILE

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
    stack = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    frames = itertools.takewhile(lambda frame: frame.f_code.co_filename != PROBE_FILE, stack)
    callers = [frame for frame in frames if package_of(frame) not in ("torch", "grader")]
    for frame in itertools.takewhile(
        lambda each: package_of(each) == package_of(callers[0]), callers
    ):
        named = [
            inspect.unwrap(f)
            for name in frame.f_code.co_names
            if isinstance(f := frame.f_globals.get(name), FunctionType)
        ]
        codes = [frame.f_code, *(f.__code__ for f in named if isinstance(f, FunctionType))]
        if any(map(reads_kind, codes)):
            return True
    return False


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


@functools.cache
def reads_kind(code: CodeType) -> bool:
    """`X.type(dtype)` is a method call, which has another opcode or argrepr."""
    steps = [(step.opname, step.argrepr) for step in dis.get_instructions(code)]
    return ("LOAD_ATTR", "type") in steps or "str" in code.co_names
