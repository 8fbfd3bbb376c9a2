"""Workers for strangers' code: under bubblewrap, which shows them Python and nothing else."""

import contextlib
import functools
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import psutil

from grader.errors import UsageError
from grader.limits import ONE_THREAD
from grader.sandbox.launching import ForkingHost, Host
from grader.sandbox.mounts import file_system, import_path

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
    program = [sys.executable, "-m", "grader.worker.confined", str(user)]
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


def last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2] or "it gave no reason"


class Sandbox:
    """Starts to import torch at once. It dies with the thread that made it."""

    shared: "Sandbox | None" = None

    def __init__(self, device: str, private: Iterable[Path] = ()) -> None:
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.lobby, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [*command(device, private), str(theirs.fileno())],
                env=environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self.errors,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the judge
            )

    def new_template(self) -> socket.socket:
        control, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self.lobby, [b"+"], [theirs.fileno()])
        return control

    def failure(self) -> OSError:
        self.errors.seek(0)
        return OSError(f"A confined worker could not start: {last_line(self.errors.read())}")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.lobby.close()
        self.errors.close()


@contextlib.contextmanager
def shared_sandbox(device: str, private: Sequence[Path]) -> Iterator[None]:
    """Meanwhile all judges, forked ones too, take their templates from one sandbox."""
    require_confinement()
    for path in private:
        if not path.exists():  # the results, which must exist to be covered
            path.mkdir(parents=True)
    with contextlib.closing(Sandbox(device, private)) as Sandbox.shared:
        try:
            yield
        finally:
            Sandbox.shared = None


class ConfinedHost(ForkingHost):
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        super().__init__(sandbox.new_template())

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

    def close(self) -> None:
        try:
            super().close()
        finally:
            if self.sandbox is not Sandbox.shared:
                self.sandbox.close()


def confined_host(device: str = "cpu") -> Host:
    sandbox = Sandbox.shared or Sandbox(device)
    try:
        return ConfinedHost(sandbox)
    except ConnectionError:
        raise sandbox.failure() from None
