"""An exercise's checks as pytest items. They run in pytest's process, so that debuggers work."""

import bdb
import functools
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType
from typing import Any

import pytest

from grader.arguments import options_of
from grader.checking.blame import blame_earlier
from grader.checking.parts import name_of, parts_of
from grader.checking.session import Session, checks_of
from grader.checking.unreadable import FILE_RUNS, file_result, screen
from grader.course import find_course
from grader.intake.workbooks import Files
from grader.kit.part import Check, Part
from grader.messages import Message
from grader.results import CheckResult, ExerciseResult
from grader.sources import Task
from grader.views.text import failure_text
from grader.worker.runner import Runner
from grader.worker.wire import Prepare


class ExerciseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        self.options = options_of(find_course(above=self.path.parent))
        self.reported: set[str] = set()
        self.runners: dict[str, Runner] = {}  # by exercise
        yield CheckItem.from_parent(self, name=FILE_RUNS)
        for part in parts_of(self.options.course, self.path.stem):
            for check in checks_of(self.options, part):
                name = name_of(part, check)
                yield CheckItem.from_parent(self, name=name, target=(part, check))

    def open_session(self, task: Task) -> Session:
        runner = Runner(folder=self.path.parent, echo=self.config.getoption("capture") == "no")
        runner.interruptions = (KeyboardInterrupt, bdb.BdbQuit, pytest.exit.Exception)
        runner(Prepare(self.options.limits, self.options.device))
        self.runners[task.name] = runner
        return Session(task, self.options, runner)

    @functools.cached_property
    def grading(self) -> Session:
        files = Files(self.path.parent, self.options.limits, self.options.course, [self.path])
        return self.open_session(files.task(self.path.stem))

    def grade_earlier(self, task: Task) -> ExerciseResult:
        return screen(task, self.options) or self.open_session(task).grade()

    def verdict(self, target: tuple[Part, Check] | None) -> CheckResult:
        """The check's own result or, if it could not be tried, the failure that was in its way."""
        session = self.grading
        if screened := screen(session.task, self.options):
            todo = Message("{file} is not started yet. Fill in its stub.", file=self.path.name)
            return screened.failures[0] if screened.failures else file_result(todo)
        result = session.result(*target) if target else session.file_runs
        if target and result.status == "skipped":
            result = session.blocker(target[0]) or result
        if result.status == "failed":
            blame_earlier(
                self.options.course, session.task, [result], session.used, self.grade_earlier
            )
        return result


def down_to(location: str, stack: TracebackType | None, runner: Runner) -> TracebackType | None:
    """The student's own frames, as far as the line that the report names."""
    own = [(frame, line) for frame, line in traceback.walk_tb(stack) if runner.is_own_line(frame)]
    named = [k for k, each in enumerate(own, 1) if location.endswith(runner.loader.place(*each))]
    shortened = None
    for frame, line in reversed(own[: max(named, default=None)]):
        shortened = TracebackType(shortened, frame, frame.f_lasti, line)
    return shortened


class CheckItem(pytest.Item):
    def __init__(self, *, target: tuple[Part, Check] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.target = target
        self.failure: CheckResult | None = None

    def runtest(self) -> None:
        file = self.parent
        assert isinstance(file, ExerciseFile)
        result = file.verdict(self.target)
        if result.status == "passed":
            return
        if result.name != self.name and result.name in file.reported:
            pytest.skip(f"waits for {result.name}")
        file.reported.add(result.name)
        self.failure = result
        runner = file.runners[file.path.stem]
        if self.config.getoption("usepdb") and result.location and runner.error:
            stack = down_to(result.location, runner.error.__traceback__, runner)
            raise AssertionError(failure_text(result)).with_traceback(stack)
        pytest.fail(failure_text(result), pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if not self.failure:
            return super().repr_failure(excinfo, style)
        shown = excinfo.getrepr(style="value", chain=False)
        if shown.reprcrash:  # the line in pytest's summary
            shown.reprcrash.message = self.failure.message or ""
        return shown

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.stem}: {self.name}"
