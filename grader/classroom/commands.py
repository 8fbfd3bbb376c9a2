"""An instructor's commands."""

import math
from pathlib import Path
from typing import Any

import click

from grader import arguments
from grader.arguments import PATH, options_of
from grader.course import Course
from grader.errors import UsageError

solutions_option = click.option(
    "--solutions", type=PATH, metavar="DIR", help="The solutions to show. By default the course's."
)
unconfined_option = click.option(
    "--unconfined", is_flag=True, help="Run others' code with all your rights."
)
points_option = click.option(
    "--points", metavar="NAME=N,...", help="What each exercise is worth. By default 10."
)


def percent(_context: click.Context, _option: click.Parameter, value: float | None) -> float | None:
    if value is not None and math.isnan(value):  # which lies within every range
        raise click.BadParameter("it must be a number from 0 to 100.")
    return value


@click.command("class")
@click.argument("download", type=PATH)
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Where the results go.")
@arguments.only
@click.option("--course", type=PATH, metavar="DIR", help="By default the nearest course.toml.")
@points_option
@click.option(
    "--late-penalty",
    type=click.FloatRange(0, 100),
    callback=percent,
    metavar="PERCENT",
    help="Taken off for each day late.",
)
@click.option("--gradebook", type=PATH, metavar="FILE", help="A Canvas or Moodle file to fill in.")
@click.option("--assignment", metavar="TITLE", help="The column of a Canvas gradebook.")
@click.option("--groups", type=PATH, metavar="FILE", help="The roster of a Canvas group set.")
@click.option("--replace-grades", is_flag=True, help="Also replace grades that others entered.")
@solutions_option
@arguments.device
@click.option("--seed", type=arguments.SEED, metavar="N", help="By default a secret one.")
@arguments.examples
@arguments.jobs
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@unconfined_option
def grade_class(**asked: Any) -> int:
    """Grade a class from a folder or zip.

    The results folder remembers --only, --course, --points, --late-penalty, --seed and --examples.
    """
    from grader.classroom.request import Request
    from grader.classroom.run import grade_class

    return grade_class(Request(**asked))


@click.command()
@arguments.names
@arguments.folder
@click.option("--student", metavar="WHO", help="One student of the download that --dir names.")
@arguments.course
@solutions_option
@arguments.seed
@unconfined_option
def diff(
    names: list[str],
    folder: Path | None,
    student: str | None,
    course: Course,
    solutions: Path | None,
    seed: int | None,
    unconfined: bool,
) -> int:
    """Compare with the solution."""
    from grader.classroom.diff import diff_folder, diff_student

    options = options_of(course, seed, "cpu")
    if student is None:
        return diff_folder(folder, names, solutions, options, unconfined=unconfined)
    if folder is None:
        raise UsageError("--student picks someone from a download: add --dir DOWNLOAD.")
    return diff_student(folder, student, names, solutions, options, unconfined=unconfined)


COMMANDS = [grade_class, diff]
