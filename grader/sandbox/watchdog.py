"""The judge's line to one worker, with the limits on time and memory enforced from outside."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Self

import psutil
from msgspec import DecodeError, msgpack

from grader.errors import Cancelled
from grader.kit.student import OverLimit, Stopped
from grader.limits import MB
from grader.messages import Message
from grader.options import Options
from grader.sandbox.launching import Process, family
from grader.worker import wire

REPLIES = msgpack.Decoder(wire.Reply)
POLL_SECONDS = 0.1  # finding children reads every process, and most exercises end sooner
WAIT_FACTOR = 6  # code may wait this many times as long as it may compute
BATCH_BYTES = wire.LARGEST_MESSAGE // 8
LOOP = Message(
    "Something in your code never ends, or is far too slow. Does each loop reach its end?"
)
GREEDY = Message(
    "Something in your code grows without end, or makes a far larger tensor than it needs."
)
WAITING = Message("Your code was still waiting or sleeping when time ran out.")


class StoppedAtStep(Stopped):
    """The worker was stopped in this top-level statement."""

    def __init__(self, stop: Stopped, step: wire.Step) -> None:
        super().__init__(stop.message, stop.mistake)
        self.step = step


class Worker:
    def __init__(
        self, process: Process, options: Options, is_cancelled: Callable[[], bool] = lambda: False
    ) -> None:
        self.process, self.options, self.is_cancelled = process, options, is_cancelled
        self.pending: object = None  # stands for the call whose reply is awaited
        self.stretch = 1.0
        self.reason: BaseException | None = None
        self.finished = threading.Event()
        self.killing = threading.Lock()
        self.watchdog = threading.Thread(target=self.watch, daemon=True)
        self.ask(wire.Prepare(options.limits, options.device))

    def __enter__(self) -> Self:
        try:
            self.reply()
        except BaseException as error:
            self.__exit__()
            if isinstance(error, Stopped):  # no student's code has run yet
                raise OSError(f"A worker could not start. {error}") from None
            raise
        self.baseline = usage([self.process.handle])
        if self.process.handle.name().lower().endswith(".exe"):  # a venv's python.exe only launches
            self.baseline = usage(family(self.process.handle))
        self.watchdog.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        for stream in (self.process.requests, self.process.replies):
            with contextlib.suppress(OSError):
                stream.close()

    def kill(self) -> None:
        with self.killing:
            if not self.finished.is_set():
                self.finished.set()
                self.process.kill()

    def __call__(self, request: wire.Request) -> wire.Reply:
        self.ask(request)
        return self.follow(request) if isinstance(request, wire.Load) else self.reply()

    def follow(self, load: wire.Load) -> wire.Reply:
        """The worker says which statement it has reached, and each has the time of one call."""
        steps = {(n, i): s for n, file in load.modules.items() for i, s in enumerate(file.steps)}
        step = None
        try:
            while (reply := self.reply()).reached:
                step = steps.get(reply.reached)
                self.pending = step or load
        except Stopped as stop:
            raise StoppedAtStep(stop, step) if step else stop from None
        return reply

    def stream(self, calls: list[wire.Call]) -> Iterator[wire.Reply]:
        """A worker reads a whole batch before it answers, so the two never both wait to write."""
        for batch in batches(calls):
            self.ask(wire.Calls(batch))
            for call in batch:
                self.pending = call
                yield self.reply()

    def ask(self, request: wire.Request | wire.Calls) -> None:
        self.pending = request
        with contextlib.suppress(OSError):  # a dead worker shows when its reply is read
            wire.write(self.process.requests, request)

    def reply(self) -> wire.Reply:
        try:
            reply = REPLIES.decode(wire.read(self.process.replies))
        except (EOFError, OSError, DecodeError, UnicodeError):
            self.kill()
            raise self.reason or self.crash() from None
        finally:
            self.pending = None
        if reply.raised and ("MemoryError" in reply.raised or "allocate memory" in reply.raised):
            raise self.out_of_memory()
        return reply

    def watch(self) -> None:
        limits = self.options.limits
        watched, cpu_before, cpu = None, 0.0, self.baseline[0]
        now, waited, waited_before = time.monotonic(), 0.0, 0.0
        while not self.finished.wait(POLL_SECONDS):
            processes, earlier, then = family(self.process.handle), cpu, now
            (cpu, memory), now = usage(processes), time.monotonic()
            allowed = limits.exercise_seconds * self.stretch
            if self.pending is None or self.pending is not watched:
                watched, cpu_before, waited_before = self.pending, cpu, waited
            if self.pending is not None and cpu == earlier and not any(map(wants_cpu, processes)):
                waited += now - then  # a busy machine does not count against the code
            if self.is_cancelled():
                self.reason = Cancelled()
            elif memory - self.baseline[1] > limits.memory_mb * MB:
                self.reason = self.out_of_memory()
            elif cpu - cpu_before > limits.call_seconds:
                message = Message("One call ran for over {most:g} s.", most=limits.call_seconds)
                self.reason = OverLimit(message, LOOP)
            elif cpu - self.baseline[0] > allowed:
                message = Message("The checks ran for over {most:.3g} s.", most=allowed)
                self.reason = OverLimit(message, LOOP)
            elif (
                waited - waited_before > WAIT_FACTOR * limits.call_seconds
                or waited > WAIT_FACTOR * allowed
            ):
                self.reason = Stopped(WAITING)
            elif is_alive(self.process.handle):  # if not, a child may be holding the line open
                continue
            self.kill()

    def out_of_memory(self) -> Stopped:
        most = self.options.limits.memory_mb
        return OverLimit(Message("Your code used over {most:g} MB of memory.", most=most), GREEDY)

    def crash(self) -> Stopped:
        code = self.process.exit_code()
        if code < 0:
            return Stopped(Message("Your code crashed Python: {how}.", how=signal.strsignal(-code)))
        return Stopped(
            Message("Your code ended the Python process, with exit code {code}.", code=code)
        )


class Workers:
    """The link for one exercise: a worker, and a fresh one whenever that has been stopped."""

    def __init__(self, first: Worker, hire: Callable[[], Worker]) -> None:
        self.worker, self.hire = first, hire

    def __enter__(self) -> Self:
        self.worker.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.worker.__exit__()

    def __call__(self, request: wire.Request) -> wire.Reply:
        return self.worker(request)

    def stream(self, calls: list[wire.Call]) -> Iterator[wire.Reply]:
        return self.worker.stream(calls)

    def restart(self) -> None:
        self.worker.__exit__()
        stretch, self.worker = self.worker.stretch, self.hire()
        self.worker.__enter__().stretch = stretch

    def allow(self, factor: float) -> None:
        self.worker.stretch = factor


def batches(calls: list[wire.Call]) -> Iterator[list[wire.Call]]:
    """Each is small enough for one message."""
    start = size = 0
    for end, call in enumerate(calls, 1):
        size += len(call.body) + sum(map(len, call.arguments.values()))
        if size > BATCH_BYTES or end == len(calls):
            yield calls[start:end]
            start, size = end, 0


def usage(processes: list[psutil.Process]) -> tuple[float, int]:
    """CPU seconds, and the largest resident size: forked children share most of their memory."""
    cpu, memory = 0.0, 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            cpu += sum(process.cpu_times()[:4])
            memory = max(memory, process.memory_info().rss)
    return cpu, memory


def wants_cpu(process: psutil.Process) -> bool:
    """Only Linux tells a process that waits for its turn from one that sleeps."""
    try:
        return sys.platform == "linux" and process.status() == psutil.STATUS_RUNNING
    except psutil.Error:
        return False


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
