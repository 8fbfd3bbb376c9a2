"""Results in a terminal. Status is always said in words; colour only repeats it."""

import functools
import io
import os
import shlex
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.text import Text

from grader.intake.workbooks import Files
from grader.messages import Message
from grader.results import ExerciseResult, Report
from grader.views.text import WIDTH, labelled, padded, plain, points, report_sections

T = TypeVar("T")
URGENCY = ["error", "failed", "todo", "missing", "passed"]
WORDS = {
    "passed": Message("passed"),
    "failed": Message("failed"),
    "todo": Message("to do"),
    "missing": Message("missing"),
    "error": Message("not graded"),
}
NEXT_STEPS = {
    "failed": "Next: fix {file}",
    "todo": "Next: read {file}, and fill it in.",
    "missing": "Next: {file} is missing. `grade reset {name}` writes it anew.",
    "unclear": "Next: keep {name} in one file, or name the file that you mean: `grade FILE`.",
}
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


def show_table(report: Report, files: Files) -> None:
    results = {result.name: result for result in report.exercises}
    for chapter in files.course.chapters:
        if listed := [results[name] for name in chapter.exercises if name in results]:
            done = sum(result.status == "passed" for result in listed)
            template = "{chapter}: {done} of {total} passed"
            say(Message(template, chapter=chapter.name, done=done, total=len(listed)), "bold")
            for result in listed:
                console().print(row(result, files))
    say()
    say(summary(report))


def row(result: ExerciseResult, files: Files) -> Text:
    word = WORDS["error" if result.score is None else result.status]
    line = Text(f"  {padded(result.name, 24)}")
    line.append(padded(word, 8), COLOURS.get(result.status, "dim"))
    if result.checks:
        line.append(f"{points(result.score):>5}/{result.max_score}")
    if (file := files.file(result.name).name) != f"{result.name}.py" and result.checks:
        line.append(f"  {plain(file)}", "dim")
    line.append(f"  {', '.join(check.name for check in result.failures)}")
    line.rstrip()
    if line.cell_len > WIDTH:
        line.truncate(WIDTH - len(" ..."))
        line.append(" ...")
    return line


def summary(report: Report) -> str:
    done, total = sum(r.status == "passed" for r in report.exercises), len(report.exercises)
    return Message(
        "[{bar}] {done} of {total} passed, {score} of {most} points (device {device})",
        bar=("#" * (20 * done // total)).ljust(20, "-"),
        done=done,
        total=total,
        score=points(report.score),
        most=report.max_score,
        device=report.device,
    )


def show_failure(result: ExerciseResult) -> None:
    say()
    if result.status == "error":
        template = "The grader broke on {name}. That is not your mistake, and not a zero:"
        say(Message(template, name=result.name), "bold")
        say(result.error or "")
    elif result.error:
        template = "Two files could be meant for {name}: {outcomes}"
        say(labelled("Problem", Message(template, name=result.name, outcomes=result.error)), "red")
    else:
        for label, text in report_sections(result.name, result.failures):
            say(text, SECTION_STYLES.get(label, ""))


def show_notes(results: list[ExerciseResult], files: Files) -> None:
    """Each once, though several exercises of one file have it."""
    started = [result for result in results if result.checks]
    choices = [note for result in started for note in files.work.explain_choice(result.name)]
    notes = [*files.unreadable, *choices, *(note for result in started for note in result.notes)]
    if notes:
        say()
    for note in dict.fromkeys(notes):
        say(labelled("Note", note), "dim")


def show_next_step(result: ExerciseResult, file: Path) -> None:
    """`result` is the exercise to work on. If even that has passed, all have."""
    if result.status == "passed":
        say(Message("Everything here passes. Well done!"), "green")
    elif result.status != "error":
        template = NEXT_STEPS["unclear" if result.score is None else result.status]
        say(Message(template, file=shortest(file), name=result.name))


def show_report(report: Report, files: Files) -> None:
    show_table(report, files)
    current = min(report.exercises, key=lambda r: (r.score is not None, URGENCY.index(r.status)))
    if current.error or current.failures:
        show_failure(current)
    show_notes([current] if current.failures else report.exercises, files)
    say()
    show_next_step(current, files.file(current.name))
    if current.status in ("failed", "todo"):
        # Whoever came through make has no `grade` on their PATH.
        command = "make hint EX=" if "MAKELEVEL" in os.environ else "grade hint "
        command += shlex.join([current.name, *elsewhere(files.path)])
        say(Message("For a hint: {command}", command=command))


def elsewhere(folder: Path) -> list[str]:
    """The option that leads to a folder other than the workbook's own."""
    return [] if folder.name == "exercises" else ["--dir", str(shortest(folder))]


def shortest(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
