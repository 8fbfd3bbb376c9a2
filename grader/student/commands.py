"""A student's commands."""

from pathlib import Path

import click

from grader import arguments
from grader.arguments import options_of
from grader.course import Course
from grader.intake import workbooks


@click.command()
@arguments.names
@arguments.folder
@arguments.course
@arguments.device
@arguments.seed
@arguments.examples
@arguments.as_json
@arguments.jobs
@click.option("--strict", is_flag=True, help="An unstarted exercise counts as failed.")
@click.option("--no-cache", is_flag=True, help="Grade unchanged files again.")
def check(
    names: list[str],
    folder: Path | None,
    course: Course,
    device: str | None,
    seed: int | None,
    examples: int | None,
    as_json: bool,
    jobs: int | None,
    strict: bool,
    no_cache: bool,
) -> int:
    """Grade your exercises: all, or the exercises, chapters, scripts or notebooks that you name."""
    from grader.student.check import check

    folder, exercises = workbooks.locate(course, names, folder)
    options = options_of(course, seed, device or "auto", examples)
    files = workbooks.Files(folder, options.limits, course, workbooks.named_files(names, folder))
    return check(
        files, exercises, options, as_json=as_json, strict=strict, remember=not no_cache, jobs=jobs
    )


@click.command()
@arguments.folder
@arguments.course
@arguments.device
@arguments.seed
@arguments.as_json
def watch(
    folder: Path | None, course: Course, device: str | None, seed: int | None, as_json: bool
) -> int:
    """Grade again on each save."""
    from grader.student.watch import watch

    options = options_of(course, seed, device or "auto")
    return watch(workbooks.find_exercises(folder), options, as_json=as_json)


@click.command()
@click.argument("name", required=False)
@arguments.folder
@arguments.course
def hint(name: str | None, folder: Path | None, course: Course) -> int:
    """The next hint for an exercise, by default the one that you are at."""
    from grader.student.hint import hint

    if name is None:
        return hint(workbooks.find_exercises(folder), None, options_of(course))
    return hint(*workbooks.locate_one(course, name, folder), options_of(course))


@click.command()
@click.argument("name")
@arguments.folder
@arguments.course
def reset(name: str, folder: Path | None, course: Course) -> int:
    """A fresh stub, after a backup."""
    from grader.student.workbook import reset

    return reset(course, *workbooks.locate_one(course, name, folder))


@click.command()
@click.argument("folder", type=arguments.PATH, metavar="DIR")
@click.option(
    "--from", "old", type=arguments.PATH, metavar="OLD", help="Bring an earlier workbook's work."
)
@click.option("--notebooks", is_flag=True, help="A notebook for each chapter, in place of scripts.")
@arguments.course
def init(folder: Path, old: Path | None, notebooks: bool, course: Course) -> int:
    """Write a workbook into a folder."""
    from grader.student.workbook import init

    return init(course, folder, old, notebooks)


@click.command()
@arguments.course
def update(course: Course) -> int:
    """Take a new version with git, and keep your work."""
    from grader.student.update import update

    return update(course, workbooks.find_exercises())


@click.command()
@arguments.folder
@arguments.course
def demo(folder: Path | None, course: Course) -> int:
    """Train on real data with your own functions."""
    from grader.student.demo import demo

    return demo(workbooks.find_exercises(folder), options_of(course, device="cpu"))


COMMANDS = [check, watch, hint, reset, init, update, demo]
