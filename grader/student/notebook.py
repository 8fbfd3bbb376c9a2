"""`grader.check(softmax)`: grades a function where it was defined, as in Jupyter or Colab."""

import bdb
import sys
from collections.abc import Callable
from typing import Any

from grader.arguments import options_of
from grader.checking.session import Session
from grader.course import Course, find_course
from grader.results import ExerciseResult
from grader.sources import Task
from grader.views.text import points, report_text
from grader.worker import state
from grader.worker.runner import Runner
from grader.worker.wire import Prepare


def target_of(course: Course, name: str) -> tuple[str, str]:
    """The exercise and the function that "gradient" or "forward_mode.gradient" means."""
    named, _, function = name.rpartition(".")
    found = [e for e in course.names if named in ("", e) and function in course.graded_names(e)]
    if len(found) == 1:
        return found[0], function
    choices = " or ".join(f'grader.check(f, "{exercise}.{function}")' for exercise in found)
    problem = "Several exercises have" if found else "No exercise has"
    example = choices or 'grader.check(f, "softmax")'
    raise ValueError(f"{problem} a function called {name}. Say which one it is: {example}")


def check(
    function: Callable[..., Any], name: str | None = None, *, seed: int = 0, device: str = "auto"
) -> ExerciseResult:
    """Prints the report for a function or class, and returns its result record.

    `name` is the function that it stands for, by default its own name.
    """
    if not callable(function):
        raise TypeError("Pass the function itself, as in grader.check(softmax).")
    options = options_of(find_course(), seed, device)
    exercise, name = target_of(options.course, name or str(getattr(function, "__name__", function)))
    home = sys.modules.get(function.__module__, sys.modules["__main__"])
    runner = Runner(defined=getattr(function, "__globals__", vars(home)) | {name: function})
    runner.interruptions = (KeyboardInterrupt, bdb.BdbQuit)
    with state.borrowed(options.device):
        runner(Prepare(options.limits, options.device))
        result = Session(Task(exercise, {}), options, runner, only=name).grade()
    print(f"{name}: {result.status}, {points(result.score)} of {result.max_score} points")
    if result.failures:
        print(f"\n{report_text(name, result.failures[:1])}")
    return result
