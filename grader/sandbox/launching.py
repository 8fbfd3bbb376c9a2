"""Where workers come from: forked from a warm template, or spawned where there is no safe fork."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import IO, Protocol

import psutil


@dataclass
class Process:
    """A started worker that has been asked nothing yet."""

    requests: IO[bytes]
    replies: IO[bytes]
    handle: psutil.Process
    kill: Callable[[], object]  # with all that it started; called once
    exit_code: Callable[[], int]  # after `kill`


class Host(Protocol):
    def start(self, preload: Iterable[str]) -> Process:
        """One worker at a time. `preload` names modules that it would be slow to import."""

    def close(self) -> None: ...


def can_fork() -> bool:
    return sys.platform == "linux" and os.environ.get("GRADLINGS_WORKERS") != "spawn"


def open_host() -> Host:
    """For the user's own code. A fork saves importing torch a second time."""
    if not can_fork():
        return SpawningHost()
    from grader.worker.template import fork_template

    control, pid = fork_template()
    return ForkingHost(control, psutil.Process(pid))


class ForkingHost:
    """The next worker is forked as the last one is killed, while the judge does other things."""

    def __init__(self, control: socket.socket, template: psutil.Process | None = None) -> None:
        self.control, self.template = control, template
        self.preloaded = {"torch"}
        self.news: tuple[int, int] | None = 0, 0
        self.replace_worker()

    def replace_worker(self) -> None:
        self.read_news()
        self.channel, theirs = self.new_channel()
        with theirs:
            socket.send_fds(self.control, [" ".join(self.preloaded).encode()], [theirs.fileno()])
        self.news = None

    def read_news(self) -> tuple[int, int]:
        from grader.worker.template import NEWS

        if self.news is None:
            self.news = NEWS.unpack(self.control.recv(NEWS.size, socket.MSG_WAITALL))
        return self.news

    def new_channel(self) -> tuple[socket.socket, socket.socket]:
        return socket.socketpair()

    def find_worker(self) -> psutil.Process:
        return psutil.Process(self.read_news()[1])

    def start(self, preload: Iterable[str]) -> Process:
        if not self.preloaded.issuperset(preload):
            self.preloaded.update(preload)
            self.channel.close()
            self.replace_worker()
        handle = self.find_worker()
        with self.channel as channel:  # the streams keep it open
            requests, replies = channel.makefile("wb"), channel.makefile("rb")
        return Process(requests, replies, handle, self.replace_worker, lambda: self.read_news()[0])

    def close(self) -> None:
        self.channel.close()
        with self.control:
            self.control.shutdown(socket.SHUT_WR)
            while self.control.recv(4096):  # until the template has ended its last worker
                pass
        if self.template:
            self.template.wait()


class SpawningHost:
    """Keeps one worker ahead, because each takes as long to start as torch takes to import."""

    def __init__(self) -> None:
        self.spare = self.spawn()

    def spawn(self) -> Process:
        scratch = tempfile.TemporaryDirectory(prefix="gradlings-", ignore_cleanup_errors=True)
        worker = subprocess.Popen(
            [sys.executable, "-m", "grader.worker.serve", str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=scratch.name,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,
        )
        assert worker.stdin and worker.stdout
        handle = psutil.Process(worker.pid)

        def kill() -> None:
            for process in reversed(family(handle)):
                with contextlib.suppress(psutil.Error):
                    process.kill()
            if sys.platform != "win32":  # a child whose parent has crashed is in no family
                with contextlib.suppress(OSError):
                    os.killpg(worker.pid, 9)
            worker.wait()
            scratch.cleanup()

        return Process(worker.stdin, worker.stdout, handle, kill, worker.wait)

    def start(self, preload: Iterable[str]) -> Process:
        process, self.spare = self.spare, self.spawn()
        return process

    def close(self) -> None:
        self.spare.kill()
        self.spare.requests.close()
        self.spare.replies.close()


def family(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []
