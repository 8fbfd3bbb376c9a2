"""Judges on the machines of a Dask cluster. Files travel with each task, so no disk is shared."""

import contextlib
import functools
import importlib.util
import traceback
import uuid
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from grader.batch.pool import Submit
from grader.checking.judge import broken
from grader.errors import UsageError
from grader.options import Options
from grader.results import ExerciseResult
from grader.sources import Task

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_SECONDS = 10
PATIENCE_SECONDS = 120  # with no worker at all: long enough for one to be restarted
RETRIES = 2
LOST = "The Dask scheduler was lost. The same command carries on from here."


def connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise UsageError('--scheduler needs Dask: pip install -e ".[cluster]"') from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UsageError(f"Cannot reach a Dask scheduler at {address}: {error}") from None


def require_grader(client: "Client") -> None:
    """Without it, even the scheduler cannot unpack a task."""
    found = client.run(importlib.util.find_spec, "grader")
    found["the scheduler"] = client.run_on_scheduler(importlib.util.find_spec, "grader")
    if lacking := [machine for machine, spec in found.items() if spec is None]:
        raise UsageError(f"Install Gradlings on every machine. It is not on {', '.join(lacking)}.")


def await_end(client: "Client", future: "Future[ExerciseResult]") -> None:
    """Dask itself sends the tasks of a worker that died to another."""
    was_deserted = False
    while not future.done():
        with contextlib.suppress(TimeoutError):
            future.exception(timeout=PATIENCE_SECONDS / 2)
        is_deserted = not future.done() and not client.nthreads()
        if is_deserted and was_deserted:
            raise UsageError("The Dask cluster has no workers. Start one, and run this again.")
        was_deserted = is_deserted


def collect(client: "Client", future: "Future[ExerciseResult]", name: str) -> ExerciseResult:
    try:
        await_end(client, future)
        return future.result()
    except UsageError:
        raise
    except Exception:
        if future.cancelled() or client.status != "running":
            raise UsageError(LOST) from None
        return broken(name, traceback.format_exc())


@contextlib.contextmanager
def cluster_pool(address: str, options: Options, confined: bool) -> Iterator[Submit]:
    with connect(address) as client:
        from grader.batch.dask_judge import Terms, edition
        from grader.batch.dask_plugin import Judges, judge

        require_grader(client)
        run = f"gradlings-{uuid.uuid4().hex}"
        terms = Terms(options, options.course.files(), confined, edition())
        client.register_plugin(Judges(terms), name=run)

        def submit(task: Task) -> Callable[[], ExerciseResult]:
            future = client.submit(judge, task, run, pure=False, retries=RETRIES)
            return functools.cache(lambda: collect(client, future, task.name))

        try:
            yield submit
        finally:
            with contextlib.suppress(Exception):  # the cluster may be what failed
                client.unregister_worker_plugin(run)
