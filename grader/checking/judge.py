"""From a task to its result: a fresh worker, the checks, and the blame for an earlier exercise."""

import contextlib
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from grader.checking.blame import blame_earlier
from grader.checking.unreadable import screen
from grader.errors import CourseError
from grader.options import Options
from grader.results import ExerciseResult
from grader.sandbox.launching import Host, open_host
from grader.sources import Task

if TYPE_CHECKING:
    from grader.sandbox.watchdog import Worker


class Judge:
    """Grades one task after another."""

    def __init__(self, options: Options, open_host: Callable[[], Host] = open_host) -> None:
        self.options, self.open_host = options, open_host
        self.is_cancelled: Callable[[], bool] = lambda: False
        self.host: Host | None = None
        self.ready: Worker | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if host := self.host:
            self.host, ready, self.ready = None, self.ready, None
            with contextlib.suppress(OSError):
                if ready:
                    ready.__exit__()
                host.close()

    def warm_up(self) -> Host:
        """The host comes before the checks are imported, so that no worker holds them."""
        self.host = self.host or self.open_host()
        return self.host

    def hire(self, names: list[str]) -> "Worker":
        """A worker for any of these exercises. It starts its device without our waiting."""
        host = self.warm_up()

        from grader.checking.parts import parts_of
        from grader.sandbox.watchdog import Worker

        preload = [
            module
            for name in names
            for part in parts_of(self.options.course, name)
            for module in part.preload
        ]
        return Worker(host.start(preload), self.options, lambda: self.is_cancelled())

    def get_ready(self, names: list[str]) -> None:
        """Does now what would slow the next verdict on any of these exercises."""
        self.ready = self.ready or self.hire(names)

        from grader.checking.parts import parts_of
        from grader.checking.transcript import transcript_of

        for part in (part for name in names for part in parts_of(self.options.course, name)):
            if not self.is_cancelled():  # the first time ever, drawing takes a while
                transcript_of(self.options, part)

    def __call__(self, task: Task) -> ExerciseResult:
        if result := screen(task, self.options):
            return result
        self.warm_up()
        try:
            result, used = self.examine(task)
            blame_earlier(self.options.course, task, result.failures, used, self)
            return result
        except CourseError as error:
            return broken(task.name, f"The course is broken, for its author to mend. {error}")
        except Exception:
            self.__exit__()  # the host may be what broke
            return broken(task.name, traceback.format_exc())

    def examine(self, task: Task) -> tuple[ExerciseResult, dict[str, list[str]]]:
        from grader.checking.session import Session
        from grader.sandbox.watchdog import Workers

        worker, self.ready = self.ready or self.hire([task.name]), None
        with Workers(worker, lambda: self.hire([task.name])) as link:
            session = Session(task, self.options, link)
            return session.grade(), session.used


def broken(name: str, error: str) -> ExerciseResult:
    return ExerciseResult(name, "error", None, error=error, repeatable=False)
