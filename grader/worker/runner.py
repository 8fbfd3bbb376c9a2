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
        self.no_accelerator: str | None = None  # why it could not start
        self.seeds_all = True
        self.warned: set[str] = set()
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
        with self.installed():
            return iter([self.call(call) for call in calls])

    def restart(self) -> None:
        """In the judge's own process nothing is ever stopped."""

    def allow(self, factor: float) -> None:
        """In the judge's own process there is no time limit."""

    def prepare(self, request: Prepare) -> Reply:
        self.printed = state.Printed(int(request.limits.printed_kb * KB), self.echo)
        if request.device != "cpu":  # starting a GPU takes seconds
            try:
                square = torch.eye(2, device=request.device, requires_grad=True)
                (square @ square).sum().backward()
            except Exception as error:
                self.no_accelerator = describe(error)
        return Reply()

    def load(self, request: Load) -> Reply:
        loader = self.loader = Loader(request, self.folder, self.interruptions)
        self.guard = Guard(request.banned, self.is_student_running)
        libraries = frozenset(sys.modules if self.defined else request.libraries)
        self.twins = self.guard.twins(libraries) + STAND_INS
        self.seeds_all = not libraries.isdisjoint({"random", "numpy"})
        state.seed_generators(0)
        silent = loader.announce
        loader.announce = lambda module, step: self.announce(Reply(reached=(module, step)))
        with self.installed():
            reply = self.run(self.load_namespace)
        loader.announce, reply.passed_over = silent, loader.passed_over
        return reply

    def load_namespace(self, _: Reply) -> None:
        self.namespace = self.defined or self.loader.load()

    def call(self, request: Call) -> Reply:
        if self.no_accelerator and request.device not in ("cpu", SIMULATED):
            return Reply(no_accelerator=self.no_accelerator)
        with NOTHING if self.is_installed else self.installed():
            reply = self.run(functools.partial(self.probe, request))
        reply.built_in = self.guard.called
        return reply

    def probe(self, request: Call, reply: Reply) -> None:
        probe = compiled((*request.names, *request.arguments), request.body)
        pretend = SecondDevice() if request.device == SIMULATED else None
        device = None if pretend or request.device == "cpu" else torch.device(request.device)
        sent = request.arguments
        arguments = [decode(data, trusted=True, device=device) for data in sent.values()]
        state.seed_generators(request.seed, request.device, self.seeds_all)
        with (
            pretend.active(arguments) if pretend else NOTHING,
            self.guard.enforcing(request.banned),
        ):
            result = probe(*map(self.find, request.names), *arguments)
        reply.value = encode(result)
        for name, after in zip(sent, map(encode, arguments), strict=True):
            if after != sent[name]:
                reply.changed_inputs[name] = after
        reply.changed_earlier_result = encode(self.earlier[0]) != self.earlier[1]
        if isinstance(result, torch.Tensor):
            self.earlier = result, reply.value
        elif tensors := tensors_in(result):
            self.earlier = tensors, encode(tensors)
        if pretend or device:
            holds = pretend.holds if pretend else lambda t: t.device.type == request.device
            reply.left_device = not all(map(holds, tensors_in(result)))

    def find(self, name: str) -> Any:
        if not callable(found := self.namespace.get(name)):
            lacking = self.loader.why_lacking(self.namespace.get("__name__", ""), name)
            raise lacking or MissingName(name)
        return found if isinstance(found, type) else functools.partial(graded, found)

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        """All that the student's code runs in, which is set up once for a batch of calls."""
        originals = [(module, name, getattr(module, name)) for module, name, _ in self.twins]
        self.settings = state.settings()
        with (
            NOTHING if self.defined else self.loader.installed(),
            self.printed.capturing(),
            warnings.catch_warnings(),
        ):
            for category in (UserWarning, RuntimeWarning):  # a report may show any of the calls
                warnings.simplefilter("always", category)
            warnings.showwarning = self.show_warning
            try:
                self.is_installed = True
                for module, name, twin in self.twins:
                    setattr(module, name, twin)
                yield
            finally:
                self.is_installed = False
                for module, name, original in originals:
                    setattr(module, name, original)

    def run(self, work: Callable[[Reply], None]) -> Reply:
        """Runs the student's code, and adds to the reply what it raised, printed and changed."""
        reply = Reply()
        self.loader.used.clear()
        self.warned.clear()
        self.printed.begin()
        try:
            work(reply)
        except self.interruptions:
            raise
        except BaseException as error:
            self.report(error, reply)
        finally:
            reply.changed_settings = state.restore(self.settings)
        reply.printed, reply.used = self.printed.text(), sorted(self.loader.used)
        return reply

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
        if (text := str(message).partition(TORCHS_OWN_LINE)[0]) in self.warned:
            return
        self.warned.add(text)
        if way := self.locate(reversed(list(traceback.walk_stack(sys._getframe())))):
            said = f"{category.__name__}: {' '.join(text.split())} ({way[-1]})"
            print(said, file=self.printed.stream)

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
