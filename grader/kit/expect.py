"""Assertions about a student's results. Each looks at type and shape before any value."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from grader.kit.show import kind_of
from grader.kit.student import NOTHING, Failure, Function, OverLimit, widened
from grader.messages import Message, as_message

# Room for honest rounding, and far below the 0.1% by which a wrong formula may be off.
RELATIVE = {torch.float32: 2e-5, torch.float64: 2e-9}
RESULT = Message("The result")
CUT_GRAPH = Message(
    "The result is cut off from autograd, so no gradient flows back. .item(), .detach(), .data, "
    "NumPy, torch.no_grad() and torch.tensor(...) all cut the graph: stay with tensor operations."
)
THROUGH_FLOAT = Message(
    "Your count goes through a float, as after `/`, math.pow or a negative exponent. A float "
    "keeps only 16 digits. Stay with integers: `//` divides them exactly."
)


def expect(
    holds: object,
    message: str,
    *,
    got: Any = NOTHING,
    expected: Any = NOTHING,
    mistake: str | None = None,
) -> None:
    """Give a `mistake` only where failing here is evidence of it."""
    if not holds:
        raise Failure(message, mistake, got, expected)


@contextmanager
def naming(error: str, mistake: str) -> Iterator[None]:
    """Names the mistake if the student's code raises this kind of error inside the block."""
    try:
        yield
    except Failure as failure:
        if failure.raised and failure.raised.startswith(error):
            failure.mistake = mistake
        raise


@contextmanager
def if_too_slow(mistake: str) -> Iterator[None]:
    """Names the mistake if the student's code runs out of time or memory inside the block."""
    try:
        yield
    except OverLimit as failure:
        failure.mistake = mistake
        raise


@contextmanager
def showing(code: str) -> Iterator[None]:
    """In the block, `got` is not part of the student's `result`, but what this code makes of it."""
    try:
        yield
    except Failure as failure:
        failure.got_is = failure.got_is or code
        raise


def wrong_kind(what: str, got: Any, wanted: Message, expected: Any) -> Failure:
    said = Message(
        "{what} is {kind}, not {wanted}.", what=as_message(what), kind=kind_of(got), wanted=wanted
    )
    return Failure(said, None, got, expected)


def expect_tensor(
    got: Any, shape: tuple[int, ...], what: str = RESULT, *, expected: Any = NOTHING
) -> Tensor:
    if not isinstance(got, Tensor):
        raise wrong_kind(what, got, Message("a tensor"), expected)
    if got.shape != shape:
        said = Message(
            "{what} has shape {got}, not {right}.",
            what=as_message(what),
            got=tuple(got.shape),
            right=tuple(shape),
        )
        raise Failure(said, None, got, expected)
    return got


def expect_tuple(got: Any, names: str, what: str = RESULT) -> tuple[Any, ...]:
    """`w, b = expect_tuple(result, "w, b")`. A list will do."""
    kind = kind_of(got)
    if isinstance(got, tuple | list):
        if len(got) == len(names.split(",")):
            return tuple(got)
        kind = Message("{kind} of {length}", kind=kind, length=len(got))
    template = "{what} should be ({names}), but it is {kind}."
    raise Failure(Message(template, what=as_message(what), names=names, kind=kind), None, got)


def expect_equal(got: Any, expected: Any, what: str = RESULT) -> None:
    """For plain Python values. 6.0 and True are not the integers 6 and 1."""
    if type(got) is not type(expected):
        raise wrong_kind(what, got, kind_of(expected), expected)
    if not identical(got, expected):
        raise Failure(Message("{what} is wrong.", what=as_message(what)), None, got, expected)


def identical(got: Any, expected: Any) -> bool:
    if type(got) is not type(expected):
        return False
    if isinstance(expected, dict):
        same_keys = got.keys() == expected.keys() and {*map(type, got)} == {*map(type, expected)}
        return same_keys and all(identical(got[key], expected[key]) for key in expected)
    if isinstance(expected, list | tuple):
        return len(got) == len(expected) and all(map(identical, got, expected))
    return got == expected


def is_rounded(got: object, expected: int) -> bool:
    """A long integer that is right only in its first dozen digits or so."""
    return type(got) is int and expected > 2**53 and abs(got - expected) < expected // 10**12


