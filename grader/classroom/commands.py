"""An instructor's commands."""

from pathlib import Path

import click

from grader import arguments
from grader.arguments import PATH, options_of
from grader.course import Course
from grader.intake import workbooks

solutions_option = click.option(
    "--solutions", type=PATH, metavar="DIR", help="The solutions to show. By default the course's."
)
unconfined_option = click.option(
    "--unconfined", is_flag=True, help="Run others' code with all your rights."
)


@click.command("class")
@click.argument("download", type=PATH)
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Where the results go.")
@arguments.only
@arguments.course
@click.option("--gradebook", type=PATH, metavar="FILE", help="A Canvas or Moodle file to fill in.")
@click.option("--assignment", metavar="TITLE", help="The column of a Canvas gradebook.")
@solutions_option
@arguments.device
@arguments.seed
@arguments.examples
@arguments.jobs
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@unconfined_option
def grade_class(
    download: Path,
    out: Path,
    only: list[str],
    course: Course,
    gradebook: Path | None,
    assignment: str | None,
    solutions: Path | None,
    device: str | None,
    seed: int | None,
    examples: int | None,
    jobs: int | None,
    scheduler: str | None,
    unconfined: bool,
) -> int:
    """Grade a class from a folder or zip."""
    from grader.classroom.run import grade_class

    return grade_class(
        download,
        out,
        names=course.select(only) or course.names,
        options=options_of(course, seed, device or "cpu", examples),
        gradebook=gradebook,
        assignment=assignment,
        solutions=workbooks.find_solutions(solutions),
        jobs=jobs,
        scheduler=scheduler,
        confined=not unconfined,
    )


@click.command()
@arguments.names
@arguments.folder
@arguments.course
@solutions_option
@arguments.seed
@unconfined_option
def diff(
    names: list[str],
    folder: Path | None,
    course: Course,
    solutions: Path | None,
    seed: int | None,
    unconfined: bool,
) -> int:
    """Compare with the solution."""
    from grader.classroom.diff import diff

    folder, names = workbooks.locate(course, names, folder)
    options = options_of(course, seed, "cpu")
    return diff(folder, names, workbooks.find_solutions(solutions), options, unconfined=unconfined)


COMMANDS = [grade_class, diff]
