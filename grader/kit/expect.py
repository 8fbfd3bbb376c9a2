"""Assertions about a student's results. Each looks at type and shape before any value."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from grader.kit.show import kind_of
from grader.kit.student import NOTHING, Failure, Function, OverLimit, said

# Room for honest rounding, and far below the 0.1% by which a wrong formula may be off.
RELATIVE = {torch.float32: 2e-5, torch.float64: 2e-9}
CUT_GRAPH = (
    "The result is cut off from autograd, so no gradient flows back. .item(), .detach(), .data, "
    "NumPy, torch.no_grad() and torch.tensor(...) all cut the graph: stay with tensor operations."
)
THROUGH_FLOAT = (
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
        if failure.message.startswith(said(error)):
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


def expect_tensor(
    got: Any, shape: tuple[int, ...], what: str = "The result", *, expected: Any = NOTHING
) -> Tensor:
    if not isinstance(got, Tensor):
        raise Failure(f"{what} is {kind_of(got)}, not a tensor.", None, got, expected)
    if got.shape != shape:
        message = f"{what} has shape {tuple(got.shape)}, not {tuple(shape)}."
        raise Failure(message, None, got, expected)
    return got


def expect_tuple(got: Any, names: str, what: str = "The result") -> tuple[Any, ...]:
    """`w, b = expect_tuple(result, "w, b")`. A list will do."""
    holds = isinstance(got, tuple | list) and len(got) == len(names.split(","))
    expect(holds, f"{what} should be ({names}), but it is {kind_of(got)}{length_of(got)}.", got=got)
    return tuple(got)


def length_of(value: Any) -> str:
    return f" of {len(value)}" if isinstance(value, tuple | list) else ""


def expect_equal(got: Any, expected: Any, what: str = "The result") -> None:
    """For plain Python values. 6.0 and True are not the integers 6 and 1."""
    if type(got) is not type(expected):
        raise Failure(f"{what} is {kind_of(got)}, not {kind_of(expected)}.", None, got, expected)
    expect(identical(got, expected), f"{what} is wrong.", got=got, expected=expected)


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
    expected: Tensor | float,
    what: str = "The result",
    *,
    scale: Tensor | float = 1,
    slack: Tensor | float = 0,
    mistake: str | None = None,
) -> None:
    """Allows an error of RELATIVE[dtype] * (|expected| + scale) + slack in each entry.

    `scale` is the size of the terms that were added up, whose rounding survives their cancelling.
    A float expects a Python number, and is held to float32's tolerance.
    """
    if isinstance(expected, Tensor):
        expect_tensor(got, tuple(expected.shape), what, expected=expected)
        if got.is_floating_point() != expected.is_floating_point():
            raise Failure(f"{what} has the wrong kind of dtype, {got.dtype}.", None, got, expected)
        relative = RELATIVE.get(got.dtype, 0)
    elif type(got) is float or type(got) is int and got.bit_length() < 1000:
        relative = RELATIVE[torch.float32]
    else:
        raise Failure(f"{what} is {kind_of(got)}, not a Python number.", None, got, expected)
    have, want = array(got), array(expected)
    with np.errstate(all="ignore"):
        close = abs(have - want) <= relative * (abs(want) + array(scale)) + array(slack)
    if not close.all():
        at = np.unravel_index(close.argmin(), close.shape)
        one, other = distinguished(have[at], want[at] + 0)  # -0 + 0 is 0
        where = f" at {list(map(int, at))}" if have.size > 1 else ""
        raise Failure(f"{what} is {one}{where}, where {other} is right.", mistake, got, expected)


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
    """Compares autograd through the student's function and through `oracle`, in float64."""
    doubles = [
        a.detach().double().requires_grad_() if torch.is_tensor(a) and a.is_floating_point() else a
        for a in args
    ]
    output = oracle(*doubles)
    upstream = function.upstream(output.shape)
    leaves = [a for a in doubles if torch.is_tensor(a) and a.requires_grad]
    right = torch.autograd.grad((output * upstream).sum(), leaves, materialize_grads=True)
    gradients = function.gradient(*args, upstream=upstream)
    for (name, got), expected in zip(gradients.items(), right, strict=True):
        if got is None and not expected.any():
            continue
        expect(got is not None, f"No gradient reaches {name}.", mistake=CUT_GRAPH)
        size = scale + float(expected.abs().mean())
        what = f"The gradient of {name}"
        expect_close(got, expected, what, scale=size, slack=slack, mistake=mistake)
