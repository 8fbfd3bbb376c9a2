"""The warm process that workers fork from. It holds torch, and no student's code or answer."""

import contextlib
import ctypes
import functools
import gc
import importlib
import os
import signal
import socket
import struct
import sys
import tempfile
from collections.abc import Callable
from typing import NoReturn

import psutil

from grader.worker.serve import serve

NEWS = struct.Struct("ii")  # how the last worker ended, and the next one's pid
PR_SET_CHILD_SUBREAPER = 36

# Forks a worker that holds this channel and does this work. Returns its pid, and a function
# that kills it with all that it started, and returns its exit code.
Launch = Callable[[int, Callable[[], object]], tuple[int, Callable[[], int]]]


def supervise(control: socket.socket, launch: Launch) -> NoReturn:
    """On each order, replaces the worker by a new one.

    An order is the names of modules to import, with the new worker's end of a socket.
    """
    try:
        os.setsid()  # Ctrl-C is for the judge, whose leaving ends this loop
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # inherit a worker's orphans
        gc.freeze()  # else each worker's collector copies every page of torch
        ending = 0
        order = socket.recv_fds(control, 4096, 1)
        while order[1]:
            modules, [channel], _, _ = order
            os.set_inheritable(channel, False)
            for module in modules.decode().split():
                importlib.import_module(module)
                gc.freeze()
            worker, finish = launch(channel, functools.partial(work, control, channel))
            try:
                os.close(channel)
                control.sendall(NEWS.pack(ending, worker))
                order = socket.recv_fds(control, 4096, 1)
            finally:
                ending = finish()
    finally:
        os._exit(0)


def work(control: socket.socket, channel: int) -> NoReturn:
    control.close()
    os.setsid()
    serve(os.fdopen(channel, "rb"), os.fdopen(channel, "wb"))


def launch_unconfined(channel: int, work: Callable[[], object]) -> tuple[int, Callable[[], int]]:
    scratch = tempfile.TemporaryDirectory(prefix="gradlings-", ignore_cleanup_errors=True)
    if (worker := os.fork()) == 0:
        try:
            os.chdir(scratch.name)
            work()
        finally:
            os._exit(1)

    def finish() -> int:
        with scratch:
            return end(worker)

    return worker, finish


def end(worker: int) -> int:
    """Kills the worker and all that it started. Returns its exit code."""
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(ProcessLookupError):
            kill(worker, signal.SIGKILL)
    _, status = os.waitpid(worker, 0)
    with contextlib.suppress(ChildProcessError):  # raised when no child is left
        while True:
            os.waitpid(-1, os.WNOHANG)
            for orphan in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.NoSuchProcess):
                    orphan.kill()
    return os.waitstatus_to_exitcode(status)


def fork_template() -> tuple[socket.socket, int]:
    """Only for one's own code, since it inherits all that this process holds.

    Call before this process computes with torch.
    """
    ours, theirs = socket.socketpair()
    sys.stdout.flush()
    if (pid := os.fork()) == 0:
        # A descriptor of ours that stayed open here would keep a pipe of ours from closing.
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
            if descriptor not in (nothing, theirs.fileno()):
                os.dup2(nothing, descriptor)
        supervise(theirs, launch_unconfined)
    theirs.close()
    return ours, pid
