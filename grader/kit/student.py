"""The student's code as a check sees it. Each call goes to a worker, and is recorded."""

import ast
import functools
import inspect
import math
import random
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from grader import sources
from grader.kit.part import Part
from grader.messages import Message
from grader.worker.values import decode, encode, map_tensors, tensors_in
from grader.worker.wire import Call, Reply

NOTHING: Any = object()
UPSTREAM = [sign * quarters / 4 for sign in (1, -1) for quarters in range(2, 9)]

Send = Callable[[Call], Reply]


@dataclass(eq=False)
class Failure(Exception):
    """The student's code is wrong."""

    message: str
    mistake: str | None = None
    got: Any = NOTHING
    expected: Any = NOTHING
    got_is: str | None = None  # code that works `got` out from `result`, for the example to print
    raised: str | None = None

    def __str__(self) -> str:
        return self.message


class Stopped(Failure):
    """The worker hung, crashed or ran out of memory, and has to be replaced."""


class OverLimit(Stopped):
    """The student's code used up its CPU time or its memory."""


@dataclass
class Exchange:
    call: Call
    arguments: dict[str, Any]
    reply: Reply
    value: Any = None
    wrong_dtype: tuple[torch.dtype, torch.dtype] | None = None  # given, and returned
    is_gradient: bool = False


class Student:
    """`student.softmax(X)` calls the student's softmax on a copy of X."""

    def __init__(self, send: Send, part: Part, *, device: str, seed: int) -> None:
        self._send, self._part, self._device, self._seed = send, part, device, seed
        self._exchanges: list[Exchange] = []

    def __getattr__(self, name: str) -> "Function":
        return Function(self, name, parameters_of(self._part.stub, name))

    def run(self, probe: Callable[..., Any], *args: Any) -> Any:
        """Runs `probe` beside the student's code, and returns the plain data that it returns.

        Its last parameters take `args`. Those before are the student's functions of those names.
        Its source is also the example in a report, so it uses no global but `torch`, and has
        one `return`, at its end.
        """
        parameters, body = source_of(probe)
        split = len(parameters) - len(args)
        return self._ask(body, parameters[:split], dict(zip(parameters[split:], args, strict=True)))

    def _ask(
        self, body: str, names: list[str], arguments: dict[str, Any], is_gradient: bool = False
    ) -> Any:
        encoded = {name: encode(value) for name, value in arguments.items()}
        seed = self._seed + len(self._exchanges)
        call = Call(body, names, encoded, self._part.banned, self._device, seed)
        exchange = Exchange(call, arguments, Reply(), is_gradient=is_gradient)
        self._exchanges.append(exchange)
        exchange.reply = reply = self._send(call)
        if reply.built_in:
            raise Failure(not_allowed(reply.built_in))
        if reply.no_accelerator:
            raise Failure(reply.no_accelerator)
        if reply.raised:
            raise Failure(said(reply.raised), raised=reply.raised)
        try:
            exchange.value = decode(reply.value)
        except Exception:
            raise Stopped(Message("Your code interfered with the grader's messages.")) from None
        keep_dtype(exchange)
        return exchange.value


class Reference(Student):
    """The solution, asked as a student is, but in float64."""

    def _ask(
        self, body: str, names: list[str], arguments: dict[str, Any], is_gradient: bool = False
    ) -> Any:
        try:
            return super()._ask(body, names, map_tensors(widened, arguments), is_gradient)
        except Failure as failure:
            raise RuntimeError(f"the reference raised {failure.raised}") from None


def widened(tensor: Tensor) -> Tensor:
    if not tensor.is_floating_point():
        return tensor
    return tensor.detach().double().requires_grad_(tensor.requires_grad)


def not_allowed(built_in: str) -> Message:
    return Message("Your code uses {name}, which this exercise does not allow.", name=built_in)


def said(raised: str) -> Message:
    kind, _, text = raised.partition(": ")
    if kind == "MissingName":
        return Message("Your file has no function or class called {name}.", name=text)
    if kind == "TooLarge":
        return Message("Your code ran, but {problem}.", problem=text)
    return Message("Your code raised {error}", error=raised)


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

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        arguments = dict(zip(self.parameters, args, strict=False))
        call = ", ".join([*arguments, *(f"{name}={name}" for name in kwargs)])
        return self.student._ask(f"return {self.name}({call})", [self.name], arguments | kwargs)

    def upstream(self, shape: torch.Size) -> Tensor:
        """Random weights for the outputs: a plain sum would hide most wrong gradients."""
        # Python's generator, unlike NumPy's, gives a handout the same in every version.
        weights = random.Random(self.student._seed).choices(UPSTREAM, k=math.prod(shape))
        return torch.tensor(weights, dtype=torch.float64).reshape(shape)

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
        weights = {"upstream": upstream.to(next(iter(leaves.values())).dtype)}
        result = self.student._ask(body, [self.name], arguments | leaves | weights, True)
        return dict(zip(leaves, result if len(leaves) > 1 else [result], strict=True))


@functools.cache
def parameters_of(stub: bytes, function: str) -> list[str]:
    if not (definition := sources.functions(sources.parse(stub)).get(function)):
        raise AttributeError(f"the solution has no function called {function}")
    return [parameter.arg for parameter in definition.args.args]


@functools.cache
def source_of(probe: Callable[..., Any]) -> tuple[list[str], str]:
    [definition] = ast.parse(textwrap.dedent(inspect.getsource(probe))).body
    assert isinstance(definition, ast.FunctionDef)
    statements = definition.body[bool(ast.get_docstring(definition)) :]
    return [p.arg for p in definition.args.args], "\n".join(map(ast.unparse, statements))
