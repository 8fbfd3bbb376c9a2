"""Gets a student's file into a worker, and says what went wrong on the way."""

from grader.checking.known_errors import known_error
from grader.checking.planning import MOST_NAMED, plan
from grader.checking.unreadable import PASSED_OVER, file_result
from grader.kit.student import Stopped
from grader.messages import Message
from grader.results import CheckResult
from grader.sandbox.watchdog import StoppedAtStep
from grader.sources import Task
from grader.worker.wire import Link, Reply

MOST_DROPPED = 3  # each may have taken all the time of one call


class Loading:
    """One exercise's. It loads again after a worker is replaced, and to clear the code's state."""

    def __init__(self, link: Link, task: Task, banned: list[str], exercises: list[str]) -> None:
        self.link = link
        self.request, self.left_out = plan(task, banned, exercises)
        self.notes = list(self.left_out)  # for the exercise's record
        self.used: list[str] = []  # the imported functions that ran
        self.is_repeatable = True
        self.dropped = 0

    def load(self) -> CheckResult:
        """The result of the check `file_runs`."""
        try:
            reply = self.send()
        except Stopped as stop:
            message = Message(
                "{what} This was while the file was being imported.", what=stop.message
            )
            return file_result(message, stop.mistake)
        failed = [
            Message(PASSED_OVER, where=where, error=error) for where, error in reply.passed_over
        ]
        self.notes[:] = [*dict.fromkeys(failed[:MOST_NAMED]), *self.left_out]
        if reply.raised is None:
            return file_result()
        self.used = reply.used
        message = Message("Importing your file raised {error}", error=reply.raised)
        return file_result(message, known_error(reply), reply.location, reply.printed or None)

    def send(self) -> Reply:
        """A statement that hangs or ends the process is from then on taken to have raised."""
        while True:
            try:
                return self.link(self.request)
            except Stopped as stop:
                self.is_repeatable = False
                may_drop = self.request.graded and self.dropped < MOST_DROPPED
                if not (may_drop and isinstance(stop, StoppedAtStep)):
                    raise
                stop.step.failure = f"Stopped: {stop.message} This was while the file was imported."
                self.dropped += 1
                self.link.restart()
