"""Hypothesis draws a check's cases, and shrinks a failing one. Both depend on the seed alone."""

import contextlib
import itertools
import math
import random
from collections.abc import Callable
from typing import Any, NamedTuple

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample, Unsatisfiable
from hypothesis.internal.conjecture import providers

from grader.checking.cases import Case, blandness, case_of, digest, weight
from grader.kit.inputs import DRAWS
from grader.kit.part import Check, Part

ORDINARY_CASES = 120  # for a part's first basic check
OTHER_CASES = 180  # for its other checks together
FEWEST_CASES = 30
TRAINING_CASES = 10
USUAL_EXAMPLES = 100  # what --examples is measured against where a check names its own number
SHRINK_CALLS = 150


class Drawn(NamedTuple):
    inputs: dict[str, Any]
    has_size_one: bool
    has_pattern: bool


class Enough(BaseException):
    """Ends a run of Hypothesis, which takes any Exception for a failing example."""


def count_of(part: Part, check: Check, examples: int | None) -> int:
    """How many cases the check draws, not counting those with a size of 1."""
    sharing = [c for c in part.checks if c.inputs and c.cases is None and c.kind != "convergence"]
    if not check.inputs:
        return 0
    if check not in sharing:
        own = TRAINING_CASES if check.cases is None else check.cases
        return math.ceil(own * (examples or USUAL_EXAMPLES) / USUAL_EXAMPLES)
    if examples:
        return examples
    if check is sharing[0]:
        return ORDINARY_CASES + OTHER_CASES * (len(sharing) == 1)
    return max(FEWEST_CASES, math.ceil(OTHER_CASES / (len(sharing) - 1)))


def seed_for(*labels: object) -> int:
    """A hash, since student code sees it, and a class's own seed is secret."""
    return int.from_bytes(digest([repr(labels).encode()])[:4]) // 2


@st.composite
def inputs_of(draw: st.DrawFn, check: Check, given: dict[str, Any]) -> Drawn:
    source = draw(DRAWS)
    for name, description in check.inputs.items():
        source.inputs[name] = given[name] if name in given else source(description)
    return Drawn(source.inputs | given, source.has_size_one, source.has_pattern)


class Drawing:
    """Hypothesis's run for one check. Every run with this seed meets the same examples."""

    def __init__(self, part: Part, check: Check, seed: int, examples: int | None) -> None:
        self.check, self.count = check, count_of(part, check, examples)
        self.labels = seed, part.exercise, part.name, check.name

    def search(self, is_found: Callable[[Drawn], bool], given: dict[str, Any]) -> None:
        settings = hypothesis.settings(
            hypothesis.settings.get_profile("default"),  # and not the one for CI
            max_examples=4 * self.count + 30,  # room for repeats, and for sizes of 1
            database=None,
            phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
            deadline=None,
            verbosity=hypothesis.Verbosity.quiet,
        )
        chance = random.Random(repr((self.labels, sorted(given))))
        # Hypothesis mixes in the constants of whichever modules are loaded, and has no switch.
        harvest = providers._get_local_constants
        providers._get_local_constants = providers.Constants  # type: ignore[attr-defined]
        providers.CONSTANTS_CACHE.cache.clear()
        try:
            with contextlib.suppress(Enough, NoSuchExample):
                strategy = inputs_of(self.check, given)
                hypothesis.find(strategy, is_found, settings=settings, random=chance)
        finally:
            providers._get_local_constants = harvest
            providers.CONSTANTS_CACHE.cache.clear()

    def explicit_cases(self) -> list[Case]:
        listed = self.check.always or ([] if self.check.inputs else [{}])
        return [
            case_of(self.check.name, seed_for(self.labels, "always", turn), self.completed(given))
            for turn, given in enumerate(listed)
        ]

    def completed(self, given: dict[str, Any]) -> dict[str, Any]:
        """Draws the inputs that an explicit case leaves out."""
        found: list[dict[str, Any]] = []

        def note(drawn: Drawn) -> bool:
            found.append(drawn.inputs)
            if len(found) == 3:  # the first is the simplest of all, and reveals little
                raise Enough
            return False

        if self.check.inputs.keys() <= given.keys():
            return {name: given[name] for name in [*self.check.inputs, *given]}
        self.search(note, given)
        return found[-1]

    def drawn_cases(self) -> list[tuple[Case, Drawn]]:
        """`count` distinct ones if there are that many, and a few more with a size of 1."""
        room = {False: self.count, True: math.ceil(self.count / 6)}
        found: dict[object, tuple[Case, Drawn]] = {}
        ordinals = itertools.count()

        def note(drawn: Drawn) -> bool:
            ordinal = next(ordinals)
            case = case_of(self.check.name, seed_for(self.labels, ordinal), drawn.inputs, ordinal)
            if room[drawn.has_size_one] and (key := case.data or ordinal) not in found:
                found[key] = case, drawn
                room[drawn.has_size_one] -= 1
            if not room[False]:
                raise Enough
            return False

        if self.count:
            with contextlib.suppress(Unsatisfiable):
                self.search(note, {})
        return list(found.values())

    def shrink(self, case: Case, fails: Callable[[Case], bool]) -> Case:
        """Draws again as far as the failing case, and lets Hypothesis shrink from there."""
        best, ordinals = case, itertools.count()
        verdicts: dict[object, bool] = {}
        start: list[Drawn] = []

        def is_found(drawn: Drawn) -> bool:
            nonlocal best
            ordinal = next(ordinals)
            if not start:
                start.extend([drawn] * (ordinal == case.ordinal))
                return bool(start)
            smaller = case_of(case.check, case.seed, drawn.inputs)
            if (key := smaller.data or ordinal) not in verdicts:
                if len(verdicts) >= min(SHRINK_CALLS, 3 * self.count):
                    raise Enough
                verdicts[key] = reveals_as_much(drawn, start[0]) and fails(smaller)
                if verdicts[key] and weight(smaller.inputs) <= weight(best.inputs):
                    best = smaller
            return verdicts[key]

        with contextlib.suppress(hypothesis.errors.Flaky):  # an answer may be, and has failed
            self.search(is_found, {})
        return best


def reveals_as_much(drawn: Drawn, start: Drawn) -> bool:
    """One column, or one number over and over, leaves the student nothing to see."""
    is_as_wide = drawn.has_size_one <= start.has_size_one
    return is_as_wide and blandness(drawn.inputs) <= blandness(start.inputs)
