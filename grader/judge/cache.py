"""Remembered results, each filed under a hash of everything that could change it."""

import contextlib
import functools
import hashlib
import importlib.util
import os
import sys
from pathlib import Path
from typing import Self

import msgspec
import platformdirs

from grader.files import write_atomically
from grader.options import Options
from grader.results import ExerciseResult
from grader.sources import Task

GRADER = Path(__file__).parents[1]


def torch_version_file() -> Path:
    """It tells torch's version and whether it was built for a GPU, without the slow import."""
    spec = importlib.util.find_spec("torch")
    assert spec and spec.origin, "torch is not installed"
    return Path(spec.origin).with_name("version.py")


@functools.cache
def grader_hash() -> bytes:
    """The same on every machine that has this grader, whatever its line endings."""
    files = [*GRADER.rglob("*.py"), *GRADER.rglob("*.stub")]
    code = b"".join(file.read_bytes() for file in sorted(files, key=Path.as_posix))
    return hashlib.sha256(code.replace(b"\r\n", b"\n")).digest()


@functools.cache
def installation() -> bytes:
    """A hash of the grader, of torch, and of when a package was last installed or removed."""
    version = torch_version_file()
    digest = hashlib.sha256(f"{sys.version} {version.parents[1].stat().st_mtime_ns}".encode())
    digest.update(version.read_bytes() + grader_hash())
    return digest.digest()


def key_of(task: Task, options: Options) -> str:
    return hashlib.sha256(installation() + msgspec.msgpack.encode((task, options))).hexdigest()


class Cache:
    """A cache that is damaged, or cannot be written, only makes grading slower."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def of_user(cls) -> Self:
        return cls(
            Path(os.environ.get("GRADLINGS_CACHE") or platformdirs.user_cache_path("gradlings"))
        )

    def read(self, key: str) -> bytes | None:
        try:
            seal, _, data = (self.folder / key).read_bytes().partition(b"\n")
        except OSError:
            return None
        return data if seal == seal_of(key, data) else None

    def write(self, key: str, data: bytes) -> None:
        with contextlib.suppress(OSError):
            write_atomically(self.folder / key, seal_of(key, data) + b"\n" + data)

    def get(self, key: str) -> ExerciseResult | None:
        data = self.read(key)
        return msgspec.json.decode(data, type=ExerciseResult) if data else None

    def put(self, key: str, result: ExerciseResult) -> None:
        if result.repeatable:
            self.write(key, msgspec.json.encode(result))


def seal_of(key: str, data: bytes) -> bytes:
    return hashlib.sha256(key.encode() + data).hexdigest().encode()
