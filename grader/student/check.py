"""`grade check`."""

import sys
from pathlib import Path

from grader.batch.grading import cores, grade
from grader.cache import Cache
from grader.intake.workbooks import Files, assigned
from grader.options import Options
from grader.results import Report, exit_code
from grader.sources import task_for
from grader.views import terminal

MOST_JOBS = 4  # each judge has its own start-up, which one workbook does not repay


def grade_folder(
    folder: Path,
    names: list[str],
    options: Options,
    *,
    remember: bool = True,
    jobs: int | None = None,
) -> Report:
    files = Files(folder, options.limits)
    tasks = [task_for(name, files) for name in names]
    cache = Cache.of_user() if remember else None
    results = grade(tasks, options, cache=cache, jobs=jobs or min(cores(), MOST_JOBS))
    return Report.of(
        terminal.track(results, len(tasks), "Grading"), device=options.device, seed=options.seed
    )


def check(
    folder: Path,
    names: list[str],
    options: Options,
    *,
    as_json: bool,
    strict: bool,
    remember: bool,
    jobs: int | None,
) -> int:
    report = grade_folder(
        folder, names or assigned(options.course, folder), options, remember=remember, jobs=jobs
    )
    if as_json:
        print_json(report)
    else:
        terminal.show_report(options.course, report, folder)
    return exit_code(report.exercises, strict=strict or bool(names))


def print_json(report: Report) -> None:
    sys.stdout.write(report.to_json())
    sys.stdout.flush()
