"""The student's code as a check sees it. Each call goes to a worker, and is recorded."""

import ast
import functools
import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from grader import sources
from grader.kit.part import Part
from grader.worker.values import decode, encode, map_tensors, tensors_in
from grader.worker.wire import Call, Link, Reply

NOTHING: Any = object()


@dataclass(eq=False)
class Failure(Exception):
    """The student's code is wrong."""

    message: str
    mistake: str | None = None
    got: Any = NOTHING
    expected: Any = NOTHING

    def __str__(self) -> str:
        return self.message


class Stopped(Failure):
    """The worker hung, crashed or ran out of memory, which ends the exercise."""


class OverLimit(Stopped):
    """The student's code used up its CPU time or its memory."""


@dataclass
class Exchange:
    body: str
    arguments: dict[str, Any]
    reply: Reply
    value: Any = None
    wrong_dtype: tuple[torch.dtype, torch.dtype] | None = None  # given, and returned


class Student:
    """`student.softmax(X)` calls the student's softmax on a copy of X."""

    def __init__(self, send: Link, exercise: str, part: Part, *, device: str, seed: int) -> None:
        self._send, self._exercise, self._part = send, exercise, part
        self._device, self._seed = device, seed
        self.exchanges: list[Exchange] = []

    def __getattr__(self, name: str) -> "Function":
        return Function(self, name, parameters_of(self._part.stub, name), self._seed)

    def run(self, probe: Callable[..., Any], *args: Any) -> Any:
        """Runs `probe` beside the student's code, and returns the plain data that it returns.

        Its last parameters take `args`. Those before are the student's functions of those names.
        Its source is also the example in a report, so it uses no global but `torch`, and has
        one `return`, at its end.
        """
        parameters, body = source_of(probe)
        split = len(parameters) - len(args)
        return self.send(body, parameters[:split], dict(zip(parameters[split:], args, strict=True)))

    def send(self, body: str, names: list[str], arguments: dict[str, Any]) -> Any:
        exchange = Exchange(body, arguments, Reply())
        self.exchanges.append(exchange)
        encoded = {name: encode(value) for name, value in arguments.items()}
        seed = self._seed + len(self.exchanges)
        reply = self._send(Call(body, names, encoded, self._part.banned, self._device, seed))
        exchange.reply = reply
        if reply.built_in:
            raise Failure(f"Your code uses {reply.built_in}, which this exercise does not allow.")
        if reply.raised:
            raise Failure(said(reply.raised))
        try:
            exchange.value = decode(reply.value)
        except Exception:
            raise Stopped("Your code interfered with the grader's messages.") from None
        keep_dtype(exchange)
        return exchange.value


def said(raised: str) -> str:
    kind, _, message = raised.partition(": ")
    if kind == "MissingName":
        return f"Your file has no function or class called {message}."
    if kind == "TooLarge":
        return f"Your code ran, but {message}."
    return f"Your code raised {raised}"


def keep_dtype(exchange: Exchange) -> None:
    """A wrong dtype is charged to the dtype check alone: other checks see the right one."""
    given = {t.dtype for t in tensors_in(exchange.arguments) if t.is_floating_point()}
    returned = {t.dtype for t in tensors_in(exchange.value) if t.is_floating_point()}
    if len(given) == 1 and returned - given:
        [dtype] = given
        exchange.wrong_dtype = dtype, min(returned - given, key=str)
        exchange.value = map_tensors(
            lambda t: t.to(dtype) if t.is_floating_point() else t, exchange.value
        )


@dataclass
class Function:
    student: Student
    name: str
    parameters: list[str]
    seed: int

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        arguments = dict(zip(self.parameters, args, strict=False))
        call = ", ".join([*arguments, *(f"{name}={name}" for name in kwargs)])
        return self.student.send(f"return {self.name}({call})", [self.name], arguments | kwargs)

    def upstream(self, shape: torch.Size) -> Tensor:
        """Random weights for the outputs: a plain sum would hide most wrong gradients."""
        rng = np.random.default_rng(self.seed)
        return torch.tensor(rng.integers(2, 9, shape) * rng.choice([-0.25, 0.25], shape))

    def gradient(self, *args: Any, upstream: Tensor) -> dict[str, Any]:
        """The gradient of (output * upstream).sum(), by the name of each floating-point tensor."""
        arguments = dict(zip(self.parameters, args, strict=False))
        leaves = {
            name: value.detach().requires_grad_()
            for name, value in arguments.items()
            if isinstance(value, Tensor) and value.is_floating_point()
        }
        body = (
            f"output = {self.name}({', '.join(arguments)})\n"
            "(output * upstream).sum().backward()\n"
            f"return {', '.join(f'{name}.grad' for name in leaves)}"
        )
        weights = upstream.to(next(iter(leaves.values())).dtype)
        result = self.student.send(body, [self.name], arguments | leaves | {"upstream": weights})
        return dict(zip(leaves, result if len(leaves) > 1 else [result], strict=True))


@functools.cache
def parameters_of(stub: bytes, function: str) -> list[str]:
    definition = sources.functions(sources.parse(stub))[function]
    return [parameter.arg for parameter in definition.args.args]


@functools.cache
def source_of(probe: Callable[..., Any]) -> tuple[list[str], str]:
    [definition] = ast.parse(textwrap.dedent(inspect.getsource(probe))).body
    assert isinstance(definition, ast.FunctionDef)
    statements = definition.body[bool(ast.get_docstring(definition)) :]
    return [p.arg for p in definition.args.args], "\n".join(map(ast.unparse, statements))
