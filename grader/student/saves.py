"""Notices saves by looking, since WSL and Docker mounts send no file events."""

import contextlib
import time
from collections.abc import Iterable
from pathlib import Path

from grader.course import MANIFEST, SEALED, SOURCES, Course
from grader.intake.workbooks import Files
from grader.options import Options

REREAD_SECONDS = 1  # on a file system with a coarse clock, a save may leave the stamp as it was
SETTLE_SECONDS = 0.003  # editors empty or move a file just before they write it
Stamps = dict[Path, tuple[int, int, int]]


def packaged(files: Files) -> list[Path]:
    return [files.path / source.path for source in files.sources if source.folder]


def stamps_of(files: Iterable[Path]) -> Stamps:
    stamps = {}
    for file in files:
        with contextlib.suppress(OSError):
            stat = file.stat()
            stamps[file] = stat.st_mtime_ns, stat.st_size, stat.st_ino
    return stamps


def course_stamps(course: Course) -> Stamps:
    """Of the course's own files, which a process reads only once."""
    homes = {course.folder, *map(course.home, course.names)}
    code = [file for home in homes for part in SOURCES for file in (home / part).rglob("*.py")]
    return stamps_of([course.folder / MANIFEST, *code, *course.folder.glob(f"{SEALED}/*")])


class Saves:
    def __init__(self, folder: Path, options: Options) -> None:
        self.folder, self.options = folder, options
        self.files = Files(folder, options.limits, options.course)
        self.stamps: Stamps = {}
        self.read_at = 0.0

    def look(self) -> Stamps:
        own = [*self.folder.glob("*.py"), *self.folder.glob("*.ipynb")]
        return stamps_of([*own, *packaged(self.files)])

    def happened(self) -> bool:
        return self.look() != self.stamps

    def take(self) -> set[Path]:
        """The files that were saved or removed since the last time. `files` is then current."""
        stamps = self.look()
        if stamps == self.stamps and time.monotonic() < self.read_at + REREAD_SECONDS:
            return set()
        if stamps != self.stamps:
            time.sleep(SETTLE_SECONDS)
            stamps = self.look()
        files = Files(self.folder, self.options.limits, self.options.course)
        old, new = (
            {(self.folder / s.path, s.code) for s in f.sources} for f in (self.files, files)
        )
        changes = (stamps.items() ^ self.stamps.items()) | (old ^ new)
        if packaged(files) != packaged(self.files):  # which adds files to look at, or drops some
            self.files = files
            stamps = self.look()
        self.files, self.stamps, self.read_at = files, stamps, time.monotonic()
        return {path for path, _ in changes}
