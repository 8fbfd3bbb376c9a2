"""Notices saves by looking, since WSL and Docker mounts send no file events."""

import contextlib
import time
from pathlib import Path

from grader.intake.workbooks import Files
from grader.limits import Limits

REREAD_SECONDS = 1  # on a file system with a coarse clock, a save may leave the stamp as it was
SETTLE_SECONDS = 0.003  # editors empty or move a file just before they write it


class Saves:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self.folder, self.limits = folder, limits
        self.stamps: dict[str, tuple[int, int, int]] = {}
        self.files: dict[str, bytes] = {}
        self.read_at = 0.0

    def look(self) -> dict[str, tuple[int, int, int]]:
        stamps = {}
        for file in self.folder.glob("*.py"):
            with contextlib.suppress(OSError):
                stat = file.stat()
                stamps[file.stem] = stat.st_mtime_ns, stat.st_size, stat.st_ino
        return stamps

    def happened(self) -> bool:
        return self.look() != self.stamps

    def take(self) -> set[str]:
        """The files that were saved or removed since the last time. `files` is then current."""
        stamps = self.look()
        if stamps == self.stamps and time.monotonic() < self.read_at + REREAD_SECONDS:
            return set()
        if stamps != self.stamps:
            time.sleep(SETTLE_SECONDS)
            stamps = self.look()
        folder = Files(self.folder, self.limits)
        files = {name: data for name in folder if (data := folder.get(name)) is not None}
        changes = (stamps.items() ^ self.stamps.items()) | (files.items() ^ self.files.items())
        self.stamps, self.files, self.read_at = stamps, files, time.monotonic()
        return {name for name, _ in changes}
