"""Results in a terminal. Status is always said in words; colour only repeats it."""

import functools
import io
import os
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.text import Text

from grader.course import Course
from grader.results import ExerciseResult, Report
from grader.views.text import WIDTH, plain, points, report_sections

T = TypeVar("T")
URGENCY = ["error", "failed", "todo", "missing", "passed"]
WORDS = {"todo": "to do", "error": "not graded"}
COLOURS = {"passed": "green", "failed": "red", "error": "magenta", "missing": "yellow"}
SECTION_STYLES = {"Heading": "bold", "Problem": "red", "Likely": "yellow", "Example": "cyan"}


@functools.cache
def console() -> Console:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a GBK console cannot show every character
        sys.stdout.reconfigure(errors="backslashreplace")
    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str = "", style: str = "") -> None:
    console().print(plain(text), style=style or None)


def track(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """A progress bar on standard error. It has no thread, so that forking stays safe."""
    if total < 2 or not sys.stderr.isatty():
        yield from items
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = description, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(
        *columns,
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as progress:
        bar = progress.add_task(description, total=total)
        progress.refresh()
        for item in items:
            progress.update(bar, advance=1, refresh=True)
            yield item


def show_table(course: Course, report: Report) -> None:
    results = {result.name: result for result in report.exercises}
    for chapter in course.chapters:
        if listed := [results[name] for name in chapter.exercises if name in results]:
            done = sum(result.status == "passed" for result in listed)
            say(f"{chapter.name}: {done} of {len(listed)} passed", "bold")
            for result in listed:
                console().print(row(result))
    say()
    say(summary(report))


def row(result: ExerciseResult) -> Text:
    line = Text(f"  {result.name:<24}")
    line.append(f"{WORDS.get(result.status, result.status):<8}", COLOURS.get(result.status, "dim"))
    if result.checks:
        line.append(f"{points(result.score):>5}/{result.max_score}")
    if names := ", ".join(check.name for check in result.failures):
        line.append(f"  {textwrap.shorten(names, WIDTH - len(line) - 2, placeholder=' ...')}")
    line.rstrip()
    return line


def summary(report: Report) -> str:
    done, total = sum(r.status == "passed" for r in report.exercises), len(report.exercises)
    bar = ("#" * (20 * done // total)).ljust(20, "-")
    score = f"{points(report.score)} of {report.max_score} points"
    return f"[{bar}] {done} of {total} passed, {score} (device {report.device})"


def show_failure(result: ExerciseResult) -> None:
    say()
    if result.error:
        say(f"The grader broke on {result.name}. That is not your mistake, and not a zero:", "bold")
        say(result.error)
        return
    for label, text in report_sections(result.name, result.failures):
        say(text, SECTION_STYLES.get(label, ""))


def show_next_step(result: ExerciseResult, folder: Path) -> None:
    """`result` is the exercise to work on. If even that has passed, all have."""
    file = shortest(folder / f"{result.name}.py")
    if result.status == "passed":
        say("Everything here passes. Well done!", "green")
    elif result.status == "missing":
        say(f"Next: {file} is missing. `grade reset {result.name}` writes it anew.")
    elif result.status != "error":
        say(f"Next: fix {file}" if result.failures else f"Next: read {file}, and fill it in.")


def show_report(course: Course, report: Report, folder: Path) -> None:
    show_table(course, report)
    current = min(report.exercises, key=lambda result: URGENCY.index(result.status))
    if current.error or current.failures:
        show_failure(current)
    say()
    show_next_step(current, folder)
    if current.status in ("failed", "todo"):
        # Whoever came through make has no `grade` on their PATH.
        command = "make hint EX=" if "MAKELEVEL" in os.environ else "grade hint "
        say(f"For a hint: {command}{current.name}")


def shortest(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
