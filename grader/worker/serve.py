"""A worker process: answers requests about one exercise until the judge hangs up."""

import os
import sys
import threading
from typing import IO, NoReturn

import psutil
from msgspec import msgpack

from grader.limits import MB
from grader.worker import wire
from grader.worker.runner import Runner

REQUESTS = msgpack.Decoder(wire.Request | wire.Calls)


def serve(requests: IO[bytes], replies: IO[bytes]) -> NoReturn:
    leave, pid = os._exit, os.getpid()

    def answer(reply: wire.Reply) -> None:
        if os.getpid() != pid:  # the student forked, and one answer is enough
            leave(1)
        wire.write(replies, reply)

    try:
        isolate()
        runner = Runner()
        runner.interruptions, runner.announce = (), answer
        while True:
            request = REQUESTS.decode(wire.read(requests))
            if isinstance(request, wire.Prepare):
                limit_memory(request)
            if isinstance(request, wire.Calls):
                with runner.installed():
                    for call in request.calls:
                        answer(runner.call(call))
            else:
                answer(runner(request))
    finally:
        leave(1)


def isolate() -> None:
    """Nothing that a student does may wait for a person, or reach their terminal."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)
    sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115
    sys.argv = ["exercise"]
    sys.breakpointhook = lambda *args, **kwargs: None
    sys.settrace(None)
    os.environ["MPLBACKEND"] = "Agg"


def limit_memory(terms: wire.Prepare) -> None:
    """The judge watches memory everywhere. Linux can also refuse one huge allocation at once."""
    if sys.platform == "linux" and terms.device == "cpu":
        import resource

        most = psutil.Process().memory_info().data + int(terms.limits.memory_mb * MB)
        if resource.getrlimit(resource.RLIMIT_DATA)[1] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (most, most))


def die_with(parent: int) -> None:
    def wait() -> None:
        psutil.Process(parent).wait()
        for child in psutil.Process().children(recursive=True):
            child.kill()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


if __name__ == "__main__":  # a spawned worker
    die_with(int(sys.argv[1]))
    serve(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
