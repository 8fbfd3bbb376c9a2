"""`grade watch`: a warm judge that grades each file as it is saved."""

import contextlib
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from grader.cache import Cache, key_of
from grader.checking.judge import Judge
from grader.errors import Cancelled, UsageError
from grader.intake.finding import settle
from grader.intake.workbooks import Files, assigned
from grader.messages import Message
from grader.options import Options
from grader.results import ExerciseResult, Report
from grader.sources import Task
from grader.student import guidance
from grader.student.check import print_json
from grader.student.hint import show_hint
from grader.student.keys import key_presses
from grader.student.saves import Saves, course_stamps
from grader.student.tryout import has_tryout, show_tryout
from grader.views import terminal

POLL_SECONDS = 0.015
COURSE_SECONDS = 1  # between two looks at the course, while nothing is graded
KEYS = Message("Watching for saves.   h: hint   l: list   r: run again   q: quit")


class CourseChanged(Exception):
    """This process has the old checks and solutions, so its verdicts would be stale."""


class Watch:
    def __init__(
        self, folder: Path, judge: Judge, read_key: Callable[[], str], as_json: bool
    ) -> None:
        self.folder, self.judge, self.read_key, self.as_json = folder, judge, read_key, as_json
        self.course = judge.options.course
        self.names = assigned(self.course, folder)
        self.saves = Saves(folder, judge.options)
        self.cache = Cache.of_user()
        self.results: dict[str, ExerciseResult] = {}  # only those that are up to date
        self.graded: list[str] = []  # in the last run, the saved file first
        self.key = ""
        self.is_grading = False  # anything else gives way to a key
        self.is_ready = True  # False while there are cases to draw
        self.course_stamps, self.looked_at = course_stamps(self.course), time.monotonic()
        judge.is_cancelled = self.is_overtaken

    def is_overtaken(self) -> bool:
        self.key = self.key or self.read_key()
        return self.key == "q" or bool(self.key and not self.is_grading) or self.saves.happened()

    def loop(self) -> None:
        self.judge.get_ready(self.names)
        self.saves.take()
        while (key := self.key or self.read_key()) != "q":
            self.key = ""
            with contextlib.suppress(Cancelled):
                self.step(key)
            time.sleep(POLL_SECONDS)
            if time.monotonic() > self.looked_at + COURSE_SECONDS:
                self.look_at_course()

    def look_at_course(self) -> None:
        self.looked_at = time.monotonic()
        if course_stamps(self.course) != self.course_stamps:
            raise CourseChanged

    def get_ready(self) -> None:
        """The first time ever this takes a while, so the exercise in hand comes first."""
        at = self.names.index(self.current().name)
        self.judge.get_ready(self.names[at:] + self.names[:at])
        self.is_ready = not self.is_overtaken()

    def step(self, key: str) -> None:
        if affected := self.affected():
            self.run(affected)
        elif waiting := [name for name in self.names if name not in self.results]:
            self.run(waiting)  # at the start, and after a run that was cut short
        if key == "r":
            self.run([self.current().name], remember=False)
        elif key == "h" and not self.as_json:
            terminal.say()
            current = self.current()
            upcoming = self.results.get(guidance.first_to_fix(current), current)
            show_hint(self.course, self.folder, upcoming)
        elif key == "l" and not self.as_json:
            terminal.console().clear()
            terminal.show_table(self.report(), self.saves.files)
            terminal.say(f"\n{KEYS}", "dim")
        if not self.is_ready:
            self.get_ready()

    def affected(self) -> list[str]:
        """The saved exercises, and then those that import a saved file, or did before."""
        before = self.saves.files
        try:
            saved = self.saves.take()
        except UsageError:  # on Windows, a file cannot be read while it is being saved
            return []
        if not saved:
            return []
        after = self.saves.files
        importers = [n for n in self.names if saved & (paths_of(n, before) | paths_of(n, after))]
        return sorted(importers, key=lambda name: after.file(name) not in saved)

    def run(self, names: list[str], *, remember: bool = True) -> None:
        if not self.as_json:  # what is on the screen is out of date, and a run may hang
            terminal.say(Message("Grading ..."))
        for name in names:
            self.results.pop(name, None)
        self.is_grading, self.is_ready = True, False
        for name in names:
            versions = self.saves.files.work.versions(name)
            self.results[name] = settle(versions, (self.grade(v.task, remember) for v in versions))
        self.graded = [] if names == self.names else names
        self.is_grading = False
        self.look_at_course()
        self.show(remember)

    def grade(self, task: Task, remember: bool) -> ExerciseResult:
        key = key_of(task, self.judge.options)
        if not (result := self.cache.get(key) if remember else None):
            result = self.judge(task)
            self.look_at_course()  # before the result is kept under the old course's key
            if result.checks:
                self.cache.put(key, result)
        return result

    def report(self) -> Report:
        results = (self.results[name] for name in self.names if name in self.results)
        return Report.of(results, device=self.judge.options.device, seed=self.judge.options.seed)

    def current(self) -> ExerciseResult:
        """What the student is working on: what they just saved, or else what comes next."""
        latest = [self.results[name] for name in self.graded if name in self.results]
        failed = [result for result in self.results.values() if result.failures]
        everything = [*latest, *failed, *self.report().exercises]
        return next((result for result in everything if result.status != "passed"), everything[0])

    def show(self, remember: bool) -> None:
        if self.as_json:
            print_json(self.report())
            return
        current, files = self.current(), self.saves.files
        # The saved file, or at the start the one in hand.
        tried = {
            files.file(n): n for n in self.graded[:1] or [current.name] if has_tryout(files, n)
        }
        with terminal.console() as console:  # in one write, so that it does not flicker
            console.clear()
            for name in self.graded:
                console.print(terminal.row(self.results[name], files))
            terminal.show_current(current, files)
            terminal.show_notes([self.results[name] for name in self.graded], files, tried)
            terminal.say(f"\n{terminal.summary(self.report())}")
            guidance.show_unlocked(self.graded, self.results, files)
            upcoming = guidance.next_exercise(current, self.results, files)
            guidance.show_next_step(upcoming, self.results, files)
            terminal.say(KEYS, "dim")
        for name in tried.values():
            show_tryout(self.judge, files.task(name), self.cache if remember else None)


def paths_of(name: str, files: Files) -> set[Path]:
    """Every file that the exercise's verdict rests on."""
    modules = {module for version in files.work.versions(name) for module in version.task.files}
    return {
        files.path / s.path for module in modules for s in files.work.candidates.get(module, [])
    }


def watch(folder: Path, options: Options, *, as_json: bool) -> int:
    if not as_json:
        terminal.say(Message("Starting torch ..."))
    try:
        with Judge(options) as judge, key_presses() as read_key:
            Watch(folder, judge, read_key, as_json).loop()
    except KeyboardInterrupt:
        pass
    except CourseChanged:
        if sys.platform == "win32":  # there, the shell would take the terminal back
            raise UsageError(Message("The course has changed. Run `grade watch` again.")) from None
        print(Message("The course has changed. Starting again."), file=sys.stderr, flush=True)
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
    return 0
