"""The known wrong answers that a student's is compared with: run here, or recorded in a handout."""

import functools
import itertools
from collections.abc import Callable
from typing import Protocol

from msgspec import Struct, msgpack

from grader.checking.cases import Case, digest
from grader.checking.solutions import go_together, wrong_answer
from grader.checking.transcript import Group, examiner_of, unseal
from grader.checking.trial import Examiner, Trial
from grader.course import Course
from grader.errors import CourseError
from grader.kit.part import Mistake, Part
from grader.kit.student import Send
from grader.messages import Message
from grader.options import Options
from grader.worker.wire import Reply

FIRST_FAILURES = 3  # rounding may decide which of them a student's version fails first


class Suspect(Protocol):
    @property
    def messages(self) -> list[Message]:
        """One for each of its slips."""

    def trial(self, case: Case) -> Trial: ...

    def is_early_failure(self, group: Group, case: Case) -> bool:
        """Whether this is among the first cases of the group that it fails."""


class LiveSuspect:
    def __init__(self, course: Course, part: Part, *mistakes: Mistake) -> None:
        self.course, self.part, self.mistakes = course, part, mistakes
        self.messages = [mistake.message for mistake in mistakes]
        self.trial: Callable[[Case], Trial] = functools.lru_cache(maxsize=64)(self.attempt)

    @functools.cached_property
    def send(self) -> Send:
        try:
            return wrong_answer(self.course, self.part, *self.mistakes)
        except CourseError:
            if len(self.mistakes) == 1:
                raise
            return lambda call: Reply(raised="these two edits do not go together")

    def attempt(self, case: Case) -> Trial:
        trial = examiner_of(self.course, self.part).attempt(case, self.send)
        return trial if trial.failure else Trial(case, [])

    def early_failures(self, cases: list[Case]) -> list[Case]:
        failures = (case for case in cases if self.trial(case).failure)
        return list(itertools.islice(failures, FIRST_FAILURES))

    def is_early_failure(self, group: Group, case: Case) -> bool:
        return case in self.early_failures(group.cases[: group.cases.index(case) + 1])


class Conduct(Struct):
    """A wrong answer's replies on the cases that it failed, by `key_of` each case."""

    messages: list[str]
    replies: dict[bytes, list[Reply]] = {}
    early: list[bytes] = []


class SealedSuspect:
    def __init__(self, examiner: Examiner, conduct: Conduct) -> None:
        self.examiner, self.conduct = examiner, conduct
        self.messages = list(map(Message, conduct.messages))

    def trial(self, case: Case) -> Trial:
        if not (recorded := self.conduct.replies.get(key_of(case))):
            return Trial(case, [])
        replies = itertools.chain(recorded, itertools.repeat(recorded[-1]))
        return self.examiner.attempt(case, lambda call: next(replies))

    def is_early_failure(self, group: Group, case: Case) -> bool:
        return key_of(case) in self.conduct.early


def key_of(case: Case) -> bytes:
    return digest([case.check.encode(), case.seed.to_bytes(8), case.data])[:6]


def suspects_of(options: Options, part: Part) -> list[Suspect]:
    course = options.course
    return [*sealed_suspects(course, part)] if course.sealed else [*live_suspects(course, part)]


@functools.cache
def sealed_suspects(course: Course, part: Part) -> list[SealedSuspect]:
    conducts = msgpack.decode(unseal(course, part, "mistakes"), type=list[Conduct])
    return [SealedSuspect(examiner_of(course, part), conduct) for conduct in conducts]


@functools.cache
def live_suspects(course: Course, part: Part) -> list[LiveSuspect]:
    """Each mistake, and then each pair of edits, in their first variants."""
    edits = {mistake.message: mistake for mistake in reversed(part.mistakes) if mistake.edit}
    pairs = itertools.combinations(reversed(edits.values()), 2)
    return [
        *(LiveSuspect(course, part, mistake) for mistake in part.mistakes),
        *(LiveSuspect(course, part, *pair) for pair in pairs if go_together(course, part, *pair)),
    ]
