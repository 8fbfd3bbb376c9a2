"""Imports a student's files from memory, so that they can reach each other and nothing else."""

import __future__

import contextlib
import functools
import importlib
import importlib.abc
import linecache
import sys
import traceback
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FrameType, FunctionType, ModuleType
from typing import Any

from grader.worker.values import sendable
from grader.worker.wire import Load, Module, Step

PACKAGE = "exercises"
FORBIDDEN = ("solutions", "checks", "grader.bundled")
LONGEST_ERROR = 1000


class Lacking(ImportError):
    """A top-level statement failed. It is the failure of any code that lacks what it makes."""

    def __init__(self, raised: str, location: str, error: BaseException | None = None) -> None:
        super().__init__(raised)
        self.raised, self.location, self.error = raised, location, error


class Loader(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """`import sgd` and `import exercises.sgd` give the same module."""

    def __init__(
        self, request: Load, folder: Path, interruptions: tuple[type[BaseException], ...]
    ) -> None:
        self.request, self.folder, self.interruptions = request, folder, interruptions
        self.files = {str(folder / each.filename): each for each in request.modules.values()}
        parts = [name.split(".") for name in request.modules]
        own = {".".join(each[:end]) for each in parts for end in range(1, len(each) + 1)}
        # A student's torch.py is not torch.
        libraries = (sys.modules.keys() & own) - set(request.exercises)
        self.names = {name for name in own if name.partition(".")[0] not in libraries}
        self.names |= {PACKAGE, *(f"{PACKAGE}.{name}" for name in own)}
        self.modules: dict[str, ModuleType] = {}
        self.used: set[str] = set()
        self.lacking: dict[tuple[str, str], Lacking] = {}  # by module, and name or "*"
        self.passed_over: list[tuple[str, str]] = []
        self.announce: Callable[[str, int], object] = lambda module, step: None
        self.running: list[tuple[str, int]] = []  # the step, below those that imported its module

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        """Only while the student's code runs: under pytest, several files share one process."""
        displaced = self.take_modules()
        sys.modules.update(self.modules)
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            self.modules = self.take_modules()
            sys.modules.update(displaced)

    def take_modules(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in self.names if name in sys.modules}

    def load(self) -> dict[str, Any]:
        namespace = vars(importlib.import_module(f"{PACKAGE}.{self.request.name}"))
        if not any(name in namespace for name in self.request.graded):
            for name in self.request.graded:
                if lacking := self.lacking.get((namespace["__name__"], name)):
                    raise lacking
        return namespace

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if fullname in FORBIDDEN:
            raise ImportError(f"an exercise may not import {fullname}")
        if fullname in self.names:
            is_package = any(name.startswith(f"{fullname}.") for name in self.names)
            return ModuleSpec(fullname, self, is_package=is_package)
        if (name := fullname.removeprefix(f"{PACKAGE}.")) in self.request.exercises:
            raise ImportError(f"this file imports {name}.py, which is missing")
        return None

    def exec_module(self, module: ModuleType) -> None:
        package, _, name = module.__name__.partition(".")
        if package != PACKAGE:
            sys.modules[module.__name__] = importlib.import_module(f"{PACKAGE}.{module.__name__}")
        elif name in self.request.modules:
            if name in self.names:  # now, for a circular import to find
                sys.modules[name] = module
            self.run(name, self.request.modules[name], module)

    def run(self, name: str, file: Module, module: ModuleType) -> None:
        module.__file__ = filename = str(self.folder / file.filename)
        linecache.cache[filename] = 0, None, [f"{line}\n" for line in file.lines], ""
        for index, step in enumerate(file.steps):
            self.running.append((name, index))
            self.announce(name, index)
            if lacking := self.attempt(step, file, module):
                if not self.request.graded:
                    raise lacking
                self.passed_over.append((lacking.location, lacking.raised))
                self.lacking |= {(module.__name__, each): lacking for each in step.makes}
                vars(module).setdefault("__getattr__", functools.partial(self.refuse, module))
            self.running.pop()
        if self.running:
            self.announce(*self.running[-1])
        if name != self.request.name:
            for key, value in list(vars(module).items()):
                if isinstance(value, FunctionType) and value.__module__ == module.__name__:
                    setattr(module, key, self.noting_use(f"{name}.{key}", value))

    def attempt(self, step: Step, file: Module, module: ModuleType) -> Lacking | None:
        if step.failure:
            return Lacking(step.failure, file.place(step.line))
        text = "if 1:" * step.code[0].isspace() + "\n" * (step.line - 1) + step.code
        is_lazy = vars(module).get("annotations") is __future__.annotations
        flags = __future__.annotations.compiler_flag * is_lazy
        try:
            exec(compile(text, str(module.__file__), "exec", flags, True), vars(module))
        except self.interruptions:
            raise
        except BaseException as error:
            location = self.locate(error) or file.place(step.line)
            return self.cause_of(error) or Lacking(describe(error), location, error)
        return None

    def refuse(self, module: ModuleType, name: str) -> None:
        """A module's answer when it is asked for a name that it does not have."""
        if not name.startswith("__") and (lacking := self.why_lacking(module.__name__, name)):
            raise lacking
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    def why_lacking(self, module: str, name: str) -> Lacking | None:
        return self.lacking.get((module, name)) or self.lacking.get((module, "*"))

    def cause_of(self, error: BaseException) -> Lacking | None:
        """The failed statement that would have made, or filled, what this error misses."""
        if isinstance(error, Lacking):
            return error
        for frame, _ in self.own_frames(error)[-1:]:
            module = frame.f_globals.get("__name__", "")
            if isinstance(error, NameError):
                return self.why_lacking(module, error.name or "")
            if isinstance(error, LookupError | AttributeError | TypeError):
                names = frame.f_code.co_names
                data = [n for n in names if not isinstance(frame.f_globals.get(n), ModuleType)]
                return next(filter(None, (self.lacking.get((module, n)) for n in data)), None)
        return None

    def own_frames(self, error: BaseException) -> list[tuple[FrameType, int]]:
        frames = traceback.walk_tb(error.__traceback__)
        return [(frame, line) for frame, line in frames if frame.f_code.co_filename in self.files]

    def locate(self, error: BaseException) -> str | None:
        if isinstance(error, SyntaxError) and error.filename in self.files:
            return self.files[error.filename].place(error.lineno or 1)
        return next((self.place(*each) for each in self.own_frames(error)[-1:]), None)

    def place(self, frame: FrameType, line: int | None) -> str:
        """By module where it can be, since one notebook may be the file of several."""
        name = str(frame.f_globals.get("__name__")).removeprefix(f"{PACKAGE}.")
        file = self.request.modules.get(name) or self.files[frame.f_code.co_filename]
        return file.place(line or 1)

    def noting_use(self, label: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def noted(*args: Any, **kwargs: Any) -> Any:
            self.used.add(label)
            return function(*args, **kwargs)

        return noted


def describe(error: BaseException) -> str:
    try:
        message = str(error)
    except Exception:
        message = ""
    return sendable(f"{type(error).__name__}: {message[:LONGEST_ERROR]}".removesuffix(": "))
