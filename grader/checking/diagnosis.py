"""Turns a failure into a lesson: the smallest case, and the mistake where there is evidence."""

import statistics
import warnings
from dataclasses import dataclass, replace

from torch import Tensor

from grader.checking import house_rules
from grader.checking.cases import Case, is_readable
from grader.checking.common_mistakes import alike, common_mistake, rounded
from grader.checking.drawing import Drawing
from grader.checking.formulas import Evidence, matching_mistake
from grader.checking.known_errors import is_stubs_error, known_error
from grader.checking.player import Player
from grader.checking.signatures import changed_signature
from grader.checking.suspects import suspects_of
from grader.checking.transcript import Group
from grader.checking.trial import Trial
from grader.kit.student import Stopped
from grader.messages import Message, as_message
from grader.options import Options

STATE_ROUNDS = 4  # an unseeded generator could imitate state once, by luck
IN_ORDER = Message(
    "Your code assumes that a tensor lies in order in memory. On one that does not, "
    "reshape, flatten and contiguous give a copy, and changes to a copy are lost."
)
THROUGH_FLOAT32 = Message(
    "Your float64 result is only as exact as float32. Some step goes through float32, "
    "such as .float() or a new tensor without dtype=, or adds a guard that is too large."
)


class Interrupted(Exception):
    """The code hung or crashed on a further case, so the failure is shown as it was found."""


@dataclass
class Diagnosis:
    options: Options
    player: Player
    group: Group
    # What the student has passed. None after an earlier failure, whose echo this one may be.
    passed: list[Group] | None

    def explain(self, trial: Trial) -> Trial:
        if isinstance(trial.failure, Stopped) or trial.last.reply.built_in:
            return trial
        if is_stubs_error(trial.last.reply):
            return named(trial, known_error(trial.last.reply))
        is_replay = self.group.marks not in (self.group.check, house_rules.SIZE_ONE.name)
        try:
            if self.passed is not None and (stateful := self.after_earlier_call(trial)):
                return stateful
            if is_replay:
                return named(trial, under_condition(self.group.marks, trial))
            if self.passed is None:
                return named(trial, known_error(trial.last.reply))
            sample = self.run(self.group.telling)
            if mistake := self.mistake(trial, sample, self.passed):
                return named(self.smallest(trial), mistake)
            smallest = self.smallest(with_known_error(trial, sample))
            return named(smallest, known_error(smallest.last.reply))
        except Interrupted:
            return trial

    def run(self, cases: list[Case]) -> list[Trial]:
        return [unless_stopped(trial) for trial in self.player.play(cases)]

    def mistake(self, first: Trial, sample: list[Trial], passed: list[Group]) -> str | None:
        failed = [trial for trial in sample if trial.failure and trial.case is not first.case]
        earlier = [Trial(case, []) for group in passed if is_own(group) for case in group.telling]
        suspects = suspects_of(self.options, self.player.examiner.part)
        with warnings.catch_warnings(action="ignore"):  # one would quote an edited solution
            known = matching_mistake(suspects, Evidence(self.group, first, sample, earlier))
        if known and not first.last.reply.location and first.last.reply.raised:
            return known  # a course may know why the parameters differ, as the book's do
        return (
            changed_signature(self.player, [first, *failed])
            or known
            or best_evidenced(first, failed)
            or common_mistake([first, *failed], len(sample))
        )

    def smallest(self, trial: Trial) -> Trial:
        """A handout has only its recorded cases."""
        options, part, case = self.options, self.player.examiner.part, trial.case
        plainest = next((each for each in self.group.cases if each.ordinal is not None), case)
        if case.ordinal is None or is_readable(case.inputs, plainest.inputs):
            return trial
        if options.course.sealed or options.stops_early:
            return trial
        found = {case: trial}

        def fails(smaller: Case) -> bool:
            found[smaller] = self.player.play_one(smaller)
            return unless_stopped(found[smaller]).site == trial.site

        drawing = Drawing(part, part.check_called(case.check), options.seed, options.examples)
        return found[drawing.shrink(case, fails)]

    def after_earlier_call(self, trial: Trial) -> Trial | None:
        """The failure with the call that it depends on, if the case passes on its own."""

        def fails_after(earlier: list[Case]) -> bool:
            self.player.line.reload()
            return self.run([*earlier, trial.case])[-1].failure is not None

        assert trial.failure
        before = self.player.history[:-1]
        if not before or any(fails_after([]) for _ in range(STATE_ROUNDS)):
            return None
        for earlier in (before[-1:], before[:1], before):
            if all(fails_after(earlier) for _ in range(STATE_ROUNDS)):
                calls = []
                if len(earlier) == 1:  # Got has to come from the two calls that the example makes
                    self.player.line.reload()
                    first, again = map(self.player.play_one, [earlier[0], trial.case])
                    calls, trial = first.exchanges[-1:], again if again.failure else trial
                assert trial.failure
                said = "{problem} This happens only after an earlier call."
                message = Message(said, problem=as_message(trial.failure.message))
                failure = replace(trial.failure, message=message, mistake=house_rules.KEEPS_STATE)
                return Trial(trial.case, [*calls, trial.last], replace(failure, got_is=None))
        return None


def with_known_error(first: Trial, sample: list[Trial]) -> Trial:
    """Code that mostly raises may get through a square case. Its error says more than that does."""
    failed = [trial for trial in sample if trial.failure]
    raising = [trial for trial in failed if known_error(trial.last.reply)]
    return raising[0] if not first.last.reply.raised and 2 * len(raising) > len(failed) else first


def is_own(group: Group) -> bool:
    return group.marks == group.check


def unless_stopped(trial: Trial) -> Trial:
    if isinstance(trial.failure, Stopped):
        raise Interrupted
    return trial


def best_evidenced(trial: Trial, failed: list[Trial]) -> str | None:
    """What the check says most often of cases that fail alike, and of the largest on a tie."""
    failures = [each.failure for each in [*reversed(failed), trial] if each.site == trial.site]
    said = [failure.mistake for failure in failures if failure and failure.mistake]
    return statistics.mode(said) if said else None


def named(trial: Trial, mistake: str | None) -> Trial:
    assert trial.failure
    return replace(trial, failure=replace(trial.failure, mistake=mistake))


def under_condition(rule: str, trial: Trial) -> str | None:
    """The same values passed under ordinary conditions, so the rule's condition is the cause."""
    assert trial.failure
    got, expected = trial.failure.got, trial.failure.expected
    if trial.last.reply.raised:
        return known_error(trial.last.reply)
    if rule == house_rules.LAYOUT.name:
        return IN_ORDER
    if rule == house_rules.DTYPE.name and isinstance(got, Tensor) and isinstance(expected, Tensor):
        is_near = got.shape == expected.shape and alike(got, expected)
        return rounded([(got, expected)]) or THROUGH_FLOAT32 if is_near else None
    return None
