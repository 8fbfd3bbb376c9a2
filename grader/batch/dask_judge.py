"""A judge beside a Dask worker. It has a process of its own, because it forks and seeds globals."""

import collections
import contextlib
import importlib.metadata
import os
import socket
import subprocess
import sys

from msgspec import Struct, msgpack

from grader import results
from grader.cache import grader_hash
from grader.checking.judge import Judge
from grader.errors import UsageError
from grader.limits import ONE_THREAD
from grader.options import Options
from grader.results import ExerciseResult
from grader.sandbox.confinement import require_confinement
from grader.sources import Task
from grader.worker import wire

LIBRARIES = ["torch", "numpy", "hypothesis"]  # they draw the examples and compute the answers


class Terms(Struct, frozen=True):
    """What is the same for every task of a run."""

    options: Options
    confined: bool
    edition: str


def edition() -> str:
    """Machines that differ in this could give one file different marks."""
    versions = [f"{n} {importlib.metadata.version(n).partition('+')[0]}" for n in LIBRARIES]
    return ", ".join([f"grader {grader_hash().hex()[:12]}", *versions])


class Outpost:
    def __init__(self, terms: Terms) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(os.getpid()), msgpack.encode(terms).hex()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )

    def __call__(self, task: Task) -> ExerciseResult:
        assert self.process.stdin and self.process.stdout
        wire.write(self.process.stdin, task)
        reply = msgpack.decode(wire.read(self.process.stdout))
        if isinstance(reply, str):
            raise UsageError(f"On the Dask worker at {socket.gethostname()}: {reply}")
        return results.unpack(reply)

    def close(self) -> None:
        self.process.communicate()


IDLE: dict[Terms, list[Outpost]] = collections.defaultdict(list)


def judge(task: Task, terms: Terms) -> ExerciseResult:
    """Runs in a thread of a Dask worker."""
    try:
        outpost = IDLE[terms].pop()
    except IndexError:
        outpost = Outpost(terms)
    try:
        result = outpost(task)
    except BaseException:
        outpost.close()
        raise
    IDLE[terms].append(outpost)
    return result


def dismiss() -> None:
    """Ends every idle judge, also those that an interrupted run left."""
    for outposts in list(IDLE.values()):
        with contextlib.suppress(IndexError):  # another run may take the last one meanwhile
            while True:
                outposts.pop().close()


def objection(terms: Terms) -> str | None:
    if edition() != terms.edition:
        return f"It has {edition()}, and you have {terms.edition}. Install the same on both."
    try:
        if terms.confined:
            require_confinement()
    except UsageError as error:
        return str(error)
    return None


def serve(parent: int, terms: Terms) -> None:
    """Answers each task on standard input with its result, or with why it will grade none."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not be taken for a reply
    refusal = objection(terms)
    with Judge(terms.options, confined=terms.confined) as resident, contextlib.suppress(EOFError):
        if not refusal:
            resident.warm_up()  # forks, so it comes before any thread

            from grader.worker.serve import die_with

            die_with(parent)
        while True:
            task = msgpack.decode(wire.read(sys.stdin.buffer), type=Task)
            wire.write(replies, refusal or results.pack(resident(task)))


if __name__ == "__main__":
    serve(int(sys.argv[1]), msgpack.decode(bytes.fromhex(sys.argv[2]), type=Terms))
    os._exit(0)  # tearing torch down is slow
