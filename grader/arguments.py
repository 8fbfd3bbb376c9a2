"""The options that several commands share."""

from pathlib import Path

import click

from grader.course import Course, find_course
from grader.errors import UsageError
from grader.options import Options

PATH = click.Path(path_type=Path)
SEED = click.IntRange(0, 2**63 - 1)

names = click.argument("names", nargs=-1, metavar="[NAME]...")
course = click.option(
    "--course",
    type=PATH,
    metavar="DIR",
    callback=lambda _context, _option, folder: find_course(folder),
    help="The course. By default the nearest course.toml, or else the one that comes with grade.",
)
folder = click.option("--dir", "folder", type=PATH, metavar="DIR", help="exercises/ by default.")
device = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda", "mps"]),
    help="auto is CUDA, else MPS, else the CPU.",
)
seed = click.option("--seed", type=SEED, metavar="N", help="Draws other examples.")
examples = click.option(
    "--examples",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help="How many cases Hypothesis draws for a check.",
)
jobs = click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="How many exercises to grade at once."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
only = click.option(
    "--only",
    default="",
    metavar="NAME,...",
    callback=lambda _context, _option, text: text.replace(",", " ").split(),
    help="These exercises or chapters alone.",
)


def options_of(
    course: Course, seed: int | None = None, device: str = "auto", examples: int | None = None
) -> Options:
    from grader.sandbox.device import resolve

    if seal := course.sealed:
        if seed not in (None, seal.seed) or examples not in (None, seal.examples):
            raise UsageError(
                "This handout holds only the cases that were recorded when it was made, so it "
                "cannot draw others. Leave out --seed and --examples."
            )
        seed, examples = seal.seed, seal.examples
    return Options(seed or 0, resolve(device), examples=examples, course=course)
