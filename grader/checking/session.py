"""Runs one exercise's checks on one student's code. It does not know where that code runs."""

import functools

from grader.checking import house_rules, points
from grader.checking.cases import Case
from grader.checking.diagnosis import Diagnosis
from grader.checking.example import example
from grader.checking.loading import Loading
from grader.checking.parts import name_of, parts_of
from grader.checking.player import Line, Player
from grader.checking.transcript import Group, examiner_of, transcript_of
from grader.checking.trial import Trial
from grader.checking.unreadable import FILE_RUNS
from grader.kit.part import Check, Part
from grader.kit.show import DIGITS, brief
from grader.kit.student import NOTHING, Stopped
from grader.limits import KB
from grader.messages import Message, as_message
from grader.options import Options
from grader.results import CheckResult, ExerciseResult
from grader.sources import Task, imported_names
from grader.worker.wire import Link

CASES_IN_TIME_LIMIT = 150  # an exercise with more has that much more time
MOST_STOPS = 2  # hangs or crashes, after which a part is given up: each may take seconds


class Sitting:
    """One part's checks, each run once and in order."""

    def __init__(self, options: Options, part: Part, line: Line) -> None:
        self.options, self.part = options, part
        self.transcript = transcript_of(options, part)
        self.checks = self.transcript.checks(part)
        self.player = Player(line, examiner_of(options.course, part))
        self.results: dict[Check, CheckResult] = {}
        self.failed: dict[Check, Trial] = {}
        self.passed: list[Group] = []
        self.notes: list[Message] = []

    def is_over(self) -> bool:
        """Whether further checks could say nothing."""
        if house_rules.BUILT_INS.name in self.player.breaches or self.player.stops >= MOST_STOPS:
            return True
        return any(
            self.options.stops_early or check.basic and isinstance(trial.failure, Stopped)
            for check, trial in self.failed.items()
        )

    def run(self, check: Check, result: CheckResult) -> None:
        """Fills in the result's status, which stays "skipped" if the check could say nothing."""
        passed = {group.check for group in self.passed}
        groups = [group for group in self.transcript.groups if group.marks == check.name]
        groups = [group for group in groups if check.body or group.check in passed]
        trial = self.player.breaches.get(check.name)
        if not trial and not self.is_over():
            trial = self.first_failure(groups, result)
            trial = self.player.breaches.get(check.name, trial)
            is_tried = groups or passed and check in house_rules.WATCHED
            result.status = "passed" if is_tried and not trial else "skipped"
        if (
            check is not house_rules.BUILT_INS
            and house_rules.BUILT_INS.name in self.player.breaches
        ):
            result.status = "skipped"
        elif trial and not any(is_same_error(trial, old) for old in self.failed.values()):
            result.status, self.failed[check] = "failed", trial
        if check is house_rules.DEVICE and result.status == "passed":
            self.try_accelerator([case for group in groups for case in group.cases], result)

    def first_failure(self, groups: list[Group], result: CheckResult) -> Trial | None:
        for group in groups:
            for trial in self.player.play(group.cases):
                result.cases += 1
                if trial.failure:
                    earlier = None if self.failed else self.passed
                    return Diagnosis(self.options, self.player, group, earlier).explain(trial)
            self.passed.append(group)
        return None

    def try_accelerator(self, cases: list[Case], result: CheckResult) -> None:
        """What only a real GPU objects to is a note, so that marks are the same everywhere."""
        if (device := self.options.device) == "cpu":
            return
        player = Player(self.player.line, self.player.examiner)
        for trial in player.play([case.on(device) for case in cases]):
            if why := trial.exchanges and trial.last.reply.no_accelerator:
                note = "{device} could not be used, so the CPU was. Marks are the same. {why}"
                self.notes.append(Message(note, device=device, why=why))
                return
            result.cases += 1
            if failure := player.breaches.get(house_rules.DEVICE.name, trial).failure:
                if device == "mps" and "MPS" in (failure.raised or ""):  # it lacks float64, say
                    continue
                note = "On {device} alone, {name} fails {check}, which costs no marks: {problem}"
                names = {"name": self.part.name, "check": trial.case.check, "device": device}
                self.notes.append(Message(note, **names, problem=as_message(failure.message)))
                return


