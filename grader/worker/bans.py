"""Enforces "not allowed" on what runs, whatever it is called in the source.

A ban is the name of a torch built-in ("softmax"), a package ("torch.optim.*"), or "autograd".
"""

import functools
import importlib
import importlib.util
import re
import sys
from collections.abc import Callable
from types import CodeType, FrameType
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
WATCHED_CALLS = 2000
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


@functools.cache
def rules_for(banned: tuple[str, ...]) -> tuple[dict[str, str], dict[str, str]]:
    """The bans by package, and those by spelling."""
    packages = {
        package.removesuffix("*"): ban.removesuffix(".*")
        for ban in banned
        for package in (AUTOGRAD if ban == "autograd" else [ban])
        if package.endswith("*")
    }
    built_ins = [ban for ban in banned if ban not in packages.values() and "*" not in ban]
    return packages, {spelling(ban): ban for ban in built_ins}


class Guard(TorchFunctionMode):
    def __init__(self, banned: list[str], is_student_running: Callable[[], bool]) -> None:
        self.is_student_running = is_student_running
        self.anywhere = {spelling(ban) for ban in banned}
        self.built_ins: dict[str, str] = {}
        self.packages: dict[str, str] = {}
        self.called: str | None = None
        self.harmless: set[CodeType] = set()  # under these packages' bans

    def report(self, ban: str | None) -> None:
        if ban and self.is_student_running():
            self.called = ban
            raise Banned(ban)

    def enforcing(self, banned: list[str]) -> "Enforcement":
        self.called, self.events = None, 0
        return Enforcement(self, *rules_for(tuple(banned)))

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if ban := self.built_ins.get(spelling(getattr(func, "__name__", ""))):
            self.report(ban)
        return func(*args, **kwargs) if kwargs else func(*args)

    def on_python_call(self, frame: FrameType, event: str, _: object) -> None:
        if event != "call":
            return
        self.events += 1
        if self.events > WATCHED_CALLS:
            sys.setprofile(None)
        elif (code := frame.f_code) not in self.harmless:
            name = f"{frame.f_globals.get('__name__')}.{code.co_name}."
            if bans := [ban for package, ban in self.packages.items() if name.startswith(package)]:
                self.report(bans[0])
            else:
                self.harmless.add(code)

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


class Enforcement:
    """The guard's hooks, for the time of one call."""

    def __init__(self, guard: Guard, packages: dict[str, str], built_ins: dict[str, str]) -> None:
        self.guard, self.built_ins, self.profiler = guard, built_ins, sys.getprofile()
        if packages is not guard.packages:
            guard.packages, guard.harmless = packages, set()

    def __enter__(self) -> None:
        self.guard.built_ins = self.built_ins
        if self.built_ins:
            self.guard.__enter__()
        if self.guard.packages:
            sys.setprofile(self.guard.on_python_call)

    def __exit__(self, *error: object) -> None:
        if self.guard.packages:
            sys.setprofile(self.profiler)
        if self.built_ins:
            self.guard.__exit__(*error)
        self.guard.built_ins = {}
