"""What a confined worker sees: Python, its libraries and its own part of the grader."""

import ast
import functools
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


@functools.cache
def worker_files() -> list[Path]:
    """worker/, and the top-level modules that it imports. No other folder is ever among them."""
    files = [*sorted((GRADER / "worker").rglob("*.py")), GRADER / "__init__.py"]
    for file in files:  # which grows meanwhile
        imported = {GRADER / f"{name}.py" for name in imported_from_grader(file)}
        files += sorted(filter(Path.is_file, imported.difference(files)))
    return files


def imported_from_grader(file: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        match node:
            case ast.ImportFrom(module="grader"):
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom(module=str(name)) | ast.alias(name=name) if "grader." in name:
                yield name.removeprefix("grader.")


def needed(device: str) -> list[Path]:
    system = map(Path, SYSTEM if device == "cpu" else SYSTEM + GPU_FILES)
    python = [Path(sys.executable), Path(sys.prefix, "pyvenv.cfg"), *python_libraries()]
    return [*system, *python, *installed_path(), GRADER / "worker", *worker_files()]


def course_folders(course: Path) -> list[Path]:
    """Its parts by name too, since the folder itself may be on the import path."""
    return [
        course,
        *(course / name for name in ("solutions", "checks", "sealed", "borrowed", "tests")),
    ]


def always_private() -> list[Path]:
    """What may lie among the libraries: any copy of the grader, and answers beside this one."""
    answers = [*course_folders(GRADER.parent), *course_folders(Path.cwd())]
    graders = [GRADER, *(entry / "grader" for entry in installed_path())]
    for folder in [*python_libraries(), Path("/usr/lib"), Path("/usr/local/lib")]:
        graders += folder.glob("python3*/*-packages/grader")
    home = Path(os.path.expanduser("~"))  # noqa: PTH111  # Path.home raises if there is none
    return [*answers, *graders, home, Path(tempfile.gettempdir())]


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