class Session:
    def __init__(self, task: Task, options: Options, link: Link, only: str | None = None) -> None:
        self.task, self.options, self.link = task, options, link
        parts = [part for part in parts_of(options.course, task.name) if only in (None, part.name)]
        banned = [ban for part in parts for ban in part.banned]
        self.loading = Loading(link, task, banned, options.course.names)
        line = Line(link, self.loading)
        self.sittings = {part: Sitting(options, part, line) for part in parts}
        sittings = self.sittings.values()
        self.worth = dict(zip(parts, points.worth([s.checks for s in sittings]), strict=True))
        link.allow(max(1, sum(len(s.transcript.cases) for s in sittings) / CASES_IN_TIME_LIMIT))
        self.used: dict[str, list[str]] = {}  # by failed check: the imported functions that ran
        self.room = int(options.limits.printed_kb * KB)

    def grade(self) -> ExerciseResult:
        checks, notes = [self.file_runs], []
        for part, sitting in self.sittings.items():
            checks += [self.result(part, check) for check in sitting.checks]
            notes += sitting.notes
            if points.award(sitting.results):
                held = "{name} earns at most a quarter of its points until a basic check passes."
                notes.append(Message(held, name=part.name))
        # A stop, and whatever an accelerator has to say, may be the machine's doing.
        is_steady = not any(each.player.stops or each.notes for each in self.sittings.values())
        return ExerciseResult(
            self.task.name,
            "passed" if all(check.status == "passed" for check in checks) else "failed",
            round(sum(check.points for check in checks), 2),
            checks=checks,
            repeatable=self.loading.is_repeatable and is_steady,
            notes=self.loading.notes + notes,
        )

    @functools.cached_property
    def file_runs(self) -> CheckResult:
        result = self.loading.load()
        self.used[FILE_RUNS] = self.loading.used
        return result

    def result(self, part: Part, check: Check) -> CheckResult:
        """Runs the check once, after those before it."""
        sitting = self.sittings[part]
        for each in sitting.checks[len(sitting.results) : sitting.checks.index(check) + 1]:
            result = CheckResult(name_of(part, each), each.kind, "skipped", each.description)
            sitting.results[each], result.max_points = result, self.worth[part][each]
            if self.file_runs.status == "passed":
                sitting.run(each, result)
            if result.status == "failed":
                self.describe(part, sitting.failed[each], result)
        return sitting.results[check]

    def blocker(self, part: Part) -> CheckResult | None:
        """The failure for which a check of this part was skipped."""
        sitting = self.sittings[part]
        if house_rules.BUILT_INS.name in sitting.player.breaches:
            return self.result(part, house_rules.BUILT_INS)
        results = [self.file_runs, *sitting.results.values()]
        return next((result for result in results if result.status == "failed"), None)

    def describe(self, part: Part, trial: Trial, result: CheckResult) -> None:
        assert trial.failure
        failure, reply = trial.failure, trial.last.reply
        libraries = frozenset().union(*map(imported_names, self.task.files.values()))
        self.used[result.name] = reply.used
        result.message = as_message(failure.message)
        if failure.mistake:
            result.mistake = as_message(failure.mistake)
            result.mistake_id = result.mistake.id
        result.example, result.location = example(part, trial, libraries), reply.location
        result.got, result.expected = told_apart(failure.got, failure.expected)
        result.printed = reply.printed[: self.room] or None
        self.room -= len(result.printed or "")


def checks_of(options: Options, part: Part) -> list[Check]:
    return transcript_of(options, part).checks(part)


def told_apart(*values: object) -> list[str | None]:
    """With more digits, where the usual ones are the same."""
    texts = [[None if v is NOTHING else brief(v, digits) for v in values] for digits in DIGITS]
    return next((pair for pair in texts if pair[0] != pair[1]), texts[0])


def is_same_error(trial: Trial, earlier: Trial) -> bool:
    """Saying it again would add nothing."""
    one, other = trial.last.reply, earlier.last.reply
    return bool(one.raised) and (one.raised, one.location) == (other.raised, other.location)
