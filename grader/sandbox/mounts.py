"""What a confined worker sees: Python, its libraries and the grader, less what is private."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

GRADER = Path(__file__).resolve().parents[1]
# Not the whole of /usr: a container often keeps its work in /usr/src.
SYSTEM = [
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/sys/devices/system/cpu"),
]
GPU_FILES = ["/sys/bus/pci", "/sys/class", "/sys/devices", "/sys/module", "/opt/rocm"]
GPU_DEVICES = ["nvidia*", "dxg", "kfd", "dri"]  # NVIDIA, WSL, and two for AMD

Option = tuple[str | Path, ...]  # of bubblewrap


def python_libraries() -> list[Path]:
    """Not whole prefixes: `python -m venv .` makes one of the checkout, solutions and all."""
    prefixes = {sys.prefix, sys.base_prefix, sys.base_exec_prefix}
    return [Path(prefix, name) for prefix in prefixes for name in {"lib", sys.platlibdir}]


def installed_path() -> list[Path]:
    """sys.path, without the working folder or any other that may hold more than libraries."""
    return [
        entry
        for entry in map(Path, sys.path)
        if entry.is_absolute()
        if entry.name in ("site-packages", "dist-packages")
        or any(map(entry.is_relative_to, python_libraries()))
    ]


def import_path() -> list[Path]:
    installed = installed_path()
    return installed if GRADER.parent in installed else [GRADER.parent, *installed]


def needed(device: str) -> list[Path]:
    system = map(Path, SYSTEM if device == "cpu" else SYSTEM + GPU_FILES)
    python = [Path(sys.executable), Path(sys.prefix, "pyvenv.cfg"), *python_libraries()]
    return [*system, *python, *installed_path(), GRADER]


def always_private() -> list[Path]:
    workbooks = [GRADER.parent, Path.cwd()]
    answers = [workbook / name for workbook in workbooks for name in ("solutions", "tests")]
    graders = [GRADER, *(entry / "grader" for entry in installed_path())]
    for folder in [*python_libraries(), Path("/usr/lib"), Path("/usr/local/lib")]:
        graders += folder.glob("python3*/*-packages/grader")
    home = Path(os.path.expanduser("~"))  # noqa: PTH111  # Path.home raises if there is none
    checks = [grader / "bundled" for grader in graders]
    return [GRADER.parent, *answers, *checks, home, Path(tempfile.gettempdir())]


def mounts(wanted: Iterable[Path], private: Iterable[Path]) -> Iterator[Option]:
    """Either kind may lie within the other, and the innermost decides.

    A link stays a link, so that nothing hidden can be seen under a second name.
    """
    targets = {path: path.resolve() for path in wanted if path.exists()}
    is_wanted = {path.resolve(): False for path in private if os.path.exists(path)}  # noqa: PTH110
    is_wanted |= dict.fromkeys(targets.values(), True)
    links = {path for path, target in targets.items() if path != target}

    def is_shown(path: Path) -> bool:
        return next((is_wanted[p] for p in (path, *path.parents) if p in is_wanted), False)

    covers = []
    for path in sorted({*is_wanted, *links}):
        if is_wanted.get(path, True):
            if not is_shown(path.parent) and links.isdisjoint(path.parents):
                # A folder that bubblewrap made unasked would be closed to other users.
                yield from (("--dir", up) for up in path.parents[-2::-1] if not is_shown(up))
                yield (
                    ("--symlink", targets[path], path)
                    if path in links
                    else ("--ro-bind", path, path)
                )
        elif is_shown(path.parent) and path.is_dir():
            covers.append(path)
            yield "--tmpfs", path
        elif is_shown(path.parent):
            yield "--ro-bind", os.devnull, path
    yield from (("--remount-ro", cover) for cover in covers)


def file_system(device: str, private: Iterable[Path]) -> Iterator[Option]:
    yield "--proc", "/proc", "--dev", "/dev", "--dir", "/tmp", "--tmpfs", "/scratch"
    yield from mounts(needed(device), [*always_private(), *private])
    if device != "cpu":
        for node in (node for pattern in GPU_DEVICES for node in Path("/dev").glob(pattern)):
            yield "--dev-bind", node, node
    yield "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"
