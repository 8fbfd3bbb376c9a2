"""Finds the known wrong formula that behaves as the student's code does."""

import functools
from typing import Any

from torch import Tensor

from grader.checking.cases import Case
from grader.checking.common_mistakes import alike
from grader.checking.trial import Trial, attempt
from grader.kit.part import Mistake, Part
from grader.worker.runner import Runner
from grader.worker.values import Opaque


@functools.lru_cache(maxsize=4096)
def imitate(exercise: str, part: Part, mistake: Mistake, case: Case) -> Trial:
    """The formula is our own code, so it runs here. The bans are for students."""
    unbanned = Part(part.name, stub=part.stub)
    return attempt(Runner(defined={part.name: mistake.formula}), exercise, unbanned, case)


def matching_formula(exercise: str, part: Part, trials: list[Trial]) -> str | None:
    """The one mistake that passes and fails the same cases, with the same results."""
    trials = sorted(trials, key=lambda trial: not trial.failure)  # these rule out the most
    said = set()
    for mistake in part.mistakes:
        if all(agree(trial, imitate(exercise, part, mistake, trial.case)) for trial in trials):
            failed = [trial for trial in trials if trial.failure]
            errors = [imitate(exercise, part, mistake, t.case).last.reply.raised for t in failed]
            # Where it only ever raises, the errors are the only evidence.
            if None in errors or errors == [trial.last.reply.raised for trial in failed]:
                said.add(mistake.message)
    return said.pop() if len(said) == 1 else None


def agree(theirs: Trial, ours: Trial) -> bool:
    if bool(theirs.failure) != bool(ours.failure) or len(theirs.exchanges) != len(ours.exchanges):
        return False
    if not theirs.failure or not ours.failure:
        return True  # both are right, which is agreement enough
    one, other = theirs.last, ours.last
    if one.reply.raised or other.reply.raised:
        return bool(one.reply.raised and other.reply.raised)
    return (
        theirs.failure.message.split()[:2] == ours.failure.message.split()[:2]
        and same(one.value, other.value)
        and same_error(theirs, ours)
    )


def same(one: Any, other: Any) -> bool:
    if type(one) is not type(other):
        return False
    match one:
        case Tensor():
            return one.shape == other.shape and alike(one, other)
        case float():
            return alike(one, other)
        case list() | tuple():
            return len(one) == len(other) and all(map(same, one, other))
        case dict():
            return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
        case Opaque():
            return one.type == other.type
    return one == other


def same_error(theirs: Trial, ours: Trial) -> bool:
    """Two results that are both nearly right are alike only if they miss in the same way."""
    assert theirs.failure and ours.failure
    got, formula, right = theirs.failure.got, ours.failure.got, theirs.failure.expected
    if not all(isinstance(t, Tensor) and t.shape == right.shape for t in (right, got, formula)):
        return True
    miss, gap = (got.double() - right.double()), (got.double() - formula.double())
    return bool(gap.nan_to_num(0, 0, 0).norm() <= 0.25 * miss.nan_to_num(1, 1, 1).norm())
