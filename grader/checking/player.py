"""Plays recorded cases to a student's code: the calls go ahead, and the checks read the replies."""

import itertools
from collections.abc import Iterator

from grader.checking import house_rules
from grader.checking.cases import Case, digest
from grader.checking.loading import Loading
from grader.checking.trial import Examiner, Trial
from grader.kit.student import Stopped
from grader.worker.wire import Call, Link, Reply

BATCHES = (4, 28, 96)  # most wrong answers fail in the first; the last size repeats
KNOWN_PASSES = 12  # a case's memory of right replies. A class has few that differ


class Line:
    """The link to the student's file, which is loaded again in a fresh worker after a stop."""

    def __init__(self, link: Link, loading: Loading) -> None:
        self.link, self.loading = link, loading
        self.is_down = False

    def reload(self) -> None:
        if self.is_down:
            self.link.restart()
        self.is_down = False
        self.loading.load()

    def ask(self, calls: list[Call]) -> list[Reply | Stopped]:
        """A reply for each call, up to one that stopped the worker."""
        if self.is_down:
            self.reload()
        replies: list[Reply | Stopped] = []
        try:
            replies.extend(self.link.stream(calls) if calls else [])
        except Stopped as stop:
            self.is_down = True
            replies.append(stop)
        return replies


class Player:
    def __init__(self, line: Line, examiner: Examiner) -> None:
        self.line, self.examiner = line, examiner
        self.history: list[Case] = []
        self.breaches: dict[str, Trial] = {}  # by house rule, whichever check was being tried
        self.stops = 0

    def play(self, cases: list[Case]) -> Iterator[Trial]:
        sizes, rest = itertools.chain(BATCHES, itertools.repeat(BATCHES[-1])), iter(cases)
        while batch := list(itertools.islice(rest, next(sizes))):
            replies = iter(self.ask([call for case in batch for call in case.calls]))
            for case in batch:
                own = list(itertools.islice(replies, len(case.calls)))
                self.history.append(case)
                yield Trial(case, []) if self.is_known_to_pass(case, own) else self.judge(case, own)

    def play_one(self, case: Case) -> Trial:
        """With its exchanges, even if it passes."""
        return self.judge(case, [])

    def ask(self, calls: list[Call]) -> list[Reply | Stopped]:
        replies = self.line.ask(calls)
        self.stops += self.line.is_down
        return replies

    def judge(self, case: Case, replies: list[Reply | Stopped]) -> Trial:
        ahead = zip(case.calls, replies, strict=False)

        def send(call: Call) -> Reply:
            recorded, reply = next(ahead, (None, None))
            if reply is None or call != recorded:
                [reply] = self.ask([call])
            if isinstance(reply, Stopped):
                raise reply
            return reply

        trial = self.examiner.attempt(case, send)
        if isinstance(trial.failure, Stopped) and not self.line.is_down:  # it garbled a reply
            self.line.is_down, self.stops = True, self.stops + 1
        breaches = list(house_rules.breaches(trial, self.examiner.part))
        for rule, breach in breaches:
            self.breaches.setdefault(rule.name, breach)
        is_as_recorded = [exchange.call for exchange in trial.exchanges] == case.calls
        if (
            is_as_recorded
            and not trial.failure
            and not breaches
            and len(case.passes) < KNOWN_PASSES
        ):
            case.passes.add(digest(exchange.reply.value for exchange in trial.exchanges))
        return trial

    def is_known_to_pass(self, case: Case, replies: list[Reply | Stopped]) -> bool:
        """A check sees only the replies, so the same ones pass again."""
        values = [
            reply.value
            for reply in replies
            if isinstance(reply, Reply) and not house_rules.is_suspect(reply, self.examiner.part)
        ]
        return len(values) == len(case.calls) and digest(values) in case.passes
