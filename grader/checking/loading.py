"""Gets a student's file into a worker, and says what went wrong on the way."""

from grader.checking.common_mistakes import known_error
from grader.checking.unreadable import file_result
from grader.kit.student import Stopped, said
from grader.messages import Message
from grader.results import CheckResult
from grader.sources import Task
from grader.worker.wire import Link, Load


class Loading:
    """One exercise's. It loads again after a worker is replaced, and to clear the code's state."""

    def __init__(self, link: Link, task: Task, banned: list[str], exercises: list[str]) -> None:
        self.link = link
        self.request = Load(task.name, task.files, banned, exercises)
        self.notes: list[Message] = []  # for the exercise's record
        self.used: list[str] = []  # the imported functions that ran
        self.is_repeatable = True

    def load(self) -> CheckResult:
        """The result of the check `file_runs`."""
        try:
            reply = self.link(self.request)
        except Stopped as stop:
            self.is_repeatable = False
            message = f"{stop.message} This was while the file was being imported."
            return file_result(message, stop.mistake)
        if reply.raised is None:
            return file_result()
        self.used = reply.used
        message = said(reply.raised).replace("Your code", "Importing your file", 1)
        return file_result(message, known_error(reply), reply.location, reply.printed or None)
