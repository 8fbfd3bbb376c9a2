"""The command line of `grade export gradescope`."""

from pathlib import Path

import click

from grader import arguments
from grader.classroom.commands import points_option
from grader.course import Course


@click.command()
@click.argument("path", type=arguments.PATH)
@arguments.only
@arguments.course
@points_option
@click.option(
    "--seed", type=arguments.SEED, metavar="N", help="By default new for each submission."
)
def gradescope(
    path: Path, only: list[str], course: Course, points: str | None, seed: int | None
) -> int:
    """Write a Gradescope autograder."""
    from grader.authoring.autograder import write_autograder
    from grader.classroom.gradescope import Assignment
    from grader.classroom.terms import Terms, read_points

    names = course.select(only) or course.names
    terms = Terms(names, read_points(points or "", course, names))
    write_autograder(course, path, Assignment(terms, seed))
    return 0
