"""An author's commands."""

from pathlib import Path

import click

from grader import arguments
from grader.course import Course


@click.command()
@click.argument("what", type=click.Choice(["handout", "gradescope"]))
@click.argument("path", type=arguments.PATH)
@arguments.only
@arguments.course
def export(what: str, path: Path, only: list[str], course: Course) -> int:
    """Write a handout, or a Gradescope autograder."""
    from grader.authoring.export import export

    return export(course, what, path, course.select(only) or course.names)


@click.command()
@arguments.course
def stubs(course: Course) -> int:
    """Write exercises/ from the solutions."""
    from grader.authoring.stubs import write_stubs

    return write_stubs(course)


COMMANDS = [export, stubs]
