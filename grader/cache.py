"""What need not be worked out twice, filed under a hash of everything that could change it."""

import contextlib
import functools
import hashlib
import importlib.util
import os
import sqlite3
import sys
from pathlib import Path

import diskcache
import msgspec
import platformdirs

from grader import results
from grader.course import GRADER
from grader.files import read_all
from grader.limits import MB
from grader.options import Options
from grader.results import ExerciseResult
from grader.sources import Task

MOST_BYTES = 512 * MB
UNUSABLE = (OSError, sqlite3.Error, diskcache.Timeout)


def torch_version_file() -> Path:
    """It tells torch's version and whether it was built for a GPU, without the slow import."""
    spec = importlib.util.find_spec("torch")
    assert spec and spec.origin, "torch is not installed"
    return Path(spec.origin).with_name("version.py")


@functools.cache
def grader_hash() -> bytes:
    """The same on every machine that has this grader, whatever its line endings."""
    files = read_all(GRADER, leaving_out=["bundled"])
    code = b"".join(files[path] for path in sorted(files) if path.endswith(".py"))
    return hashlib.sha256(code.replace(b"\r\n", b"\n")).digest()


@functools.cache
def installation() -> bytes:
    """A hash of the grader, of torch, and of when a package was last installed or removed."""
    folders = [folder for folder in map(Path, sys.path) if any(folder.glob("*.dist-info"))]
    changed = [folder.stat().st_mtime_ns for folder in folders]
    digest = hashlib.sha256(f"{sys.version} {changed}".encode())
    digest.update(torch_version_file().read_bytes() + grader_hash())
    return digest.digest()


def key_of(task: Task, options: Options) -> str:
    terms = task, options.seed, options.device, options.limits, options.examples
    data = installation() + options.course.fingerprint() + msgspec.msgpack.encode(terms)
    return hashlib.sha256(data).hexdigest()


class Cache:
    """A cache that is damaged, or cannot be written, only makes grading slower."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @staticmethod
    def of_user() -> "Cache":
        folder = os.environ.get("GRADLINGS_CACHE") or platformdirs.user_cache_path("gradlings")
        return Cache(Path(folder))

    @functools.cached_property
    def store(self) -> diskcache.Cache:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds right replies
        small = {"sqlite_cache_size": 256, "sqlite_mmap_size": 0}  # memory stays flat in a class
        return diskcache.Cache(self.folder, timeout=5, size_limit=MOST_BYTES, **small)

    def read(self, key: str) -> bytes | None:
        try:
            checksum, _, data = self.store.get(key, b"").partition(b"\n")
        except UNUSABLE:
            return None
        return data if checksum == checksum_of(key, data) else None

    def write(self, key: str, data: bytes) -> None:
        with contextlib.suppress(*UNUSABLE):
            self.store.set(key, checksum_of(key, data) + b"\n" + data)

    def get(self, key: str) -> ExerciseResult | None:
        data = self.read(key)
        return results.unpack(data) if data else None

    def put(self, key: str, result: ExerciseResult) -> None:
        if result.repeatable:
            self.write(key, results.pack(result))


def checksum_of(key: str, data: bytes) -> bytes:
    return hashlib.sha256(key.encode() + data).hexdigest().encode()
