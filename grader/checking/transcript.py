"""A part's cases for one seed, drawn once, tried on the solution, and kept for every student."""

import functools
import lzma
from typing import Any

import hypothesis
import torch
from msgspec import Struct, msgpack

from grader.cache import Cache, grader_hash
from grader.checking import house_rules
from grader.checking.cases import Case, case_of, digest, in_float64, sliced, transposed, weight
from grader.checking.drawing import Drawing
from grader.checking.parts import authors_fault
from grader.checking.solutions import solution_of
from grader.checking.trial import Examiner, Trial
from grader.course import SEALED, Course
from grader.errors import CourseError
from grader.kit.part import Check, Part
from grader.kit.show import brief
from grader.options import Options
from grader.worker.values import map_tensors, tensors_in
from grader.worker.wire import SIMULATED

TELLING_CASES = 14  # of a check's drawn ones
DEVICE_CASES = 10
REPLAYED_CASES = 2  # in float64, and in other layouts; twice that for a basic check
UNFAIR_SHARE = 0.01  # of a check's drawn cases, which are left out if the solution fails them
ADVICE = {
    house_rules.DEVICE.name: " A probe has to make its tensors from its inputs, as with "
    "X.new_zeros(3) or module.to(X); or else leave this rule out with replay=.",
    house_rules.DTYPE.name: " If the check cannot run in float64, leave that out with replay=.",
}


class Group(Struct):
    """Cases of one check, the best example first, and the check or house rule that they mark."""

    check: str
    marks: str
    cases: list[Case]

    @property
    def telling(self) -> list[Case]:
        return [case for case in self.cases if case.is_telling]


class Transcript(Struct):
    groups: list[Group] = []
    unfair: list[str] = []  # what the solution failed, for `grade verify` to report

    @property
    def cases(self) -> list[Case]:
        return [case for group in self.groups for case in group.cases]

    def checks(self, part: Part) -> list[Check]:
        """The part's own, and then the house rules that apply to it."""
        apply = {group.marks for group in self.groups} | {house_rules.SIDE_EFFECTS.name}
        apply |= {house_rules.BUILT_INS.name} if part.banned else set()
        return [*part.checks, *(rule for rule in house_rules.RULES if rule.name in apply)]


def transcript_of(options: Options, part: Part) -> Transcript:
    return kept_transcript(options.course, part, options.seed, options.examples)


@functools.lru_cache(maxsize=100)
def kept_transcript(course: Course, part: Part, seed: int, examples: int | None) -> Transcript:
    if course.sealed:
        return msgpack.decode(unseal(course, part, "cases"), type=Transcript)
    terms = part.exercise, part.name, seed, examples, hypothesis.__version__, torch.__version__
    key = digest([grader_hash(), course.fingerprint(), repr(terms).encode()]).hex()
    cache = Cache.of_user()
    if not (data := cache.read(key)):
        transcript = Recorder(course, part, seed, examples).record()
        if not all(case.data for case in transcript.cases):
            return transcript
        cache.write(key, data := msgpack.encode(transcript))
    return msgpack.decode(data, type=Transcript)  # even when new: so it holds no tensors yet


def sealed_name(part: Part, what: str) -> str:
    return f"{SEALED}/{part.exercise}.{part.name}.{what}"


def unseal(course: Course, part: Part, what: str) -> bytes:
    file = course.folder / sealed_name(part, what)
    try:
        return lzma.decompress(file.read_bytes())
    except (OSError, lzma.LZMAError):
        raise CourseError(f"{file} is missing or damaged. Copy it from the handout.") from None


@functools.cache
def examiner_of(course: Course, part: Part) -> Examiner:
    if course.sealed:
        return Examiner(part, None)
    runner = functools.cache(lambda: solution_of(course, part.exercise).runner())
    return Examiner(part, lambda call: runner()(call))


