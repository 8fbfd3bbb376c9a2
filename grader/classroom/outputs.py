"""The results folder. A file in it is whole or absent, and no one's edit to it is ever lost."""

import hashlib
import itertools
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import filelock

from grader.errors import UsageError
from grader.files import write_atomically
from grader.intake.filenames import MANIFEST

GRADES, GRADEBOOK, REPORT, RETURNS = "grades.csv", "gradebook.csv", "report.html", "feedback.zip"
ADJUSTMENTS, LEDGER, LOCK = "adjustments.csv", "ledger.json", ".lock"
PREVIOUS, EDITED = "previous", "edited"


def feedback_file(key: str) -> str:
    return f"feedback/{key}.html"


def results_file(key: str) -> str:
    return f"results/{key}.json"


@contextmanager
def open_outputs(folder: Path, *, inputs: Iterable[Path | None]) -> Iterator["Outputs"]:
    """For one run at a time. A run that is refused leaves no new folder behind."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"--out must be a folder, and {folder} is a file.")
    ours = ["", GRADES, GRADEBOOK, REPORT, RETURNS, "feedback", "results"]
    for path in inputs:
        if path and path.resolve() in [(folder / name).resolve() for name in ours]:
            raise UsageError(f"The results would be written over {path}. Choose another --out.")
    is_new, lock = not folder.exists(), filelock.FileLock(folder / LOCK)
    with explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise UsageError(
                f"Another `grade class` is writing to {folder}. Wait for it to finish."
            ) from None
    try:
        yield Outputs(folder)
    except UsageError:
        if is_new and not (folder / MANIFEST).exists():
            shutil.rmtree(folder, ignore_errors=True)
        raise
    finally:
        lock.release()


class Outputs:
    """The manifest has a line for each version of a file that we wrote: its name and its hash."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.earlier: dict[str, set[str]] = defaultdict(set)
        self.written: dict[str, str] = {}
        self.kept: list[str] = []  # the files that someone had changed
        copies = (folder / EDITED / str(n) for n in itertools.count(1))
        self.copies = next(path for path in copies if not path.exists())
        if (folder / MANIFEST).exists():
            for line in (folder / MANIFEST).read_text("utf-8", "replace").splitlines():
                name, _, digest = line.partition("\t")
                self.earlier[name].add(digest)
        self.has_hashes = any(map(any, self.earlier.values())) or not self.earlier

    def path(self, name: str) -> Path:
        """In UTF-8 on the disk, whatever the locale can spell."""
        return self.folder / os.fsdecode(name.encode())

    def write(self, name: str, data: bytes) -> None:
        with self.open(name) as file:
            file.write(data)

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        path, draft = self.path(name), self.folder / f".{Path(name).suffix}.draft"
        with explained(path):
            try:
                with draft.open("wb") as file:
                    yield file
                digest = digest_of(draft)
                if path.is_file() and digest_of(path) not in {digest, *self.earlier.get(name, ())}:
                    self.keep(name)
                # First, so that after an interruption our own file is not taken for an edit.
                with (self.folder / MANIFEST).open("a", encoding="utf-8") as manifest:
                    manifest.write(f"\n{name}\t{digest}")
                path.parent.mkdir(exist_ok=True)
                draft.replace(path)
                self.written[name] = digest
            finally:
                draft.unlink(missing_ok=True)

    def replace(self, name: str, data: bytes) -> None:
        """For a file that is no output, and so is never copied or moved aside."""
        with explained(self.path(name)):
            write_atomically(self.path(name), data)

    def keep(self, name: str) -> None:
        copy = self.copies / self.path(name).relative_to(self.folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(self.path(name), copy)
        self.kept.append(name)

    def finish(self) -> int:
        """Move aside what an earlier run wrote and this one did not. Returns how many files."""
        patterns = GRADEBOOK, feedback_file("*"), results_file("*")
        with explained(self.folder):
            there = {path for pattern in patterns for path in self.folder.glob(pattern)}
            unwanted = self.earlier.keys() - self.written.keys()
            stale = [name for name in unwanted if self.path(name) in there]
            stale = [name for name in stale if not self.is_ours_by_another_name(name)]
            for name in filter(lambda name: self.path(name).is_file(), stale):
                if digest_of(self.path(name)) not in self.earlier[name]:
                    self.keep(name)
                aside = self.path(f"{PREVIOUS}/{name}")
                aside.parent.mkdir(parents=True, exist_ok=True)
                self.path(name).replace(aside)
        lines = (f"{name}\t{digest}" for name, digest in self.written.items())
        self.replace(MANIFEST, "\n".join(lines).encode())
        return len(stale)

    def is_ours_by_another_name(self, name: str) -> bool:
        """Where the disk ignores case, this run's Ann.html is the last run's ann.html."""
        alike = (other for other in self.written if other.casefold() == name.casefold())
        return any(self.path(other).samefile(self.path(name)) for other in alike)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror}. If it is open in another program, close it. "
            "The same command then carries on from here."
        ) from None
