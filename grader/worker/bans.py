"""Enforces "not allowed" on what runs, whatever it is called in the source.

A ban is the name of a torch built-in ("softmax"), a package ("torch.optim.*"), or "autograd".
"""

import contextlib
import functools
import importlib
import importlib.util
import re
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from torch.overrides import TorchFunctionMode

AUTOGRAD = [
    "torch.autograd.backward.*",
    "torch.autograd.grad.*",
    "torch.autograd.functional.*",
    "torch.autograd.forward_ad.make_dual.*",
    "torch._functorch.eager_transforms.*",
]
# Watching every Python call is slow, and a run this long has shown which packages it uses.
WATCHED_EVENTS = 4000
TWINS = {"numpy": ["numpy", "numpy.linalg"], "scipy": ["scipy.special", "scipy.linalg"]}
# torch.ops.aten has many names for one operation: its kernels, and the steps of its work.
SYNONYMS = {
    "crossentropyloss": "crossentropy",
    "logexpit": "logsigmoid",
    "nllloss(forward|nd)": "nllloss",
    "prelukernel": "prelu",
    "rreluwithnoise": "rrelu",
    "safesoftmax|maskedsoftmax": "softmax",
    "scaleddotproduct.*|(flash|efficient|cudnn)attention.*": "scaleddotproductattention",
    "(native|triton)?multiheadattention(forward)?": "multiheadattentionforward",
    "(native|cudnn)?batchnorm(legit.*|implindex|noupdate|withupdate.*)?": "batchnorm",
    "nativelayernorm": "layernorm",
    "(native|fused)dropout": "dropout",
    "(mkldnn|cudnn)?convolution(mode)?|(thnn|slow)conv2d(forward)?": "conv2d",
    "maxpool2dwithindices": "maxpool2d",
}


class Banned(BaseException):
    """Ends the call. A student who catches it is reported all the same."""


@functools.cache
def spelling(name: str) -> str:
    """One spelling for softmax, special_softmax, _softmax.default and so on."""
    name = name.split(".")[0].removeprefix("special_").removeprefix("linalg_")
    name = name.removeprefix("_foreach").replace("_", "")
    return next((usual for names, usual in SYNONYMS.items() if re.fullmatch(names, name)), name)


class Guard(TorchFunctionMode):
    def __init__(self, banned: list[str], is_student_running: Callable[[], bool]) -> None:
        self.is_student_running = is_student_running
        self.anywhere = {spelling(ban) for ban in banned}
        self.built_ins: dict[str, str] = {}
        self.packages: dict[str, str] = {}
        self.called: str | None = None

    def report(self, ban: str | None) -> None:
        if ban and self.is_student_running():
            self.called = ban
            raise Banned(ban)

    @contextlib.contextmanager
    def enforcing(self, banned: list[str]) -> Iterator[None]:
        self.called, self.events = None, 0
        self.packages = {
            package.removesuffix("*"): ban.removesuffix(".*")
            for ban in banned
            for package in (AUTOGRAD if ban == "autograd" else [ban])
            if package.endswith("*")
        }
        self.prefixes = tuple(self.packages)
        self.built_ins = {
            spelling(ban): ban
            for ban in banned
            if ban not in self.packages.values() and "*" not in ban
        }
        profiler = sys.getprofile()
        if self.packages:
            sys.setprofile(self.on_python_call)
        try:
            with self if self.built_ins else contextlib.nullcontext():
                yield
        finally:
            if self.packages:
                sys.setprofile(profiler)
            self.built_ins = {}

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.report(self.built_ins.get(spelling(getattr(func, "__name__", ""))))
        return func(*args, **(kwargs or {}))

    def on_python_call(self, frame: FrameType, event: str, _: object) -> None:
        self.events += 1
        if self.events > WATCHED_EVENTS:
            sys.setprofile(None)
        elif event == "call":
            name = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}."
            if name.startswith(self.prefixes):
                self.report(next(b for p, b in self.packages.items() if name.startswith(p)))

    def twins(self, libraries: frozenset[str]) -> list[tuple[object, str, Callable[..., Any]]]:
        """Reporting stand-ins for NumPy's and SciPy's built-ins, which torch's hook cannot see."""
        modules = [
            importlib.import_module(module)
            for library in libraries & TWINS.keys()
            if self.anywhere and importlib.util.find_spec(library)
            for module in TWINS[library]
        ]
        return [
            (module, name, self.reporting(spelling(name), function))
            for module in modules
            for name, function in vars(module).items()
            if spelling(name) in self.anywhere and callable(function)
        ]

    def reporting(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def twin(*args: Any, **kwargs: Any) -> Any:
            self.report(self.built_ins.get(name))
            return function(*args, **kwargs)

        return twin
