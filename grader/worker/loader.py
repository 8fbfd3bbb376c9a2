"""Imports a student's files from memory, so that they can reach each other and nothing else."""

import contextlib
import functools
import importlib
import importlib.abc
import importlib.util
import linecache
import sys
from collections.abc import Callable, Iterator, Mapping
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from grader.sources import parse

PACKAGE = "exercises"
FORBIDDEN = ("solutions", "checks", "grader.bundled")


class Loader(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """`import sgd` and `import exercises.sgd` give the same module."""

    def __init__(
        self, name: str, files: Mapping[str, bytes], folder: Path, exercises: list[str]
    ) -> None:
        self.name, self.files, self.folder = name, files, folder
        self.exercises = exercises
        self.names = {PACKAGE, *files, *(f"{PACKAGE}.{file}" for file in files)}
        # A student's torch.py is not torch.
        self.names -= {name for name in files if name in sys.modules and name not in self.exercises}
        self.modules: dict[str, ModuleType] = {}
        self.used: set[str] = set()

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

    def load(self) -> ModuleType:
        return importlib.import_module(f"{PACKAGE}.{self.name}")

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if fullname in FORBIDDEN:
            raise ImportError(f"an exercise may not import {fullname}")
        if fullname in self.names:
            return ModuleSpec(fullname, self, is_package=fullname == PACKAGE)
        if (name := fullname.removeprefix(f"{PACKAGE}.")) in self.exercises:
            raise ImportError(f"this file imports {name}.py, which is not beside it")
        return None

    def exec_module(self, module: ModuleType) -> None:
        package, _, name = module.__name__.rpartition(".")
        if package:
            self.run(name, module)
        elif name != PACKAGE:
            sys.modules[name] = importlib.import_module(f"{PACKAGE}.{name}")

    def run(self, name: str, module: ModuleType) -> None:
        module.__file__ = filename = str(self.folder / f"{name}.py")
        tree = parse(self.files[name], filename)
        source = importlib.util.decode_source(self.files[name])
        linecache.cache[filename] = len(source), None, [f"{s}\n" for s in source.split("\n")], ""
        exec(compile(tree, filename, "exec", dont_inherit=True), vars(module))
        if name != self.name:
            for key, value in list(vars(module).items()):
                if isinstance(value, FunctionType) and value.__module__ == module.__name__:
                    setattr(module, key, self.noting_use(f"{name}.{key}", value))

    def noting_use(self, label: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def noted(*args: Any, **kwargs: Any) -> Any:
            self.used.add(label)
            return function(*args, **kwargs)

        return noted
