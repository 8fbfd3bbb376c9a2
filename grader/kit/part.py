"""Declares what is graded: a function, its checks, and the mistakes that it invites."""

import functools
import inspect
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from grader.course import Course, import_from
from grader.results import Kind

F = TypeVar("F", bound=Callable[..., Any])
USUAL_CASES = 12


@dataclass(eq=False)
class Check:
    name: str
    kind: Kind
    description: str
    body: Callable[..., None] | None = None  # the contract's checks have none of their own
    inputs: dict[str, Any] = field(default_factory=dict)
    basic: bool = False
    always: Sequence[dict[str, Any]] = ()
    cases: int = USUAL_CASES
    replay: bool = True


@dataclass(eq=False)
class Mistake:
    message: str
    formula: Callable[..., Any]


@dataclass(eq=False)
class Part:
    """One function or class of an exercise. The parts of an exercise share its points equally."""

    name: str
    banned: list[str] = field(default_factory=list)  # "softmax", "torch.optim.*" or "autograd"
    changes_inputs: bool = False
    is_alone: bool = True
    stub: bytes = b""
    preload: list[str] = field(default_factory=list)  # slow imports that right answers cause
    checks: list[Check] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)

    def check(
        self,
        kind: Kind,
        /,
        *,
        basic: bool = False,
        always: Sequence[dict[str, Any]] = (),
        cases: int = USUAL_CASES,
        replay: bool | None = None,
        **inputs: Any,
    ) -> Callable[[F], F]:
        """Declares a check, whose docstring is the property that the student reads.

        basic: an answer that fails it is wrong on ordinary values. The other checks wait for these.
        always: inputs to try besides the drawn ones.
        cases: how many to draw.
        replay: whether a few are tried again in float64, non-contiguous and on another device.
        """

        def declare(body: F) -> F:
            replayed = (basic or kind != "convergence") if replay is None else replay
            name, description = body.__name__, sentence(body)
            self.checks.append(
                Check(name, kind, description, body, inputs, basic, always, cases, replayed)
            )
            self.checks.sort(key=lambda check: not check.basic)
            return body

        return declare

    def mistake(self, **variants: Sequence[Any]) -> Callable[[F], F]:
        """Declares a wrong answer, whose docstring is said to a student whose code behaves like it.

        `variants` gives the values to try for its keyword-only parameters.
        """

        def declare(formula: F) -> F:
            for values in itertools.product(*variants.values()):
                chosen = dict(zip(variants, values, strict=True))
                variant = functools.partial(formula, **chosen) if chosen else formula
                self.mistakes.append(Mistake(sentence(formula), variant))
            return formula

        return declare


def sentence(function: Callable[..., Any]) -> str:
    return " ".join(inspect.cleandoc(function.__doc__ or "").split())


@functools.cache
def parts_of(course: Course, exercise: str) -> list[Part]:
    module = import_from(course.checks_file(exercise).parents[1], f"checks.{exercise}")
    parts = [value for value in vars(module).values() if isinstance(value, Part)]
    for part in parts:
        part.is_alone, part.stub = len(parts) == 1, course.stub(exercise)
    return parts