def expect_close(
    got: Any,
    expected: Tensor | float | tuple[Any, ...] | list[Any],
    what: str = RESULT,
    *,
    scale: Tensor | float = 1,
    slack: Tensor | float = 0,
    mistake: str | None = None,
) -> None:
    """Allows an error of RELATIVE[dtype] * (|expected| + scale) + slack in each entry.

    `scale` is the size of the terms that were added up, whose rounding survives their cancelling.
    A float expects a Python number, and is held to float32's tolerance.
    """
    if isinstance(expected, tuple | list):
        items = expect_tuple(got, ", ".join("_" * len(expected)), what)
        for k, (item, right) in enumerate(zip(items, expected, strict=True)):
            each = Message("{what}[{k}]", what=as_message(what), k=k)
            expect_close(item, right, each, scale=scale, slack=slack, mistake=mistake)
        return
    if isinstance(expected, Tensor):
        expect_tensor(got, tuple(expected.shape), what, expected=expected)
        if got.is_floating_point() != expected.is_floating_point():
            template = "{what} has the wrong kind of dtype, {dtype}."
            said = Message(template, what=as_message(what), dtype=got.dtype)
            raise Failure(said, None, got, expected)
        relative = RELATIVE.get(got.dtype, 0)
    elif type(got) is float or type(got) is int and got.bit_length() < 1000:
        relative = RELATIVE[torch.float32]
    else:
        raise wrong_kind(what, got, Message("a Python number"), expected)
    have, want = array(got), array(expected)
    with np.errstate(all="ignore"):
        close = abs(have - want) <= relative * (abs(want) + array(scale)) + array(slack)
    if not close.all():
        at = np.unravel_index(close.argmin(), close.shape)
        one, other = distinguished(have[at], want[at] + 0)  # -0 + 0 is 0
        template = (
            "{what} is {got} at {index}, where {right} is right."
            if have.size > 1
            else "{what} is {got}, where {right} is right."
        )
        said = Message(template, what=as_message(what), got=one, index=[*map(int, at)], right=other)
        raise Failure(said, mistake, got, expected)


def array(value: Tensor | float) -> Any:
    return np.asarray(value.detach().numpy() if isinstance(value, Tensor) else value, np.float64)


def distinguished(one: float, other: float) -> tuple[str, str]:
    """Both, with enough digits to tell them apart."""
    digits = next((n for n in range(4, 17) if f"{one:.{n}g}" != f"{other:.{n}g}"), 17)
    return f"{one:.{digits + 2}g}", f"{other:.{digits + 2}g}"


def expect_gradient(
    function: Function,
    oracle: Callable[..., Tensor],
    *args: Any,
    scale: float = 1,
    slack: Tensor | float = 0,
    mistake: str | None = None,
) -> None:
    """Compares autograd through the student's function and through `oracle`, in float64.

    The oracle is a function of torch's, or of the reference.
    """
    right: Iterable[Any]
    if isinstance(oracle, Function):
        upstream = function.upstream(oracle(*args).shape)
        right = oracle.gradient(*args, upstream=upstream).values()
    else:
        doubles = [widened(a).requires_grad_() if is_differentiable(a) else a for a in args]
        output = oracle(*doubles)
        upstream = function.upstream(output.shape)
        wanted = [*filter(is_differentiable, doubles)]
        right = torch.autograd.grad((output * upstream).sum(), wanted, allow_unused=True)
    gradients = function.gradient(*args, upstream=upstream)
    leaves = filter(is_differentiable, args)
    for (name, got), expected, leaf in zip(gradients.items(), right, leaves, strict=True):
        expected = torch.zeros_like(leaf) if expected is None else expected
        if got is None and expected.any():
            raise Failure(Message("No gradient reaches {name}.", name=name), CUT_GRAPH)
        if got is not None:
            what = Message("The gradient of {name}", name=name)
            size = scale + float(expected.abs().mean())
            expect_close(got, expected, what, scale=size, slack=slack, mistake=mistake)


def is_differentiable(value: Any) -> bool:
    return isinstance(value, Tensor) and value.is_floating_point()
