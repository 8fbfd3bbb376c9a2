"""Hypothesis draws a check's cases, and shrinks a failing one. Both depend on the seed alone."""

import contextlib
import functools
import itertools
import math
import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample
from hypothesis.internal.conjecture import providers

from grader.checking.cases import Case, blandness, case_of, digest, weight
from grader.kit.inputs import DRAWS
from grader.kit.part import Check, Part

ALL_CASES = 300  # that a part draws at least
ORDINARY_CASES = 120  # of them, for its first basic check
FEWEST_CASES = 30
TRAINING_CASES = 10
USUAL_EXAMPLES = 100  # what --examples is measured against where a check names its own number
SHRINK_TRIES = 100  # of which a check with few cases, as for training, may run only a few
# After its first ten examples, most of a run is slight variations. Short runs cover more ground.
RUN_LENGTH = 14
ORDINALS = 1000  # that each run has to itself
IDLE_RUNS = 3  # in a row that find nothing new: then there is little more to find


class Drawn(NamedTuple):
    inputs: dict[str, Any]
    has_size_one: bool
    has_pattern: bool


class Enough(BaseException):
    """Ends a run of Hypothesis, which takes any Exception for a failing example."""


def count_of(part: Part, check: Check, examples: int | None) -> int:
    """How many cases the check draws, not counting those with a size of 1."""
    drawing = [each for each in part.checks if each.inputs]
    fixed = {
        each: TRAINING_CASES if each.cases is None else each.cases
        for each in drawing
        if each.cases is not None or each.kind == "convergence"
    }
    sharing, rest = [each for each in drawing if each not in fixed], ALL_CASES - sum(fixed.values())
    if check not in sharing:
        return math.ceil(fixed.get(check, 0) * (examples or USUAL_EXAMPLES) / USUAL_EXAMPLES)
    if examples:
        return examples
    if check is sharing[0]:
        return max(ORDINARY_CASES, rest * (len(sharing) == 1))
    return max(FEWEST_CASES, math.ceil((rest - ORDINARY_CASES) / (len(sharing) - 1)))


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
    """Hypothesis's runs for one check. With the same seed they meet the same examples."""

    def __init__(self, part: Part, check: Check, seed: int, examples: int | None) -> None:
        self.check, self.count = check, count_of(part, check, examples)
        self.labels = seed, part.exercise, part.name, check.name

    def search(self, run: int, is_found: Callable[[Drawn], bool], given: dict[str, Any]) -> None:
        settings = hypothesis.settings(
            hypothesis.settings.get_profile("default"),  # and not the one for CI
            max_examples=RUN_LENGTH,
            database=None,
            phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
            deadline=None,
            verbosity=hypothesis.Verbosity.quiet,
        )
        chance = random.Random(repr((self.labels, run)))
        # Hypothesis mixes in the constants of whichever modules are loaded, and has no switch.
        harvest = providers._get_local_constants
        providers._get_local_constants = providers.Constants  # type: ignore[attr-defined]
        providers.CONSTANTS_CACHE.cache.clear()
        try:
            with contextlib.suppress(Enough, NoSuchExample):
                strategy = inputs_of(self.check, given)
                hypothesis.find(
                    strategy, lambda drawn: is_found(drawn), settings=settings, random=chance
                )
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
        self.search(-1, note, given)
        return found[-1]

    def drawn_cases(self) -> list[tuple[Case, Drawn]]:
        """`count` distinct ones if there are that many, and a few more with a size of 1."""
        room = {False: self.count, True: math.ceil(self.count / 6)}
        found: dict[object, tuple[Case, Drawn]] = {}

        def note(ordinals: Iterator[int], drawn: Drawn) -> bool:
            ordinal = next(ordinals)
            case = case_of(self.check.name, seed_for(self.labels, ordinal), drawn.inputs, ordinal)
            if room[drawn.has_size_one] and (key := case.data or ordinal) not in found:
                found[key] = case, drawn
                room[drawn.has_size_one] -= 1
            if not room[False]:
                raise Enough
            return False

        idle_runs = 0
        for run in itertools.count():
            if not room[False] or idle_runs == IDLE_RUNS:
                break
            before = len(found)
            self.search(run, functools.partial(note, itertools.count(run * ORDINALS)), {})
            idle_runs = idle_runs + 1 if len(found) == before else 0
        return list(found.values())

    def shrink(self, case: Case, fails: Callable[[Case], bool]) -> Case:
        """Draws again as far as the failing case, and lets Hypothesis shrink from there."""
        assert case.ordinal is not None
        run, last = case.ordinal // ORDINALS, case.ordinal + SHRINK_TRIES
        best, ordinals = case, itertools.count(run * ORDINALS)
        verdicts: dict[object, bool] = {}
        start: list[Drawn] = []

        def is_found(drawn: Drawn) -> bool:
            nonlocal best
            ordinal = next(ordinals)
            if not start:
                start.extend([drawn] * (ordinal == case.ordinal))
                return bool(start)
            if ordinal > last:
                raise Enough
            smaller = case_of(case.check, case.seed, drawn.inputs)
            if (key := smaller.data or ordinal) not in verdicts:
                if len(verdicts) >= 3 * self.count:
                    raise Enough
                verdicts[key] = reveals_as_much(drawn, start[0]) and fails(smaller)
                if verdicts[key] and weight(smaller.inputs) <= weight(best.inputs):
                    best = smaller
            return verdicts[key]

        with contextlib.suppress(hypothesis.errors.Flaky):  # an answer may be, and has failed
            self.search(run, is_found, {})
        return best


def reveals_as_much(drawn: Drawn, start: Drawn) -> bool:
    """One column, or one number over and over, leaves the student nothing to see."""
    is_as_wide = drawn.has_size_one <= start.has_size_one
    return is_as_wide and blandness(drawn.inputs) <= blandness(start.inputs)
