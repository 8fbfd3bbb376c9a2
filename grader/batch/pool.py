"""Several judges, each in a process of its own."""

import contextlib
import functools
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.util import Finalize

from grader.checking.judge import Judge
from grader.options import Options
from grader.results import ExerciseResult
from grader.sandbox.launching import can_fork
from grader.sources import Task

Submit = Callable[[Task], Callable[[], ExerciseResult]]


@functools.cache
def resident_judge(options: Options, confined: bool) -> Judge:
    judge = Judge(options, confined=confined)
    Finalize(None, judge.__exit__, exitpriority=0)
    return judge


def judge_here(task: Task, options: Options, confined: bool) -> ExerciseResult:
    return resident_judge(options, confined)(task)


def settle_in(options: Options, confined: bool, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends us
    judge = resident_judge(options, confined)
    judge.warm_up()  # forks, so it comes before any thread

    from grader.worker.serve import die_with

    die_with(parent)


@contextlib.contextmanager
def local_pool(options: Options, jobs: int, confined: bool) -> Iterator[Submit]:
    forks = can_fork() or confined  # only a fork inherits the shared sandbox
    if forks:
        import grader.worker.template  # noqa: F401  # torch is imported once, for all the judges

    context = multiprocessing.get_context("fork" if forks else "spawn")
    setup = options, confined, os.getpid()
    with ProcessPoolExecutor(jobs, context, settle_in, setup) as pool:
        try:
            yield lambda task: pool.submit(judge_here, task, options, confined).result
        except BaseException:
            for judge in multiprocessing.active_children():
                judge.kill()  # its template or worker notices, and ends
            raise
