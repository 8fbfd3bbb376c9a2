"""`grade check`."""

import sys

from grader.batch.grading import cores, grade
from grader.cache import Cache
from grader.intake.finding import settle
from grader.intake.workbooks import Files, assigned
from grader.options import Options
from grader.results import Report, exit_code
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
        terminal.show_report(report, files)
    return exit_code(report.exercises, strict=strict or bool(names))


def print_json(report: Report) -> None:
    sys.stdout.write(report.to_json())
    sys.stdout.flush()
