"""The command line of `grade export gradescope`."""

from pathlib import Path

import click

from grader import arguments
from grader.course import Course


@click.command()
@click.argument("path", type=arguments.PATH)
@arguments.only
@arguments.course
def gradescope(path: Path, only: list[str], course: Course) -> int:
    """Write a Gradescope autograder."""
    from grader.authoring.autograder import write_autograder

    write_autograder(course, path, course.select(only) or course.names)
    return 0
