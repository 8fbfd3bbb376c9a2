"""Inside the sandbox: a template for each judge, and a cell of its own for each worker.

bubblewrap hides the machine, once. A cell hides the templates and the other workers, and is made
with a few system calls, because a worker that started afresh would have to import torch again.
Where there is no bubblewrap, the same process makes plainer workers.
"""

import contextlib
import ctypes
import gc
import importlib.util
import os
import resource
import shutil
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NoReturn

SCRATCH = "/scratch"
WRITABLE = (SCRATCH, "/tmp", "/dev/shm")
FOLDER_MB, FOLDER_FILES = 64, 4096
MOST_PROCESSES = 128  # threads count too
NOBODY = 65534

LIBC = ctypes.CDLL(None, use_errno=True)
NEW_MOUNTS, NEW_IPC, NEW_USERS = 0x20000, 0x8000000, 0x10000000
NEW_PIDS, NEW_NETWORK = 0x20000000, 0x40000000
NO_SUID_OR_DEVICES, BIND_WHOLE_TREE, REMOUNT_READ_ONLY = 0x6, 0x5000, 0x1021
PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS, CAPABILITY_VERSION = 36, 38, 0x20080522
MADV_COLLAPSE = 25
KEYCTL, JOIN_SESSION_KEYRING = {"x86_64": 250, "aarch64": 219}.get(os.uname().machine), 1


def call(function: str, *arguments: object) -> None:
    if getattr(LIBC, function)(*arguments) == -1:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    call("mount", *map(os.fsencode, (source, target, kind)), flags, options.encode())


class Cells:
    """Forks workers that can reach no other process, and can leave nothing behind."""

    def __init__(self, *, as_root: bool) -> None:
        self.as_root = as_root
        self.sleep = shutil.which("sleep") or "/bin/sleep"
        self.own_pids = os.open("/proc/self/ns/pid", os.O_RDONLY)
        call("unshare", NEW_NETWORK)  # not even a loopback, nor another judge's workers

    def launch(self, channel: int, work: Callable[[], object]) -> tuple[int, Callable[[], int]]:
        call("unshare", NEW_PIDS)
        # Process 1 ignores its own signals, so as process 1 a worker would survive its crashes.
        first = os.posix_spawn(self.sleep, ["sleep", "infinity"], {})
        if (worker := os.fork()) == 0:
            try:
                self.enter()
                os.write(channel, b"!")  # with which the kernel tells the judge our pid
                work()
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(1)
        call("setns", self.own_pids, NEW_PIDS)

        def end() -> int:
            os.kill(first, signal.SIGKILL)  # the kernel then kills all else in the cell
            _, status = os.waitpid(worker, 0)
            with contextlib.suppress(ChildProcessError):  # raised when no child is left
                while True:
                    os.wait()
            return os.waitstatus_to_exitcode(status)

        return worker, end

    def enter(self) -> None:
        os.close(self.own_pids)
        call("unshare", NEW_MOUNTS | NEW_IPC)
        mount("proc", "/proc", "proc", NO_SUID_OR_DEVICES)
        mount("/proc/sys", "/proc/sys", "", BIND_WHOLE_TREE)  # some settings outlive a worker
        mount("", "/proc/sys", "", REMOUNT_READ_ONLY | NO_SUID_OR_DEVICES)
        for folder in WRITABLE:
            cover(folder, keep=folder != SCRATCH)
        os.chdir(SCRATCH)
        call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so the watchdog counts orphans too
        yield_memory()
        if self.as_root:  # who has no limit on processes, and owns the devices
            become_nobody()
        if KEYCTL:  # a login's keyring may hold secrets. It fails where keyrings are forbidden.
            LIBC.syscall(KEYCTL, JOIN_SESSION_KEYRING, None)
        call("unshare", NEW_USERS)  # with no user mapped, it can make no further namespace
        call("capset", (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)())
        limit_processes()


def yield_memory() -> None:
    """If the machine runs out, the kernel kills this process rather than a judge."""
    with contextlib.suppress(OSError):  # a container may forbid it
        Path("/proc/self/oom_score_adj").write_bytes(b"1000")


def become_nobody() -> None:
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)


def limit_processes() -> None:
    resource.setrlimit(resource.RLIMIT_NPROC, (MOST_PROCESSES, MOST_PROCESSES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def cover(folder: str, *, keep: bool) -> None:
    """Puts an empty, small folder on top. Python itself may lie below, which `keep` preserves."""
    below = {path: os.open(path, os.O_PATH) for path in Path(folder).iterdir() if keep}
    size = f"size={FOLDER_MB}m,nr_inodes={FOLDER_FILES}"
    mount("tmpfs", folder, "tmpfs", NO_SUID_OR_DEVICES, size)
    for path, descriptor in below.items():
        source = f"/proc/self/fd/{descriptor}"
        (path.mkdir if Path(source).is_dir() else path.touch)()
        mount(source, str(path), "", BIND_WHOLE_TREE)
        os.close(descriptor)


def rehearse(*, as_root: bool) -> NoReturn:
    """Makes one cell, without the slow import of torch. Exits with 0 if that worked."""

    def work() -> None:
        for module in ("torch", "numpy", "grader.worker.serve"):
            if not ((spec := importlib.util.find_spec(module)) and spec.origin):
                raise OSError(f"a confined worker cannot find or may not read {module}")
            Path(spec.origin).read_bytes()
        os._exit(0)

    worker, end = Cells(as_root=as_root).launch(sys.stdout.fileno(), work)
    os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
    os._exit(abs(end()))


def use_huge_pages() -> None:
    """Forking and ending a worker then takes a third of the time. An older kernel declines."""
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        addresses, access, _, _, inode, *_ = line.split()
        start, end = (int(address, 16) for address in addresses.split(b"-"))
        if (access, inode) == (b"rw-p", b"0"):
            LIBC.madvise(ctypes.c_size_t(start), ctypes.c_size_t(end - start), MADV_COLLAPSE)


def launch_as_nobody(channel: int, work: Callable[[], object]) -> tuple[int, Callable[[], int]]:
    """For a container that allows no namespaces. The worker can touch nothing of root's."""
    from grader.worker.template import launch_unconfined

    def work_as_nobody() -> None:
        os.chown(".", NOBODY, NOBODY)  # its scratch folder
        os.environ.update(HOME=str(Path.cwd()))
        yield_memory()
        become_nobody()
        limit_processes()
        work()

    return launch_unconfined(channel, work_as_nobody)


class OnlyThisCopy:
    """An editable install would supply the rest of the grader, and with it the course."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> None:
        if name.startswith("grader.") and not PathFinder.find_spec(name, path):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def receive_judges(lobby: socket.socket, way: str) -> NoReturn:
    """Forks a template for each socket that arrives, so that torch is imported once for all."""
    from grader.worker.template import launch_unconfined, supervise

    sys.meta_path.insert(0, OnlyThisCopy)
    gc.freeze()
    use_huge_pages()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # no one waits for a template
    while arrived := socket.recv_fds(lobby, 1, 1)[1]:
        with socket.socket(fileno=arrived[0]) as control:
            if os.fork() == 0:
                lobby.close()
                control.set_inheritable(False)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                if way in ("cells", "root-cells"):
                    supervise(control, Cells(as_root=way == "root-cells").launch)
                supervise(control, launch_as_nobody if way == "as-nobody" else launch_unconfined)
    os._exit(0)


if __name__ == "__main__":
    way, *lobby = sys.argv[1:]
    if not lobby:
        rehearse(as_root=way == "root-cells")
    receive_judges(socket.socket(fileno=int(lobby[0])), way)
