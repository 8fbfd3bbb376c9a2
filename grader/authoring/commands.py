"""An author's commands."""

from pathlib import Path

import click

from grader import arguments
from grader.authoring.autograder_command import gradescope
from grader.course import Course


@click.command()
@click.argument("path", type=arguments.PATH)
@arguments.only
@arguments.course
def handout(path: Path, only: list[str], course: Course) -> int:
    """Write a workbook that holds no answers."""
    from grader.authoring.export import write_handout

    write_handout(course, path, course.select(only) or course.names)
    return 0


@click.command()
@arguments.course
def stubs(course: Course) -> int:
    """Write exercises/ from the solutions."""
    from grader.authoring.stubs import write_stubs

    return write_stubs(course)


export = click.Group(
    "export", [handout, gradescope], help="Write a handout, or a Gradescope autograder."
)
COMMANDS = [export, stubs]
