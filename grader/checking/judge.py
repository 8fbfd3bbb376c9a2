"""From a task to its result: a fresh worker, the checks, and the blame for an earlier exercise."""

import contextlib
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from grader.checking.unreadable import FILE_RUNS, screen
from grader.course import Course
from grader.options import Options
from grader.results import CheckResult, ExerciseResult
from grader.sandbox.launching import Host, open_host
from grader.sources import Task, task_for

if TYPE_CHECKING:
    from grader.sandbox.watchdog import Worker


class Judge:
    """Grades one task after another."""

    def __init__(self, options: Options, *, confined: bool = False) -> None:
        self.options, self.confined = options, confined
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
        if not self.host and self.confined:
            from grader.sandbox.confinement import confined_host

            self.host = confined_host(self.options.device)
        self.host = self.host or open_host()
        return self.host

    def hire(self, names: list[str]) -> "Worker":
        """A worker for any of these exercises. It starts its device without our waiting."""
        host = self.warm_up()

        from grader.kit.part import parts_of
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

        from grader.checking.session import draw_cases

        draw_cases(names, self.options)

    def __call__(self, task: Task) -> ExerciseResult:
        if result := screen(task, self.options):
            return result
        self.warm_up()
        try:
            result, used = self.examine(task)
            blame_earlier(self.options.course, task, result.failures, used, self)
            return result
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


def blame_earlier(
    course: Course,
    task: Task,
    failures: list[CheckResult],
    used: dict[str, list[str]],
    grade: Callable[[Task], ExerciseResult],
) -> None:
    """Sends the student to an earlier exercise whose own fault showed in this one."""
    for name in course.names[: course.names.index(task.name)]:
        involved = [
            (failure, functions)
            for failure in failures
            if (functions := functions_involved(name, failure, used.get(failure.name, [])))
            if name in task.files and not (failure.mistake or "").startswith("Fix ")
        ]
        if not involved:
            continue
        earlier = grade(task_for(name, task.files))
        for failure, functions in involved:
            if is_cause(course, earlier, failure, functions):
                why = "is not written yet" if earlier.status == "todo" else "fails its own checks"
                failure.mistake = f"Fix {name} first: this file uses it, and it {why}."


def functions_involved(name: str, failure: CheckResult, used: list[str]) -> set[str]:
    functions = {label.partition(".")[2] for label in used if label.startswith(f"{name}.")}
    return functions | ({FILE_RUNS} if (failure.location or "").startswith(f"{name}.py") else set())


def is_cause(
    course: Course, earlier: ExerciseResult, failure: CheckResult, functions: set[str]
) -> bool:
    """It is if it raised, is wrong on ordinary values, or breaks the very same rule.

    Its rarer faults count when nothing else explains the failure.
    """
    from grader.kit.part import parts_of

    if earlier.status == "todo" or earlier.failures and FILE_RUNS in functions:
        return True
    parts = parts_of(course, earlier.name)
    for own in earlier.failures:
        function, _, check = own.name.rpartition(".")
        [part] = [part for part in parts if part.name == function] or parts[:1]
        is_basic = any(declared.basic for declared in part.checks if declared.name == check)
        is_same = check == failure.name.rpartition(".")[2] or own.kind == failure.kind == "gradient"
        is_rare = own.kind != "contract" and not failure.mistake
        if part.name in functions and (is_basic or is_same or is_rare):
            return True
    return False