class Recorder:
    def __init__(self, course: Course, part: Part, seed: int, examples: int | None) -> None:
        self.course, self.part, self.seed, self.examples = course, part, seed, examples
        self.examiner = examiner_of(course, part)
        self.transcript = Transcript()
        self.have_tensors: set[Case] = set()  # in each call, so another device makes a difference

    def record(self) -> Transcript:
        for check in self.part.checks:
            self.record_check(check)
        return self.transcript

    def record_check(self, check: Check) -> None:
        drawing = Drawing(self.part, check, self.seed, self.examples)
        with authors_fault(f"Drawing the inputs of {check.name} in {self.part.exercise}"):
            explicit, drawn = drawing.explicit_cases(), drawing.drawn_cases()
        weights = {case: weight(case.inputs) for case in explicit}
        weights |= {case: weight(d.inputs) + d.has_pattern for case, d in drawn}
        patterned = {case for case, d in drawn if d.has_pattern}
        usual, narrow = (
            sorted(
                (case for case, d in drawn if d.has_size_one == is_narrow), key=weights.__getitem__
            )
            for is_narrow in (False, True)
        )
        if not explicit and not usual:  # then a size of 1 is what this check is about
            usual, narrow = narrow, []
        if not explicit and not usual:
            raise CourseError(f"The check {check.name} of {self.part.exercise} has no case.")
        usual = self.solved(usual, check.name, spare=int(UNFAIR_SHARE * len(drawn)))
        narrow = self.solved(narrow, house_rules.SIZE_ONE.name)
        telling = most_telling(usual, patterned)
        for case in [
            *self.solved(explicit, check.name),
            *telling,
            *most_telling(narrow, patterned),
        ]:
            case.is_telling = True
        self.add(check, check.name, sorted(explicit + usual, key=weights.__getitem__))
        self.add(check, house_rules.SIZE_ONE.name, narrow)
        plain = [case for case in usual if case not in patterned]
        self.record_replays(check, telling, explicit, plain or usual or explicit)

    def record_replays(
        self, check: Check, telling: list[Case], explicit: list[Case], plain: list[Case]
    ) -> None:
        """Cases that a student has passed are tried again under each house rule's conditions."""
        count = REPLAYED_CASES * (1 + check.basic)
        deepest = sorted(plain, key=most_dimensions, reverse=True)[: count // 2]
        moved = [case for case in telling + explicit if case in self.have_tensors]
        replays = {
            house_rules.DTYPE.name: changed(spread(telling, count) + explicit, in_float64),
            house_rules.LAYOUT.name: changed(deepest, transposed) + changed(deepest, sliced),
            house_rules.DEVICE.name: [case.on(SIMULATED) for case in moved[:DEVICE_CASES]],
        }
        for rule in check.replay:
            self.add(check, rule, self.solved(replays[rule], rule))

    def add(self, check: Check, marks: str, cases: list[Case]) -> None:
        if cases:
            self.transcript.groups.append(Group(check.name, marks, cases))

    def solved(self, cases: list[Case], marks: str, spare: int = 0) -> list[Case]:
        """Those that the solution passes, each with its calls. It may fail `spare` of them."""
        assert self.examiner.solution
        kept = []
        for case in cases:
            trial = self.examiner.attempt(case, self.examiner.solution)
            breaches = (breach for _, breach in house_rules.breaches(trial, self.part))
            if failed := trial if trial.failure else next(breaches, None):
                self.transcript.unfair.append(self.complaint(failed, marks))
                if (spare := spare - 1) < 0:
                    raise CourseError(self.transcript.unfair[-1])
                continue
            case.calls = [exchange.call for exchange in trial.exchanges]
            case.passes.add(digest(exchange.reply.value for exchange in trial.exchanges))
            if all(tensors_in(exchange.arguments) for exchange in trial.exchanges):
                self.have_tensors.add(case)
            kept.append(case)
        return kept

    def complaint(self, trial: Trial, marks: str) -> str:
        rule = f", under the rule {marks}" if marks != trial.case.check else ""
        inputs = "".join(
            f"\n  {name} = {brief(value)}" for name, value in trial.case.inputs.items()
        )
        return (
            f"{self.course.solution_file(self.part.exercise)} fails its own check "
            f"{trial.case.check}{rule}: {trial.failure}{ADVICE.get(marks, '')}{inputs}"
        )


def most_telling(cases: list[Case], patterned: set[Case]) -> list[Case]:
    """Mistakes differ most on ordinary numbers, and the largest cases are slow."""
    plain = [case for case in cases if case not in patterned]
    pool = plain if len(plain) >= TELLING_CASES else cases
    return spread(pool[: max(TELLING_CASES, 2 * len(pool) // 3)], TELLING_CASES)


def most_dimensions(case: Case) -> int:
    return max((tensor.dim() for tensor in tensors_in(case.inputs)), default=0)


def spread(cases: list[Case], count: int) -> list[Case]:
    if len(cases) <= count:
        return cases
    return [cases[turn * len(cases) // count] for turn in range(count)]


def changed(cases: list[Case], change: Any) -> list[Case]:
    """Copies with each tensor changed, where that makes a difference."""
    copies = [case_of(case.check, case.seed, map_tensors(change, case.inputs)) for case in cases]
    pairs = zip(copies, cases, strict=True)
    return [copy for copy, case in pairs if copy.data != case.data or not copy.data]
