"""Several judges, each in a process of its own."""

import contextlib
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.util import Finalize

from grader.checking.judge import Judge
from grader.options import Options
from grader.results import ExerciseResult
from grader.sandbox.launching import Host
from grader.sources import Task

Submit = Callable[[Task], Callable[[], ExerciseResult]]

resident: Judge  # in a process of the pool


def judge_here(task: Task) -> ExerciseResult:
    return resident(task)


def settle_in(options: Options, open_host: Callable[[], Host], parent: int) -> None:
    global resident
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends us
    resident = Judge(options, open_host)
    with contextlib.suppress(AttributeError, OSError):  # or each reply would push its worker aside
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    Finalize(None, resident.__exit__, exitpriority=0)
    resident.warm_up()  # may fork, so it comes before any thread

    from grader.worker.serve import die_with

    die_with(parent)


@contextlib.contextmanager
def local_pool(
    options: Options, jobs: int, open_host: Callable[[], Host], *, forks: bool
) -> Iterator[Submit]:
    if forks:
        import grader.worker.template  # noqa: F401  # torch is imported once, for all the judges

    context = multiprocessing.get_context("fork" if forks else "spawn")
    setup = options, open_host, os.getpid()
    with ProcessPoolExecutor(jobs, context, settle_in, setup) as pool:
        try:
            yield lambda task: pool.submit(judge_here, task).result
        except BaseException:
            for judge in multiprocessing.active_children():
                judge.kill()  # its template or worker notices, and ends
            raise
