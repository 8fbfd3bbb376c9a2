"""Shows what a student's own file prints at its top level. It comes after the verdict, and has no
say in it."""

import ast
from typing import TYPE_CHECKING

from msgspec.structs import replace

from grader.cache import Cache, key_of
from grader.intake import filenames
from grader.intake.workbooks import Files
from grader.messages import Message
from grader.sources import Task
from grader.statements import in_same_scope, script_of
from grader.views.terminal import say
from grader.views.text import labelled, printed_lines

if TYPE_CHECKING:
    from grader.checking.judge import Judge
    from grader.worker.wire import Load, Reply

SECONDS = 3  # of CPU time: enough for an example, and little to wait for a training loop
MOST_LINES = 30


def has_tryout(files: Files, name: str) -> bool:
    """Not for someone else's folder, nor for a notebook, which shows its own output."""
    is_own = files.is_workbook or files.file(name).name in files.named
    if not is_own or name not in files or filenames.is_notebook(files.file(name).name):
        return False
    if b"print" not in files[name] or len(files[name]) >= files.most:
        return False
    try:
        statements = script_of(files[name]).statements
    except SyntaxError:
        return False
    return any(
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        for statement in statements
        if statement.node and not statement.is_guarded
        for node in in_same_scope(statement.node)
    )


def show_tryout(judge: "Judge", task: Task, cache: Cache | None) -> None:
    key = f"printed {key_of(task, judge.options)}"
    if (kept := cache.read(key) if cache else None) is None:
        kept = tried_out(judge, task).encode(errors="replace")
        if cache:
            cache.write(key, kept)
    if kept:
        say(Message("\nThe top level of {file} prints:", file=task.filename(task.name)), "bold")
        say(kept.decode())


def tried_out(judge: "Judge", task: Task) -> str:
    judge.warm_up()

    from grader.checking.planning import plan
    from grader.kit.student import Stopped
    from grader.sandbox.watchdog import StoppedAtStep

    request, _ = plan(task, [], judge.options.course.names, is_whole=True)
    file, ending = request.modules[task.name], []
    try:
        try:
            reply = run(judge, request)
        except StoppedAtStep as stop:  # what it had printed is lost, so that part is run again
            if stop.step not in file.steps:
                raise
            del file.steps[file.steps.index(stop.step) :]
            ending = [labelled("Stopped", f"{file.place(stop.step.line)}\n{stop.message}")]
            reply = run(judge, request)
    except Stopped as stop:
        return labelled("Stopped", stop.message)
    errors = [labelled("Raised", f"{error}\n{where}") for where, error in reply.passed_over[:1]]
    printed = [printed_lines(reply.printed, MOST_LINES)] if reply.printed.strip() else []
    return "\n".join([*printed, *errors, *ending])


def run(judge: "Judge", request: "Load") -> "Reply":
    worker, judge.ready = judge.ready or judge.hire([request.name]), None
    seconds = min(SECONDS, judge.options.limits.call_seconds)
    limits = replace(judge.options.limits, call_seconds=seconds, exercise_seconds=1.5 * seconds)
    worker.options = replace(judge.options, limits=limits)
    with worker:
        return worker(request)
