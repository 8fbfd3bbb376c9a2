"""Answers the judge's requests by running the student's code, in whichever process it is in."""

import contextlib
import functools
import linecache
import sys
import textwrap
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

import torch

from grader.limits import KB, Limits
from grader.sources import imported_names
from grader.worker import state
from grader.worker.bans import Guard
from grader.worker.loader import PACKAGE, Loader
from grader.worker.second_device import SecondDevice
from grader.worker.values import decode, encode, sendable, tensors_in
from grader.worker.wire import SIMULATED, Call, Load, Prepare, Reply, Request

PROBE_FILE = "<probe>"
LONGEST_ERROR = 1000


class MissingName(Exception):
    pass


@functools.lru_cache(maxsize=256)
def compiled(parameters: tuple[str, ...], body: str) -> Callable[..., Any]:
    scope: dict[str, Any] = {"torch": torch}
    source = f"def probe({', '.join(parameters)}):\n{textwrap.indent(body, '    ')}"
    exec(compile(source, PROBE_FILE, "exec"), scope)
    return scope["probe"]


def graded(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Its frame shows that the student's code is running, even after `relu = torch.relu`."""
    return function(*args, **kwargs)


class Runner:
    """`defined` stands in for a file: it holds a notebook's functions, or a known wrong formula."""

    interruptions: tuple[type[BaseException], ...] = (KeyboardInterrupt,)

    def __init__(
        self, *, folder: Path = Path(), defined: dict[str, Any] | None = None, echo: bool = False
    ) -> None:
        self.folder, self.defined, self.echo = folder, defined, echo
        self.namespace = defined or {}
        self.loader = Loader("", {}, folder, [])
        self.guard = Guard([], self.is_student_running)
        self.twins: list[tuple[object, str, Callable[..., Any]]] = []
        self.earlier: tuple[object, bytes] = None, encode(None)
        self.error: BaseException | None = None  # the last one, for a debugger
        self.prepare(Prepare(Limits(), "cpu"))

    def __call__(self, request: Request) -> Reply:
        match request:
            case Prepare():
                return self.prepare(request)
            case Load():
                return self.load(request)
            case Call():
                return self.call(request)

    def stream(self, calls: list[Call]) -> Iterator[Reply]:
        return map(self.call, calls)

    def restart(self) -> None:
        """In the judge's own process nothing is ever stopped."""

    def allow(self, factor: float) -> None:
        """In the judge's own process there is no time limit."""

    def prepare(self, request: Prepare) -> Reply:
        self.printed = state.Printed(int(request.limits.printed_kb * KB), self.echo)
        if request.device != "cpu":  # starting a GPU takes seconds
            square = torch.eye(2, device=request.device, requires_grad=True)
            (square @ square).sum().backward()
        return Reply()

    def load(self, request: Load) -> Reply:
        self.loader = Loader(request.name, request.files, self.folder, request.exercises)
        self.guard = Guard(request.banned, self.is_student_running)
        libraries = frozenset().union(*map(imported_names, request.files.values()))
        self.twins = self.guard.twins(frozenset(sys.modules) if self.defined else libraries)
        state.seed_generators(0)
        with self.running() as reply:
            self.namespace = self.defined or vars(self.loader.load())
        return reply

    def call(self, request: Call) -> Reply:
        probe = compiled((*request.names, *request.arguments), request.body)
        pretend = SecondDevice() if request.device == SIMULATED else None
        device = None if request.device == "cpu" else torch.device(request.device)
        placed = pretend.active if pretend else contextlib.nullcontext
        with placed():
            arguments = [decode(a, trusted=True, device=device) for a in request.arguments.values()]
        state.seed_generators(request.seed, request.device)
        with self.running() as reply:
            with placed(), self.guard.enforcing(request.banned):
                result = probe(*map(self.find, request.names), *arguments)
            reply.value = encode(result)
            reply.changed_inputs = {
                name: after
                for (name, before), argument in zip(
                    request.arguments.items(), arguments, strict=True
                )
                if (after := encode(argument)) != before
            }
            reply.changed_earlier_result = encode(self.earlier[0]) != self.earlier[1]
            if tensors := tensors_in(result):
                self.earlier = tensors, encode(tensors)
            holds = pretend.holds if pretend else lambda t: t.device.type == request.device
            reply.left_device = not all(map(holds, tensors))
        reply.built_in = self.guard.called
        return reply

    def find(self, name: str) -> Any:
        if not callable(found := self.namespace.get(name)):
            raise MissingName(name)
        return found if isinstance(found, type) else functools.partial(graded, found)

    @contextlib.contextmanager
    def running(self) -> Iterator[Reply]:
        """Around the student's code: fills in a reply with what it raised, printed and changed."""
        reply, saved = Reply(), state.settings()
        originals = [(module, name, getattr(module, name)) for module, name, _ in self.twins]
        self.loader.used.clear()
        with self.loader.installed(), self.printed.capturing():
            try:
                for module, name, twin in self.twins:
                    setattr(module, name, twin)
                yield reply
            except self.interruptions:
                raise
            except BaseException as error:
                self.error = error
                reply.raised, reply.location = describe(error), self.locate(error)
            finally:
                for module, name, original in originals:
                    setattr(module, name, original)
                reply.changed_settings = state.restore(saved)
        reply.printed, reply.used = self.printed.text(), sorted(self.loader.used)

    def is_students(self, frame: FrameType) -> bool:
        module = str(frame.f_globals.get("__name__"))
        return module.startswith(f"{PACKAGE}.") or module == self.namespace.get("__name__")

    def is_student_running(self) -> bool:
        """False where a probe itself uses a banned built-in, as in taking a gradient."""
        for frame, _ in traceback.walk_stack(sys._getframe()):
            if frame.f_code.co_filename == PROBE_FILE:
                break
            if frame.f_code is graded.__code__ or self.is_students(frame):
                return True
        return False

    def locate(self, error: BaseException) -> str | None:
        if isinstance(error, SyntaxError) and error.filename:  # in a file that this one imports
            return sendable(f"{Path(error.filename).name}, line {error.lineno or 1}")
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            if self.is_students(frame):
                file = frame.f_code.co_filename
                text = linecache.getline(file, line or 0).strip()[:LONGEST_ERROR]
                return sendable(f"{Path(file).name}, line {line}: {text}")
        return None


def describe(error: BaseException) -> str:
    try:
        message = str(error)
    except Exception:
        message = ""
    return sendable(f"{type(error).__name__}: {message[:LONGEST_ERROR]}".removesuffix(": "))
