"""Declares what is graded: a function, its checks, and the mistakes that it invites."""

import functools
import inspect
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, get_args

from grader.messages import Message, as_message
from grader.results import Kind

F = TypeVar("F", bound=Callable[..., Any])
Edit = Mapping[str, str | Sequence[str]]
REPLAYS = ("dtype", "non_contiguous", "device")


@dataclass(eq=False)
class Check:
    name: str
    kind: Kind
    description: Message
    body: Callable[..., None] | None = None  # a house rule has none of its own
    inputs: dict[str, Any] = field(default_factory=dict)
    basic: bool = False
    always: Sequence[dict[str, Any]] = ()
    cases: int | None = None
    points: float | None = None
    replay: Sequence[str] = ()

    @functools.cached_property
    def asks_reference(self) -> bool:
        return bool(self.body and "reference" in inspect.signature(self.body).parameters)


@dataclass(eq=False)
class Mistake:
    """One wrong answer: a formula, or the solution with each key of `edit` replaced."""

    message: Message
    formula: Callable[..., Any] | None = None
    edit: dict[str, str] = field(default_factory=dict)

    @property
    def variant(self) -> str:
        """Tells it from others with the same message."""
        keywords = getattr(self.formula, "keywords", None)
        return str(keywords or self.edit or getattr(self.formula, "__name__", ""))


@dataclass(eq=False)
class Part:
    """One function or class of an exercise. The parts of an exercise share its points equally."""

    name: str
    banned: list[str] = field(default_factory=list)  # "softmax", "torch.optim.*" or "autograd"
    changes_inputs: bool = False
    is_random: bool = False  # so an example has to set the seed
    preload: list[str] = field(default_factory=list)  # slow imports that right answers cause
    checks: list[Check] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)
    # Filled in when the course's checks are read.
    exercise: str = ""
    stub: bytes = b""
    is_alone: bool = True

    def check(
        self,
        kind: Kind,
        /,
        *,
        basic: bool = False,
        always: Sequence[dict[str, Any]] = (),
        cases: int | None = None,
        points: float | None = None,
        replay: bool | Sequence[str] | None = None,
        **inputs: Any,
    ) -> Callable[[F], F]:
        """Declares a check, whose docstring is the property that the student reads.

        docs/authoring.md describes the options.
        """
        if kind not in get_args(Kind):
            raise ValueError(f"A check's kind is one of {', '.join(get_args(Kind))}, not {kind!r}.")
        if replay is None:
            replay = basic or {"convergence": ["device"]}.get(kind, True)
        rules = (REPLAYS if replay else ()) if isinstance(replay, bool) else replay
        if not set(rules) <= set(REPLAYS):
            raise ValueError(f"replay= takes True, False or a list of some of {REPLAYS}.")

        def declare(body: F) -> F:
            name, said = body.__name__, sentence(body)
            if any(check.name == name for check in self.checks):
                raise ValueError(f"{self.name} has two checks called {name}.")
            self.checks.append(
                Check(name, kind, said, body, inputs, basic, always, cases, points, rules)
            )
            self.checks.sort(key=lambda check: not check.basic)
            return body

        return declare

    def mistake(
        self, message: str = "", /, *, edit: Edit | Sequence[Edit] = (), **variants: Sequence[Any]
    ) -> Callable[[F], F]:
        """Declares a wrong answer, and what a student whose code behaves like it is told.

        Either give the message and an `edit` of the solution, or decorate a wrong formula, whose
        docstring is the message. `variants` lists values for its keyword-only parameters.
        """
        if bool(message) != bool(edit):
            raise ValueError("A mistake has both a message and edit=, or else is a decorator.")
        for each in [edit] if isinstance(edit, Mapping) else edit:
            options = {old: [new] if isinstance(new, str) else new for old, new in each.items()}
            self.mistakes += [Mistake(as_message(message), edit=one) for one in choices(options)]

        def declare(formula: F) -> F:
            for chosen in choices(variants):
                variant = functools.partial(formula, **chosen) if chosen else formula
                self.mistakes.append(Mistake(sentence(formula), variant))
            return formula

        return declare

    def check_called(self, name: str) -> Check:
        return next(check for check in self.checks if check.name == name)


def choices(options: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(options, one, strict=True)) for one in itertools.product(*options.values())]


def sentence(function: Callable[..., Any]) -> Message:
    return Message(" ".join(inspect.cleandoc(function.__doc__ or "").split()))
