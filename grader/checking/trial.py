"""One check tried on one case."""

import functools
import traceback
from dataclasses import dataclass

from grader.checking.cases import Case, digest
from grader.checking.parts import authors_fault
from grader.kit.part import Part
from grader.kit.student import Exchange, Failure, Reference, Send, Student
from grader.worker.wire import Call, Reply


@dataclass(eq=False)
class Trial:
    case: Case
    exchanges: list[Exchange]  # none if its replies were known to pass
    failure: Failure | None = None
    site: tuple[int, ...] = ()  # the lines of the check that led to the failure
    watched: str | None = None  # an argument for the example to print afterwards

    @property
    def last(self) -> Exchange:
        return self.exchanges[-1]


@dataclass
class Examiner:
    """Runs a part's checks. `solution` answers for the reference, except in a sealed handout."""

    part: Part
    solution: Send | None

    def attempt(self, case: Case, send: Send) -> Trial:
        check = self.part.check_called(case.check)
        assert check.body
        student = Student(send, self.part, device=case.device, seed=case.seed)
        extra = {}
        if check.asks_reference:
            ask = functools.partial(self.ask_reference, case)
            extra["reference"] = Reference(ask, self.part, device="cpu", seed=case.seed)
        with authors_fault(f"The check {check.name} of {self.part.exercise}"):
            try:
                check.body(student, **extra, **case.inputs)
            except Failure as failure:
                if not student._exchanges:
                    raise RuntimeError(f"it failed before any call: {failure}") from failure
                site = tuple(line for _, line in traceback.walk_tb(failure.__traceback__))
                return Trial(case, student._exchanges, failure.with_traceback(None), site)
        return Trial(case, student._exchanges)

    def ask_reference(self, case: Case, call: Call) -> Reply:
        """Its first replies for a case are kept in it. Each call's seed tells its turn."""
        turn, asked = call.seed - case.seed, digest_of(call)
        if not self.solution:  # another torch may round the arguments differently
            return Reply(case.references[turn][1])
        if turn < len(case.references) and case.references[turn][0] == asked:
            return Reply(case.references[turn][1])
        reply = self.solution(call)
        if turn == len(case.references) and not reply.raised:
            case.references.append((asked, reply.value))
        return reply


def digest_of(call: Call) -> bytes:
    return digest([call.body.encode(), *call.arguments.values()])
