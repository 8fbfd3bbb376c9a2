"""Runs one exercise's checks against one worker. It does not know where that worker is."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field

from grader.checking import house_rules
from grader.checking.cases import Case, cases_of
from grader.checking.diagnosis import Diagnosis
from grader.checking.loading import Loading
from grader.checking.trial import Trial, attempt, example
from grader.checking.unreadable import FILE_RUNS
from grader.kit.part import Check, Part, parts_of
from grader.kit.show import brief
from grader.kit.student import NOTHING, Failure, Stopped
from grader.limits import KB
from grader.messages import as_message
from grader.options import Options
from grader.results import POINTS, CheckResult, ExerciseResult
from grader.sources import Task
from grader.worker.wire import Link

BASIC_SHARE = 0.6  # of a part's points, for passing all its basic checks
WRONG_SHARE = 0.25  # at most, while one of them fails


class Interrupted(Exception):
    """A ban or a limit has cut a trial short."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial


@dataclass
class Progress:
    """What is known of one part so far."""

    results: dict[Check, CheckResult] = field(default_factory=dict)
    breaches: dict[Check, Trial] = field(default_factory=dict)


class Session:
    def __init__(self, task: Task, options: Options, send: Link, only: str | None = None) -> None:
        self.task, self.options, self.send = task, options, send
        self.parts = [
            part for part in parts_of(options.course, task.name) if only in (None, part.name)
        ]
        banned = [ban for part in self.parts for ban in part.banned]
        self.loading = Loading(send, task, banned, options.course.names)
        self.progress = {part: Progress() for part in self.parts}
        self.history: list[tuple[Part, Trial]] = []
        self.used: dict[str, list[str]] = {}  # by failed check: the imported functions that ran
        self.is_stopped = False
        self.room = int(options.limits.printed_kb * KB)

    def grade(self) -> ExerciseResult:
        checks = [self.file_runs]
        checks += [self.result(part, c) for part in self.parts for c in house_rules.checks_of(part)]
        score = POINTS * sum(map(self.share, self.parts)) / len(self.parts)
        passed = all(check.status == "passed" for check in checks)
        return ExerciseResult(
            self.task.name,
            "passed" if passed else "failed",
            round(score, 2),
            checks=checks,
            repeatable=self.loading.is_repeatable and not self.is_stopped,
            notes=self.loading.notes,
        )

    def share(self, part: Part) -> float:
        progress = self.progress[part]
        basics = [r.status == "passed" for check, r in progress.results.items() if check.basic]
        others = [
            result.status == "passed"
            for check, result in progress.results.items()
            if not check.basic and check is not house_rules.BUILT_INS
        ]
        if house_rules.BUILT_INS in progress.breaches:
            return 0
        if not all(basics):
            return WRONG_SHARE * sum(basics) / len(basics)
        return BASIC_SHARE + (1 - BASIC_SHARE) * sum(others) / len(others)

    @functools.cached_property
    def file_runs(self) -> CheckResult:
        result = self.loading.load()
        self.used[FILE_RUNS] = self.loading.used
        return result

    def result(self, part: Part, check: Check) -> CheckResult:
        """Runs the check once, after those that it waits for."""
        results = self.progress[part].results
        if check not in results:
            checks = house_rules.checks_of(part)
            for earlier in checks[: checks.index(check)]:
                if earlier.basic or check.body is None:
                    self.result(part, earlier)
            results[check] = self.decide(part, check)
        return results[check]

    def blocker(self, part: Part) -> CheckResult | None:
        """The failure that makes the part's other checks pointless."""
        progress = self.progress[part]
        if self.file_runs.status == "failed":
            return self.file_runs
        if trial := progress.breaches.get(house_rules.BUILT_INS):
            return self.record(part, house_rules.BUILT_INS, trial)
        failures = (r for c, r in progress.results.items() if c.basic and r.status == "failed")
        return next(failures, None)

    def decide(self, part: Part, check: Check) -> CheckResult:
        breaches = self.progress[part].breaches
        skipped = CheckResult(
            name_of(self.task.name, part, check), check.kind, "skipped", check.description
        )
        if check is house_rules.BUILT_INS and check in breaches:
            return self.record(part, check, breaches[check])
        if self.blocker(part) or self.is_stopped:
            return skipped
        try:
            for case in self.cases(part, check):
                if check in breaches:
                    break
                if (trial := self.run(part, case)).failure and not is_unsupported(trial):
                    return self.record(part, check, self.explain(part, check, trial))
        except Interrupted as interruption:
            return self.record(part, check, interruption.trial) if self.is_stopped else skipped
        return self.record(part, check, breaches.get(check))

    def cases(self, part: Part, check: Check) -> Iterable[Case]:
        if check.body:
            return cases_of(check, self.options.seed)
        results = self.progress[part].results
        passed = [own for own in part.checks if results[own].status == "passed"]
        return house_rules.replays(check, passed, self.options.seed, self.options.device)

    def run(self, part: Part, case: Case) -> Trial:
        trial = attempt(self.send, self.task.name, part, case)
        self.history.append((part, trial))
        breaches = self.progress[part].breaches
        for rule, breach in house_rules.breaches(trial, part):
            breaches.setdefault(rule, breach)
        self.is_stopped = isinstance(trial.failure, Stopped)
        if self.is_stopped or house_rules.BUILT_INS in breaches:
            raise Interrupted(trial)
        return trial

    def explain(self, part: Part, check: Check, trial: Trial) -> Trial:
        history = [earlier for owner, earlier in self.history if owner is part]
        run = functools.partial(self.run, part)
        diagnosis = Diagnosis(self.task.name, part, self.options.seed, run, self.reload)
        try:
            return diagnosis.explain(check, trial, history)
        except Interrupted:
            return trial
        except Stopped:
            self.is_stopped = True
            return trial

    def reload(self) -> None:
        self.loading.load()

    def record(self, part: Part, check: Check, trial: Trial | None) -> CheckResult:
        name = name_of(self.task.name, part, check)
        result = CheckResult(name, check.kind, "passed", check.description)
        if trial and (failure := trial.failure):
            reply = trial.last.reply
            self.used[name] = reply.used
            result.status, result.message, result.mistake = (
                "failed",
                failure.message,
                failure.mistake,
            )
            result.mistake_id = failure.mistake and as_message(failure.mistake).id
            result.example, result.location = example(trial), reply.location
            result.got, result.expected = got_and_expected(failure)
            result.printed = reply.printed[: self.room] or None
            self.room -= len(result.printed or "")
        return result


def draw_cases(exercises: list[str], options: Options) -> None:
    """Ahead of time. They are kept for every later session."""
    for check in (
        c for name in exercises for part in parts_of(options.course, name) for c in part.checks
    ):
        cases_of(check, options.seed)


def got_and_expected(failure: Failure) -> list[str | None]:
    return [None if value is NOTHING else brief(value) for value in (failure.got, failure.expected)]


def name_of(exercise: str, part: Part, check: Check) -> str:
    return check.name if part.is_alone else f"{part.name}.{check.name}"


def is_unsupported(trial: Trial) -> bool:
    """What Apple's GPUs cannot do, such as float64, has been checked on the CPU."""
    return trial.case.device == "mps" and "MPS" in (trial.last.reply.raised or "")
