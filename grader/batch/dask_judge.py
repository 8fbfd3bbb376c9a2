"""A judge beside a Dask worker. It has a process of its own, because it forks and seeds globals."""

import contextlib
import importlib.metadata
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from msgspec import Struct, msgpack, structs

from grader import results
from grader.batch.grading import judges
from grader.cache import grader_hash
from grader.course import find_course
from grader.errors import UsageError
from grader.files import write_all
from grader.limits import ONE_THREAD
from grader.options import Options
from grader.results import ExerciseResult
from grader.sources import Task
from grader.worker import wire

LIBRARIES = ["torch", "numpy", "hypothesis"]  # they draw the examples and compute the answers


class Terms(Struct, frozen=True):
    """What is the same for every task of a run."""

    options: Options
    course_files: dict[str, bytes]
    confined: bool
    edition: str


def edition() -> str:
    """Machines that differ in this could give one file different marks."""
    versions = [f"{n} {importlib.metadata.version(n).partition('+')[0]}" for n in LIBRARIES]
    return ", ".join([f"grader {grader_hash().hex()[:12]}", *versions])


class JudgeProcess:
    def __init__(self, terms: Terms) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        assert self.process.stdin
        wire.write(self.process.stdin, terms)

    def __call__(self, task: Task) -> ExerciseResult:
        assert self.process.stdin and self.process.stdout
        wire.write(self.process.stdin, task)
        reply = msgpack.decode(wire.read(self.process.stdout))
        if isinstance(reply, str):
            raise UsageError(f"On the Dask worker at {socket.gethostname()}: {reply}")
        return results.unpack(reply)

    def close(self) -> None:
        self.process.communicate()


def serve(parent: int) -> None:
    """Answers each task on standard input with its result, or with why it will grade none."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not be taken for a reply
    terms = msgpack.decode(wire.read(sys.stdin.buffer), type=Terms)
    with contextlib.ExitStack() as stack, contextlib.suppress(EOFError):
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gradlings-")))
        write_all(folder, terms.course_files)
        options, refusal = structs.replace(terms.options, course=find_course(folder)), None
        try:
            if edition() != terms.edition:
                raise UsageError(
                    f"It has {edition()}, and you have {terms.edition}. Install the same on both."
                )
            submit = stack.enter_context(judges(options, 1, terms.confined, [folder], None))
        except UsageError as error:
            refusal = str(error)

        from grader.worker.serve import die_with

        die_with(parent)
        while True:
            task = msgpack.decode(wire.read(sys.stdin.buffer), type=Task)
            wire.write(replies, refusal or results.pack(submit(task)()))


if __name__ == "__main__":
    serve(int(sys.argv[1]))
    os._exit(0)  # tearing torch down is slow
