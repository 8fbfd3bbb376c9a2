"""`grade check`."""

import contextlib
import sys

from grader.batch.grading import cores, grade
from grader.cache import Cache, key_of
from grader.checking.unreadable import screen
from grader.intake.finding import settle
from grader.intake.workbooks import Files, assigned
from grader.options import Options
from grader.results import ExerciseResult, Report, exit_code
from grader.student import guidance
from grader.student.tryout import has_tryout, show_tryout
from grader.views import terminal

MOST_JOBS = 4  # each judge has its own start-up, which one workbook does not repay


def grade_files(
    files: Files,
    names: list[str],
    options: Options,
    *,
    remember: bool = True,
    jobs: int | None = None,
) -> Report:
    readings = [files.work.versions(name) for name in names]
    tasks = [version.task for versions in readings for version in versions]
    cache = Cache.of_user() if remember else None
    results = grade(tasks, options, cache=cache, jobs=jobs or min(cores(), MOST_JOBS))
    graded = iter(list(terminal.track(results, len(tasks), "Grading")))
    settled = [settle(versions, graded) for versions in readings]
    return Report.of(settled, device=options.device, seed=options.seed)


def check(
    files: Files,
    names: list[str],
    options: Options,
    *,
    as_json: bool,
    strict: bool,
    remember: bool,
    jobs: int | None,
) -> int:
    listed = names or assigned(options.course, files.path)
    report = grade_files(files, listed, options, remember=remember, jobs=jobs)
    if as_json:
        print_json(report)
    else:
        show_report(report, files, options, Cache.of_user() if remember else None)
    return exit_code(report.exercises, strict=strict or bool(names))


def show_report(report: Report, files: Files, options: Options, cache: Cache | None) -> None:
    current = guidance.most_urgent(report.exercises)
    if current.status == "passed":  # then all have, and the course goes on after the last
        current = report.exercises[-1]
    latest = last_saved([result.name for result in report.exercises], files)
    shown = {files.file(n): n for n in [current.name, *latest] if has_tryout(files, n)}
    terminal.show_table(report, files)
    terminal.show_current(current, files)
    terminal.show_notes([current] if current.failures else report.exercises, files, shown)
    if shown:
        from grader.checking.judge import Judge

        with Judge(options) as judge:
            for name in shown.values():
                show_tryout(judge, files.task(name), cache)
    terminal.say()
    known = {result.name: result for result in report.exercises}
    known |= known_already(
        [name for name in files.course.names if name not in known], files, options
    )
    guidance.show_unlocked(latest, known, files)
    upcoming = guidance.next_exercise(current, known, files)
    guidance.show_next_step(upcoming, known, files)
    if current.status != "passed":
        guidance.show_hint_command(upcoming, known, files)


def last_saved(names: list[str], files: Files) -> list[str]:
    """Those that the most recently saved of their files answers. No fresh stub counts."""
    times = {}
    for name in names:
        with contextlib.suppress(OSError):
            if name in files and files[name] != files.course.stub(name):
                times[name] = files.file(name).stat().st_mtime_ns
    return [name for name, time in times.items() if time == max(times.values())]


def known_already(names: list[str], files: Files, options: Options) -> dict[str, ExerciseResult]:
    """The results that need no grading."""
    cache, tasks = Cache.of_user(), map(files.task, names if files.is_workbook else [])
    results = (cache.get(key_of(task, options)) or screen(task, options) for task in tasks)
    return {result.name: result for result in results if result}


def print_json(report: Report) -> None:
    sys.stdout.write(report.to_json())
    sys.stdout.flush()
