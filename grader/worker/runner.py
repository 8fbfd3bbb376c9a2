"""Answers the judge's requests by running the student's code, in whichever process it is in."""

import contextlib
import functools
import sys
import textwrap
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

import torch

from grader.limits import KB, Limits
from grader.worker import state
from grader.worker.bans import Guard
from grader.worker.eager import STAND_INS
from grader.worker.loader import PACKAGE, Loader, describe
from grader.worker.places import place_in_cell, way_to
from grader.worker.second_device import SecondDevice
from grader.worker.values import decode, encode, tensors_in
from grader.worker.wire import PROBE_FILE, SIMULATED, Call, Load, Prepare, Reply, Request

NOTHING = contextlib.nullcontext()
TORCHS_OWN_LINE = " (Triggered internally at"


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
        self.loader = Loader(Load("", {}, [], [], [], []), folder, ())
        self.is_installed = False
        self.guard = Guard([], self.is_student_running)
        self.twins: list[tuple[object, str, Callable[..., Any]]] = []
        self.earlier: tuple[object, bytes] = None, encode(None)
        self.error: BaseException | None = None  # the last one, for a debugger
        self.announce: Callable[[Reply], object] = lambda progress: None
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
        loader = self.loader = Loader(request, self.folder, self.interruptions)
        self.guard = Guard(request.banned, self.is_student_running)
        libraries = frozenset(sys.modules if self.defined else request.libraries)
        self.twins = self.guard.twins(libraries) + STAND_INS
        state.seed_generators(0)
        silent = loader.announce
        loader.announce = lambda module, step: self.announce(Reply(reached=(module, step)))
        with self.running() as reply:
            self.namespace = self.defined or loader.load()
        loader.announce, reply.passed_over = silent, loader.passed_over
        return reply

    def call(self, request: Call) -> Reply:
        probe = compiled((*request.names, *request.arguments), request.body)
        pretend = SecondDevice() if request.device == SIMULATED else None
        device = None if request.device == "cpu" else torch.device(request.device)
        with pretend or NOTHING:
            arguments = [decode(a, trusted=True, device=device) for a in request.arguments.values()]
        state.seed_generators(request.seed, request.device)
        with self.running() as reply:
            with pretend.active() if pretend else NOTHING, self.guard.enforcing(request.banned):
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
            lacking = self.loader.why_lacking(self.namespace.get("__name__", ""), name)
            raise lacking or MissingName(name)
        return found if isinstance(found, type) else functools.partial(graded, found)

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        """The student's modules and the stand-ins for libraries. A worker does it once a batch."""
        originals = [(module, name, getattr(module, name)) for module, name, _ in self.twins]
        with NOTHING if self.defined else self.loader.installed():
            try:
                self.is_installed = True
                for module, name, twin in self.twins:
                    setattr(module, name, twin)
                yield
            finally:
                self.is_installed = False
                for module, name, original in originals:
                    setattr(module, name, original)

    @contextlib.contextmanager
    def running(self) -> Iterator[Reply]:
        """Around the student's code: fills in a reply with what it raised, printed and changed."""
        reply, saved = Reply(), state.settings()
        self.loader.used.clear()
        with (
            NOTHING if self.is_installed else self.installed(),
            self.printed.capturing(),
            warnings.catch_warnings(),  # so each call warns anew, whichever one a report shows
        ):
            warnings.showwarning = self.show_warning
            try:
                yield reply
            except self.interruptions:
                raise
            except BaseException as error:
                self.report(error, reply)
            finally:
                reply.changed_settings = state.restore(saved)
        reply.printed, reply.used = self.printed.text(), sorted(self.loader.used)

    def report(self, error: BaseException, reply: Reply) -> None:
        if cause := self.loader.cause_of(error):
            self.error, reply.raised, reply.location = cause.error, cause.raised, cause.location
        else:
            self.error, reply.raised = error, describe(error)
            way = self.locate(traceback.walk_tb(error.__traceback__))
            reply.location = "\n".join(way) or None
            if isinstance(error, SyntaxError):
                reply.location = self.loader.locate(error) or reply.location

    def show_warning(
        self, message: Warning | str, category: type[Warning], *_: Any, **__: Any
    ) -> None:
        """At the student's own line. Python would name the nearest, which may be one of ours."""
        way = self.locate(reversed(list(traceback.walk_stack(sys._getframe()))))
        text = " ".join(str(message).partition(TORCHS_OWN_LINE)[0].split())
        if way and text not in self.printed.text():
            print(f"{category.__name__}: {text} ({way[-1]})", file=self.printed.stream)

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

    def locate(self, stack: Iterable[tuple[FrameType, int]]) -> list[str]:
        """The student's lines on a stack, whose outermost frame comes first."""
        place = place_in_cell if self.defined else self.loader.place
        request = self.loader.request
        others = set(request.exercises) - {request.name}
        own = [(frame, line) for frame, line in stack if self.is_own_line(frame)]
        return [place(frame, line) for frame, line in way_to(own, others)]

    def is_own_line(self, frame: FrameType) -> bool:
        """Not one that a library wrote for the student, as for a dataclass."""
        file = frame.f_code.co_filename
        if self.defined:
            return self.is_students(frame) and file != "<string>"
        return file in self.loader.files
