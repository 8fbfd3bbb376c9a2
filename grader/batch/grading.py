"""Grades many tasks, and does as little for each as it can. torch is imported only if needed."""

import collections
import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from grader.cache import Cache, key_of
from grader.checking.unreadable import screen
from grader.options import Options
from grader.results import ExerciseResult
from grader.sources import Task

if TYPE_CHECKING:
    from grader.batch.pool import Submit

LOOK_AHEAD = 256  # tasks in flight: enough to work round a slow one, and no more for a larger class


def grade(
    tasks: Iterable[Task],
    options: Options,
    *,
    cache: Cache | None = None,
    jobs: int | None = None,
    confined: bool = False,
    private: Sequence[Path] = (),
    scheduler: str | None = None,
) -> Iterator[ExerciseResult]:
    """One result a task, in order. Identical tasks are graded once.

    `private` is hidden from confined code even if it lies among Python's libraries.
    """

    def look_up(task: Task) -> tuple[Task, str, ExerciseResult | None]:
        key = key_of(task, options)
        return task, key, (cache and cache.get(key)) or screen(task, options)

    entries = map(look_up, tasks)
    first = list(itertools.islice(entries, LOOK_AHEAD))
    jobs = jobs or cores()
    if len(first) < LOOK_AHEAD:
        jobs = min(jobs, sum(known is None for _, _, known in first))
    window: collections.deque[tuple[str, ExerciseResult | None]] = collections.deque()
    running: dict[str, Callable[[], ExerciseResult]] = {}

    def finish() -> ExerciseResult:
        key, result = window.popleft()
        if result is None:
            result = running[key]()
            if cache:
                cache.put(key, result)
            if (key, None) not in window:
                del running[key]
        return result

    with contextlib.ExitStack() as stack:
        submit = None
        for task, key, known in itertools.chain(first, entries):
            if known is None and key not in running:
                submit = submit or stack.enter_context(
                    judges(options, jobs, confined, private, scheduler)
                )
                running[key] = submit(task)
            window.append((key, known))
            if len(window) >= LOOK_AHEAD:
                yield finish()
        while window:
            yield finish()


@contextlib.contextmanager
def judges(
    options: Options, jobs: int, confined: bool, private: Sequence[Path], scheduler: str | None
) -> Iterator["Submit"]:
    """Code with anything to hide from it is someone else's, and inherits nothing of ours."""
    from grader.batch.pool import local_pool
    from grader.checking.judge import Judge
    from grader.sandbox import launching

    if scheduler:
        from grader.batch.cluster import cluster_pool

        with cluster_pool(scheduler, options, confined) as submit:
            yield submit
        return
    with contextlib.ExitStack() as stack:
        open_host = launching.open_host
        if confined or (private and launching.can_fork()):
            from grader.batch.strangers import templates_for

            open_host = stack.enter_context(templates_for(options, confined, private)).open_host
        if jobs > 1:
            forks = launching.can_fork() or confined  # only a fork inherits the templates' line
            yield stack.enter_context(local_pool(options, jobs, open_host, forks=forks))
        else:
            judge = stack.enter_context(Judge(options, open_host))
            yield lambda task: functools.cache(lambda: judge(task))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
