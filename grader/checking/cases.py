"""The inputs of a check. They depend on the seed alone, so every student gets the same."""

import contextlib
import functools
import itertools
import random
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import hypothesis
import numpy as np
import torch
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample
from hypothesis.internal.conjecture import providers
from torch import Tensor

from grader.kit.inputs import Draw, Recipe, make
from grader.kit.part import Check
from grader.worker.values import Code, map_tensors

# (sizes, digits), always tried. A check with few cases takes the first ones; None is drawn.
EDGES = [
    ((3, 2, 4, 5), 2),
    ((1, 1, 1, 1), 0),
    ((3, 3, 3, 3), 2),
    ((2, 2, 2, 2), 0),
    None,
    ((1, 2, 2, 2), 0),
    ((2, 1, 2, 2), 0),
    ((33, 12, 7, 11), 2),
    ((2, 3, 1, 2), 0),
    ((3, 2, 2, 1), 0),
]
PLAIN = Recipe((3, 2, 4, 5), 0, 0, 0)
LARGEST_DRAWN = 8
READABLE = 16  # a failing case with no more numbers than this is not worth shrinking
SHRINK_BUDGET = 50

Drawn = tuple[Recipe, dict[str, Any]]


@dataclass(eq=False)
class Case:
    check: Check
    inputs: dict[str, Any]
    seed: int
    largest: int = LARGEST_DRAWN
    device: str = "cpu"

    @functools.cached_property
    def weight(self) -> float:
        return weigh(list(self.inputs.values()))


def weigh(value: Any) -> float:
    match value:
        case Tensor():
            return value.numel()
        case list() | tuple():
            return sum(map(weigh, value))
        case int():
            return abs(value).bit_length() / 2
        case Code():
            return len(value.text) / 10
    return 1


def strategy_for(check: Check | None, largest: int) -> st.SearchStrategy[Drawn]:
    sizes = st.tuples(*[st.integers(1, largest)] * 4)
    recipes = st.tuples(sizes, st.sampled_from([0, 2]), st.integers(0, 15), st.integers(0, 15))
    return st.tuples(recipes.map(Recipe._make), st.fixed_dictionaries(strategies_of(check)))


def strategies_of(check: Check | None) -> dict[str, st.SearchStrategy[Any]]:
    inputs = check.inputs if check else {}
    return {name: value for name, value in inputs.items() if isinstance(value, st.SearchStrategy)}


def search(
    strategy: st.SearchStrategy[Drawn], is_found: Callable[[Drawn], bool], tries: int, seed: int
) -> None:
    """Hypothesis's search and shrink, with nothing of the machine or the process mixed in."""
    settings = hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=tries,
        database=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        deadline=None,
        verbosity=hypothesis.Verbosity.quiet,
    )
    # Hypothesis mixes in the constants of whichever modules are loaded, and has no switch for it.
    harvest = providers._get_local_constants
    providers._get_local_constants = providers.Constants  # type: ignore[attr-defined]
    providers.CONSTANTS_CACHE.cache.clear()
    try:
        with contextlib.suppress(NoSuchExample):
            hypothesis.find(strategy, is_found, settings=settings, random=random.Random(seed))
    finally:
        providers._get_local_constants = harvest
        providers.CONSTANTS_CACHE.cache.clear()


@functools.cache
def draws(check: Check | None, count: int, seed: int) -> list[Drawn]:
    seen: list[Drawn] = []

    def note(drawn: Drawn) -> bool:
        seen.append(drawn)
        return False

    search(strategy_for(check, LARGEST_DRAWN), note, count, seed)
    return seen


def build(check: Check, drawn: Drawn, seed: int, given: dict[str, Any] | None = None) -> Case:
    recipe, chosen = drawn
    seed = zlib.crc32(f"{seed} {check.name} {recipe}".encode())
    draw, chosen = Draw(recipe, seed), chosen | (given or {})
    for name, description in check.inputs.items():
        draw.inputs[name] = chosen[name] if name in chosen else make(description, draw)
    return Case(check, draw.inputs | chosen, seed, max(LARGEST_DRAWN, *recipe.sizes))


@functools.cache
def drawn_cases(check: Check, seed: int) -> list[Case]:
    """The most telling first."""
    if not check.inputs:
        return [] if check.always else [build(check, (PLAIN, {}), seed)]
    # Checks with no strategy of their own share one run of Hypothesis.
    found = draws(check, check.cases, seed) if strategies_of(check) else draws(None, 12, seed)
    cases = []
    for turn, (recipe, chosen) in zip(range(check.cases), itertools.cycle(found[::-1])):
        edge = EDGES[turn] if turn < len(EDGES) else None
        recipe = Recipe(*(edge or (recipe.sizes, 2)), choice=turn, seed=recipe.seed)
        cases.append(build(check, (recipe, chosen), seed))
    return cases


@functools.cache
def cases_of(check: Check, seed: int) -> list[Case]:
    """Smallest first, so that the first failure is the one to show."""
    chosen = draws(check, check.cases or 1, seed)[0][1] if strategies_of(check) else {}
    always = [build(check, (PLAIN, chosen), seed, given) for given in check.always]
    return sorted(always + drawn_cases(check, seed), key=lambda case: case.weight)


def shrink(case: Case, fails: Callable[[Case], bool], seed: int) -> Case:
    """The smallest failing case that Hypothesis finds within a fixed number of tries."""
    smallest = case
    verdicts: dict[str, bool] = {}
    budget = min(SHRINK_BUDGET, 4 * case.check.cases)

    def is_found(drawn: Drawn) -> bool:
        nonlocal smallest
        if (key := repr(drawn)) not in verdicts and len(verdicts) < budget:
            candidate = build(case.check, drawn, seed)
            verdicts[key] = candidate.weight < case.weight and fails(candidate)
            if verdicts[key] and candidate.weight <= smallest.weight:
                smallest = candidate
        return verdicts.get(key, False)

    if case.weight > READABLE and case is not cases_of(case.check, seed)[0] and case.check.inputs:
        search(strategy_for(case.check, case.largest), is_found, 1 + budget // 3, seed)
    return smallest


@functools.cache
def replays_of(check: Check, seed: int, change: Callable[[Tensor], Tensor] | None) -> list[Case]:
    """A few of the check's cases, each tensor changed."""
    cases = drawn_cases(check, seed)[: 3 if check.basic and check.cases > 5 else 1]
    cases = sorted(cases or cases_of(check, seed)[:1], key=lambda case: case.weight)
    return [
        replace(case, inputs=map_tensors(change or (lambda t: t), case.inputs)) for case in cases
    ]


def in_float64(tensor: Tensor) -> Tensor:
    """By way of decimals: 0.1 stays 0.1, which float32 cannot hold."""
    if tensor.dtype != torch.float32:
        return tensor
    values = np.asarray(tensor.detach().numpy().astype(str), np.float64)
    return torch.tensor(values, requires_grad=tensor.requires_grad)


def scattered(tensor: Tensor) -> Tensor:
    """The same values, transposed in memory and with gaps, so that no view can flatten them."""
    strides = itertools.accumulate(tensor.shape, lambda stride, size: stride * size, initial=2)
    copy = tensor.new_empty_strided(tensor.shape, list(strides)[:-1]).copy_(tensor.detach())
    return copy.requires_grad_(tensor.requires_grad)
