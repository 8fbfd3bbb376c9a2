"""Templates for others' code. They start afresh, so a worker inherits nothing of a judge's."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from grader.files import write_atomically
from grader.limits import ONE_THREAD
from grader.sandbox.launching import ForkingHost, Host
from grader.sandbox.mounts import GRADER, installed_path, worker_files


class Templates:
    """A process that imports torch once, and forks a template for each judge, forked ones too."""

    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.lobby, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [*command, str(theirs.fileno())],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self.errors,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the judge
            )

    def open_host(self) -> Host:
        control, theirs = socket.socketpair()
        try:
            with theirs:
                socket.send_fds(self.lobby, [b"+"], [theirs.fileno()])
            return self.host_on(control)
        except ConnectionError:
            raise self.failure() from None

    def host_on(self, control: socket.socket) -> Host:
        return ForkingHost(control)

    def failure(self) -> OSError:
        self.errors.seek(0)
        return OSError(f"A worker could not start: {last_line(self.errors.read())}")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.lobby.close()
        self.errors.close()


def last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2] or "it gave no reason"


@contextlib.contextmanager
def unconfined_templates(*, as_nobody: bool = False) -> Iterator[Templates]:
    """They run from a copy of what a worker needs, so that the rest may be closed to nobody."""
    with tempfile.TemporaryDirectory(prefix="gradlings-") as folder:
        Path(folder).chmod(0o755)
        for file in worker_files():
            write_atomically(folder / file.relative_to(GRADER.parent), file.read_bytes())
        path = [folder, *filter(None, [os.environ.get("PYTHONPATH")]), *map(str, installed_path())]
        environment = os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(path)}
        way = "as-nobody" if as_nobody else "unconfined"
        command = [sys.executable, "-P", "-m", "grader.worker.confined", way]
        with contextlib.closing(Templates(command, environment)) as templates:
            yield templates
