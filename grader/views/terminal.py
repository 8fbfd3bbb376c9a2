"""Results in a terminal. Status is always said in words; colour only repeats it."""

import functools
import io
import sys
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.text import Text

from grader import sources
from grader.checking.unreadable import NOT_RUN, OTHERS_NOT_RUN
from grader.intake.workbooks import Files
from grader.messages import Message
from grader.results import ExerciseResult, Report
from grader.views.text import (
    WIDTH,
    is_under_way,
    labelled,
    padded,
    plain,
    points,
    progress_text,
    report_sections,
)

T = TypeVar("T")
WORDS = {
    "passed": Message("passed"),
    "failed": Message("failed"),
    "todo": Message("to do"),
    "missing": Message("missing"),
    "error": Message("not graded"),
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


def still_to_write(result: ExerciseResult, files: Files) -> list[str]:
    """Of an exercise that is half written, and has no other fault."""
    if not is_under_way(result):
        return []
    return sources.unwritten(files.course.stub(result.name), files[result.name])


def row(result: ExerciseResult, files: Files) -> Text:
    word = WORDS["error" if result.score is None else result.status]
    line = Text(f"  {padded(result.name, 24)}")
    if left := still_to_write(result, files):
        total = len(sources.left_to_do(files.course.stub(result.name)))
        written = Message("started  {done} of {total} written", done=total - len(left), total=total)
        return line.append(written, "yellow")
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


def show_current(result: ExerciseResult, files: Files) -> None:
    if left := still_to_write(result, files):
        total = len(sources.left_to_do(files.course.stub(result.name)))
        say(f"\n{progress_text(result.name, left, total)}")
    elif result.error or result.failures:
        show_failure(result)


def show_notes(results: list[ExerciseResult], files: Files, tried_out: Container[Path]) -> None:
    """Each once, though several exercises of one file have it. A file that is tried out runs."""
    started = [result for result in results if result.checks]
    choices = [note for result in started for note in files.work.explain_choice(result.name)]
    notes = [*files.unreadable, *choices]
    for result in started:
        untrue = (NOT_RUN, OTHERS_NOT_RUN) if files.file(result.name) in tried_out else ()
        notes += [note for note in result.notes if note.template not in untrue]
    if notes:
        say()
    for note in dict.fromkeys(notes):
        say(labelled("Note", note), "dim")


def shortest(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
