"""Finds the known wrong answer that behaves as the student's code does."""

import functools
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from grader.checking.common_mistakes import alike
from grader.checking.suspects import Suspect
from grader.checking.transcript import Group
from grader.checking.trial import Trial
from grader.messages import Message
from grader.worker.values import Opaque

ENOUGH_FAILURES = 2  # among the telling cases. With fewer, the first failure has to agree too
DISTINCT_RESULTS = 3  # two slips together can imitate a constant, or any error, by chance


@dataclass
class Evidence:
    """What the student's code did."""

    group: Group
    first: Trial  # its first failure
    sample: list[Trial]  # on the group's telling cases
    earlier: list[Trial]  # on those of the checks before, which it passed

    @property
    def failed(self) -> list[Trial]:
        return [trial for trial in self.sample if trial.failure]

    @functools.cached_property
    def with_zero_rows(self) -> list[Trial]:
        results = [(trial, trial.last.value) for trial in self.failed]
        tensors = [(trial, got) for trial, got in results if isinstance(got, Tensor) and got.dim()]
        return [trial for trial, got in tensors if any(not row.any() for row in got)]


def matching_mistake(suspects: list[Suspect], evidence: Evidence) -> Message | None:
    """The one mistake, or else pair, that passes and fails the same cases with the same results."""
    rounds = [(1, fits), (1, fits_with_guard), *[(2, fits)] * tell_pairs_apart(evidence.failed)]
    for slips, test in rounds:
        if found := [
            s.messages for s in suspects if len(s.messages) == slips and test(s, evidence)
        ]:
            return said([m for m in found[0] if all(m in others for others in found)])
    return None


def tell_pairs_apart(failed: list[Trial]) -> bool:
    results = {trial.last.reply.value for trial in failed if not trial.last.reply.raised}
    return len(results) >= DISTINCT_RESULTS


def said(certain: list[Message]) -> Message | None:
    if len(certain) == 2:
        return Message("Two slips. {first} Also: {second}", first=certain[0], second=certain[1])
    return certain[0] if certain else None


def fits(suspect: Suspect, evidence: Evidence) -> bool:
    failed, first = evidence.failed, evidence.first
    is_narrow = len(failed) < ENOUGH_FAILURES
    if is_narrow and not first.case.is_telling:
        failed = [*failed, first]
    passed = [trial for trial in evidence.sample + evidence.earlier if not trial.failure]
    if not failed or not all(agree(t, suspect.trial(t.case)) for t in failed + passed):
        return False
    # Where it only ever raises, the errors are the only evidence.
    errors = [suspect.trial(trial.case).last.reply.raised for trial in failed]
    if None not in errors and errors != [trial.last.reply.raised for trial in failed]:
        return False
    return not is_narrow or suspect.is_early_failure(evidence.group, first.case)


def fits_with_guard(suspect: Suspect, evidence: Evidence) -> bool:
    """A harmless extra, such as `+ 1e-30`, turns the mistake's 0 / 0 into 0.

    It also spoils some cases at the edge of the fault, but never mends one.
    """
    guarded = [t for t in evidence.with_zero_rows if is_guarded(t, suspect.trial(t.case))]
    if len(guarded) < ENOUGH_FAILURES:
        return False
    rest = [trial for trial in evidence.sample + evidence.earlier if trial not in guarded]
    others = [trial for trial in rest if not agree(trial, suspect.trial(trial.case))]
    return len(others) < len(guarded) and all(trial.failure for trial in others)


def is_guarded(theirs: Trial, ours: Trial) -> bool:
    """All zeros in each row in which the mistake gives NaN, and the same in the others."""
    if not theirs.failure or not ours.failure or theirs.last.is_gradient:
        return False
    values = theirs.failure.got, ours.failure.got
    if not all(isinstance(t, Tensor) and t.dim() and t.shape == values[0].shape for t in values):
        return False
    got, formula = (t.double().reshape(len(t), -1) for t in values)
    is_lost = formula.isnan().any(1)
    return bool(is_lost.any() and not got[is_lost].any()) and alike(
        got[~is_lost], formula[~is_lost]
    )


def agree(theirs: Trial, ours: Trial) -> bool:
    if not theirs.failure or not ours.failure:
        return not theirs.failure and not ours.failure  # both are right: that is agreement enough
    one, other = theirs.last, ours.last
    if len(theirs.exchanges) != len(ours.exchanges):
        return False
    if one.reply.raised or other.reply.raised:
        return bool(one.reply.raised and other.reply.raised)
    return theirs.site == ours.site and same(one.value, other.value) and same_error(theirs, ours)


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
