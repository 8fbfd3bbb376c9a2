"""An author's commands."""

from pathlib import Path

import click

from grader import arguments
from grader.authoring.autograder_command import gradescope
from grader.course import Course


@click.command()
@click.argument("path", type=arguments.PATH)
@arguments.only
@click.option("--notebooks", is_flag=True, help="A notebook for each chapter, in place of files.")
@arguments.course
def handout(path: Path, only: list[str], notebooks: bool, course: Course) -> int:
    """Write a workbook that holds no answers."""
    from grader.authoring.export import write_handout

    write_handout(course, path, course.select(only) or course.names, notebooks)
    return 0


@click.command()
@arguments.course
def stubs(course: Course) -> int:
    """Write exercises/ from the solutions."""
    from grader.authoring.stubs import write_stubs

    return write_stubs(course)


@click.command()
@arguments.names
@click.option("--seeds", type=click.IntRange(1), default=1, metavar="N", help="Try N seeds.")
@click.option("--mutants", is_flag=True, help="Also grade small changes to each solution.")
@click.option(
    "--show",
    metavar="WORDS",
    help="Print the report of each wrong answer or mistake whose name holds these words.",
)
@arguments.seed
@arguments.device
@arguments.jobs
@arguments.course
def verify(
    names: tuple[str, ...],
    seeds: int,
    mutants: bool,
    show: str | None,
    seed: int | None,
    device: str | None,
    jobs: int | None,
    course: Course,
) -> int:
    """Test a course's checks."""
    from grader.authoring.verify import Plan, verify
    from grader.batch.grading import cores

    plan = Plan(arguments.options_of(course, seed, device or "auto"), seeds, mutants, show)
    return verify(plan, course.select(names) or course.names, jobs or cores())


@click.command("course")
@click.argument("folder", type=arguments.PATH, metavar="DIR")
def new_course(folder: Path) -> int:
    """Write a course with one worked exercise."""
    from grader.authoring.new import new_course

    return new_course(folder)


@click.command("exercise")
@click.argument("name")
@arguments.course
def new_exercise(name: str, course: Course) -> int:
    """Add an exercise to the course."""
    from grader.authoring.new import new_exercise

    return new_exercise(course, name)


new = click.Group("new", [new_course, new_exercise], help="Start a course, or add an exercise.")
export = click.Group(
    "export", [handout, gradescope], help="Write a handout, or a Gradescope autograder."
)
COMMANDS = [new, stubs, verify, export]
