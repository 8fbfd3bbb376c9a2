"""Workers for strangers' code: under bubblewrap, which shows them Python and nothing else."""

import contextlib
import functools
import os
import shutil
import socket
import struct
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import psutil

from grader.errors import UsageError
from grader.limits import ONE_THREAD
from grader.sandbox.launching import ForkingHost, Host
from grader.sandbox.mounts import file_system, import_path
from grader.sandbox.templates import Templates, last_line

PASSED_ON = ["LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"]
CREDENTIALS = struct.Struct("iII")  # pid, user, group

WAYS_FORWARD = """Students' code cannot be confined here: {}
You can:
- on Linux, install bubblewrap (`sudo apt install bubblewrap`) and allow user namespaces;
- on Windows, do that inside WSL 2;
- grade in a container or virtual machine that holds nothing of value, with --unconfined;
- if you trust the code, add --unconfined, and it runs with all your rights."""


def command(device: str, private: Iterable[Path] = ()) -> list[str]:
    """The capabilities are the templates', for making cells. A worker has none."""
    user = os.geteuid()
    words = ["--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"]
    words += ["--die-with-parent", "--new-session", "--as-pid-1"]
    words += ["--cap-drop", "ALL", "--cap-add", "CAP_SYS_ADMIN"]
    if user == 0:  # in a user namespace, root's workers could not become nobody
        words += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    else:
        words += ["--unshare-user", "--uid", "0", "--gid", "0"]
    words += [str(word) for option in file_system(device, private) for word in option]
    program = [sys.executable, "-m", "grader.worker.confined", "cells" if user else "root-cells"]
    return [shutil.which("bwrap") or "bwrap", *words, *program]


def environment() -> dict[str, str]:
    return {
        **{name: os.environ[name] for name in PASSED_ON if name in os.environ},
        **ONE_THREAD,
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "PYTHONPATH": os.pathsep.join(map(str, import_path())),
        "HOME": "/scratch",
        "TMPDIR": "/scratch",
        "USER": "student",  # torch names a cache after it, and there is no /etc/passwd
        "LANG": "C.UTF-8",
    }


@functools.cache
def obstacle() -> str | None:
    """Why nothing can be confined here. It tries: bubblewrap may be installed, yet forbidden."""
    if sys.platform != "linux":
        return "that needs Linux."
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed."
    trial = subprocess.run(
        command("cpu"), env=environment(), input=b"", capture_output=True, check=False
    )
    if trial.returncode:
        return f"bubblewrap was tried, and failed ({last_line(trial.stderr)})."
    return None


def require_confinement() -> None:
    if reason := obstacle():
        raise UsageError(WAYS_FORWARD.format(reason))


class Sandbox(Templates):
    """`private` is hidden even among Python's libraries. It dies with the thread that made it."""

    def __init__(self, device: str, private: Iterable[Path] = ()) -> None:
        super().__init__(command(device, private), environment())

    def host_on(self, control: socket.socket) -> Host:
        return ConfinedHost(control, self)


class ConfinedHost(ForkingHost):
    def __init__(self, control: socket.socket, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        super().__init__(control)

    def new_channel(self) -> tuple[socket.socket, socket.socket]:
        ours, theirs = super().new_channel()
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, True)
        return ours, theirs

    def find_worker(self) -> psutil.Process:
        """The template's pids mean nothing out here. A worker speaks once it is in its cell."""
        with contextlib.suppress(ConnectionError):
            greeting, notes, _, _ = self.channel.recvmsg(1, socket.CMSG_SPACE(CREDENTIALS.size))
            if greeting:
                return psutil.Process(CREDENTIALS.unpack(notes[0][2])[0])
        raise self.sandbox.failure()
