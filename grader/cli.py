"""The `grade` command. Each subcommand imports what it needs, so that the quick ones stay quick."""

import argparse
import contextlib
import gc
import os
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

from grader import course
from grader.errors import UsageError
from grader.options import ONE_THREAD, Options


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def natural(text: str) -> int:
    if not 0 <= int(text) < 2**63:
        raise ValueError(text)
    return int(text)


ARGUMENTS: dict[str, dict[str, Any]] = {
    "names": {"nargs": "*", "metavar": "NAME", "help": "exercises, chapters or files; all if none"},
    "name": {"metavar": "NAME", "help": "an exercise"},
    "path": {"type": Path, "metavar": "PATH"},
    "what": {"choices": ["handout", "gradescope"]},
    "--dir": {"type": Path, "help": "the folder of exercise files; exercises/ by default"},
    "--device": {"choices": ["auto", "cpu", "cuda", "mps"], "help": "auto is CUDA, MPS or the CPU"},
    "--seed": {"type": natural, "default": 0, "metavar": "N", "help": "draws other examples"},
    "--json": {"action": "store_true", "help": "print the result as JSON"},
    "--strict": {"action": "store_true", "help": "an unstarted exercise counts as failed"},
    "--no-cache": {"action": "store_true", "help": "grade unchanged files again"},
    "--jobs": {"type": positive, "metavar": "N", "help": "how many files to grade at once"},
    "--solutions": {"type": Path, "metavar": "DIR", "help": "solutions/ by default"},
    "--unconfined": {"action": "store_true", "help": "run others' code with all your rights"},
    "--out": {"type": Path, "required": True, "metavar": "DIR", "help": "where the results go"},
    "--only": {"default": "", "metavar": "NAME,...", "help": "these exercises or chapters alone"},
    "--gradebook": {"type": Path, "metavar": "FILE", "help": "a Canvas or Moodle file to fill in"},
    "--assignment": {"metavar": "TITLE", "help": "the column of a Canvas gradebook"},
    "--scheduler": {"metavar": "ADDRESS", "help": "grade on this Dask cluster"},
}
COMMANDS = {
    "check": (
        "grade your exercises",
        "names --dir --device --seed --json --strict --no-cache --jobs",
    ),
    "watch": ("grade again on each save", "--dir --device --seed --json"),
    "hint": ("the next hint for an exercise", "name --dir"),
    "reset": ("a fresh stub, after a backup", "name --dir"),
    "diff": ("compare with the solution", "names --dir --solutions --seed --unconfined"),
    "demo": ("train on real data with your own functions", "--dir"),
    "init": ("write a workbook into a folder", "path"),
    "class": (
        "grade a class from a folder or zip",
        "path --out --only --gradebook --assignment --solutions --device --seed --jobs "
        "--scheduler --unconfined",
    ),
    "export": ("write a handout, or a Gradescope autograder", "what path --only"),
    "stubs": ("for authors: write the stubs from the solutions", ""),
}


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("grade", description="Gradlings, a self-grading workbook.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for command, (summary, arguments) in COMMANDS.items():
        subparser = commands.add_parser(command, help=summary, description=summary)
        for argument in arguments.split():
            subparser.add_argument(argument, **ARGUMENTS[argument])
    is_bare = not words or words[0] not in (*COMMANDS, "-h", "--help")
    return parser.parse_args(["check", *words] if is_bare else words)


def options_of(args: argparse.Namespace, default_device: str = "auto") -> Options:
    from grader.judge.device import resolve

    return Options(
        getattr(args, "seed", 0), resolve(getattr(args, "device", None) or default_device)
    )


def dispatch(args: argparse.Namespace) -> int:
    only = course.select(getattr(args, "only", "").replace(",", " ").split()) or course.EXERCISES
    match args.command:
        case "check":
            from grader.student.check import check

            folder, names = course.locate(args.names, args.dir)
            flags = {"as_json": args.json, "strict": args.strict, "remember": not args.no_cache}
            return check(folder, names, options_of(args), jobs=args.jobs, **flags)
        case "watch":
            from grader.student.watch import watch

            return watch(course.find_exercises(args.dir), options_of(args), as_json=args.json)
        case "hint":
            from grader.student.hint import hint

            return hint(*course.locate_one(args.name, args.dir), options_of(args))
        case "reset":
            from grader.student.workbook import reset

            return reset(*course.locate_one(args.name, args.dir))
        case "init":
            from grader.student.workbook import init

            return init(args.path)
        case "demo":
            from grader.demo.run import demo

            return demo(course.find_exercises(args.dir), options_of(args, "cpu"))
        case "diff":
            from grader.instructor.diff import diff

            folder, names = course.locate(args.names, args.dir)
            solutions = course.find_solutions(args.solutions)
            return diff(
                folder, names, solutions, options_of(args, "cpu"), unconfined=args.unconfined
            )
        case "class":
            from grader.instructor.classroom import grade_class

            return grade_class(
                args.path,
                args.out,
                names=only,
                options=options_of(args, "cpu"),
                gradebook=args.gradebook,
                assignment=args.assignment,
                solutions=course.find_solutions(args.solutions),
                jobs=args.jobs,
                scheduler=args.scheduler,
                confined=not args.unconfined,
            )
        case "export":
            from grader.instructor.export import export

            return export(args.what, args.path, only)
        case _:
            from grader.instructor.stubs import write_stubs

            return write_stubs(course.find_exercises())


def main(words: list[str]) -> int:
    """Returns the exit code."""
    args = parse(words)
    try:
        return dispatch(args)
    except (UsageError, OSError) as error:
        from grader.views.text import plain

        if isinstance(error, BrokenPipeError):  # as in `grade | head`
            return 0
        print(f"grade: {plain(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) or error.filename else 3
    except KeyboardInterrupt:
        return 130
    except Exception:
        traceback.print_exc()
        print("grade: The grader itself broke. This is not a mistake of yours.", file=sys.stderr)
        return 3


def run() -> NoReturn:
    os.environ.update(ONE_THREAD)
    gc.set_threshold(50_000)  # importing torch makes many objects, and no garbage
    code = main(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    os._exit(code)  # tearing torch down takes a fifth as long as importing it
