"""Turns a failure into a lesson: the smallest case, and the mistake where there is evidence."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from torch import Tensor

from grader.checking import house_rules
from grader.checking.cases import Case, cases_of, shrink
from grader.checking.common_mistakes import alike, common_mistake, known_error
from grader.checking.formulas import matching_formula
from grader.checking.trial import Trial
from grader.kit.part import Check, Part

STATE_ROUNDS = 4  # an unseeded generator could imitate state once, by luck


@dataclass
class Diagnosis:
    exercise: str
    part: Part
    seed: int
    run: Callable[[Case], Trial]
    reload: Callable[[], object]

    def explain(self, check: Check, trial: Trial, history: list[Trial]) -> Trial:
        """`history` holds every trial since the file was loaded, this one last."""
        assert trial.failure
        if len(history) > 1 and (stateful := self.after_earlier_call(trial, history)):
            return stateful
        if check is not trial.case.check:
            return named(trial, under_condition(check, trial))
        done = {earlier.case: earlier for earlier in history}
        trials = [done.get(case) or self.run(case) for case in cases_of(check, self.seed)]
        failed = [each for each in trials if each.failure]
        others = [t for t in history if t.case.check is not check]
        others = [t for t in others if t.case in cases_of(t.case.check, self.seed)]
        evidence = [t for t in others if t.failure or t.case.check.basic]
        # A check's own signature takes for granted that the checks before it passed.
        signature = None if any(t.failure for t in others) else best_evidenced(trial, failed)
        mistake = (
            matching_formula(self.exercise, self.part, trials + evidence)
            or signature
            or common_mistake(failed, len(trials))
        )
        return named(self.smallest(trial), mistake)

    def smallest(self, trial: Trial) -> Trial:
        found = {trial.case: trial}

        def fails(case: Case) -> bool:
            found[case] = self.run(case)
            return found[case].failure is not None

        return found[shrink(trial.case, fails, self.seed)]

    def after_earlier_call(self, trial: Trial, history: list[Trial]) -> Trial | None:
        """The failure with the call that it depends on, if the case passes on its own."""

        def fails_after(*earlier: Trial) -> bool:
            self.reload()
            for each in earlier:
                self.run(each.case)
            return self.run(trial.case).failure is not None

        assert trial.failure
        if any(fails_after() for _ in range(STATE_ROUNDS)):
            return None
        for earlier in ([history[-2]], [history[0]], history[:-1]):
            if all(fails_after(*earlier) for _ in range(STATE_ROUNDS)):
                calls = [earlier[0].last, trial.last] if len(earlier) == 1 else [trial.last]
                message = f"{trial.failure.message} This happens only after an earlier call."
                failure = replace(trial.failure, message=message, mistake=house_rules.KEEPS_STATE)
                return Trial(trial.case, calls, failure)
        return None


def best_evidenced(trial: Trial, failed: list[Trial]) -> str | None:
    """What the check says of the largest case that fails alike. A tiny one can be a coincidence."""
    assert trial.failure
    failures = [each.failure for each in reversed(failed) if each.failure]
    same = [failure for failure in failures if failure.message == trial.failure.message]
    return next((failure.mistake for failure in same if failure.mistake), trial.failure.mistake)


def named(trial: Trial, mistake: str | None) -> Trial:
    assert trial.failure
    return replace(trial, failure=replace(trial.failure, mistake=mistake))


def under_condition(rule: Check, trial: Trial) -> str | None:
    """The same values passed under ordinary conditions, so the rule's condition is the cause."""
    assert trial.failure
    got, expected = trial.failure.got, trial.failure.expected
    if trial.last.reply.raised:
        return known_error(trial.last.reply)
    if rule is house_rules.LAYOUT:
        return (
            "Your code assumes that a tensor lies in order in memory. On one that does not, "
            "reshape, flatten and contiguous give a copy, and changes to a copy are lost."
        )
    if rule is house_rules.DTYPE and isinstance(got, Tensor) and isinstance(expected, Tensor):
        rough = (
            "Your float64 result is only as exact as float32. Some step goes through float32, "
            "such as .float() or a new tensor without dtype=, or adds a guard that is too large."
        )
        return rough if alike(got, expected) else None
    return None
