"""The `grade` command. Each subcommand imports what it needs, so that the quick ones stay quick."""

import contextlib
import gc
import os
import sys
import traceback
from typing import NoReturn

import click

from grader.authoring import commands as authoring
from grader.classroom import commands as classroom
from grader.errors import CourseError, UsageError
from grader.limits import ONE_THREAD
from grader.student import commands as student
from grader.views.text import plain

HELP = ["-h", "--help"]
GRADE = click.Group(
    "grade",
    commands=[*student.COMMANDS, *classroom.COMMANDS, *authoring.COMMANDS],
    help="Gradlings, a self-grading workbook. Without a command, it is `grade check`.",
    context_settings={"help_option_names": HELP},
)


def main(words: list[str]) -> int:
    """Returns the exit code."""
    if not words or words[0] not in (*GRADE.commands, *HELP):
        words = ["check", *words]
    try:
        with GRADE.make_context("grade", list(words)) as context:
            return GRADE.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except BrokenPipeError:  # as in `grade | head`
        return 0
    except UsageError as error:
        return complain(str(error), 2)
    except CourseError as error:
        return complain(f"The course is broken, which is for its author to mend. {error}", 3)
    except OSError as error:
        return complain(str(error), 2 if error.filename else 3)
    except KeyboardInterrupt:
        return 130
    except Exception:
        traceback.print_exc()
        return complain("The grader itself broke. This is not a mistake of yours.", 3)


def complain(text: str, exit_code: int) -> int:
    print(f"grade: {plain(text)}", file=sys.stderr)
    return exit_code


def run() -> NoReturn:
    os.environ.update(ONE_THREAD)
    gc.set_threshold(50_000)  # importing torch makes many objects, and no garbage
    code = main(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    os._exit(code)  # tearing torch down takes a fifth as long as importing it
