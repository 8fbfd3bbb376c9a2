"""The results folder. A file in it is whole or absent, and none is left from another class."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.errors import UsageError
from grader.files import write_atomically
from grader.intake.filenames import MANIFEST

GRADES, GRADEBOOK, REPORT, PREVIOUS = "grades.csv", "gradebook.csv", "report.html", "previous"


def feedback_file(key: str) -> str:
    return f"feedback/{key}.html"


def results_file(key: str) -> str:
    return f"results/{key}.json"


class Outputs:
    def __init__(self, folder: Path, *, inputs: Iterable[Path | None]) -> None:
        self.folder = folder
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"--out must be a folder, and {folder} is a file.")
        ours = ["", GRADES, GRADEBOOK, REPORT, "feedback", "results"]
        for path in inputs:
            if path and path.resolve() in [(folder / name).resolve() for name in ours]:
                raise UsageError(f"The results would be written over {path}. Choose another --out.")

    def prepare(self, files: list[str]) -> int:
        """Move aside what an earlier run wrote and this one will not. Returns how many files."""
        with explained(self.folder):
            for name in ("feedback", "results"):
                (self.folder / name).mkdir(parents=True, exist_ok=True)
            manifest = self.folder / MANIFEST
            earlier = manifest.read_text(encoding="utf-8").splitlines() if manifest.exists() else []
            unwanted = set(earlier) - set(files)
            stale = [
                path
                for pattern in (GRADEBOOK, feedback_file("*"), results_file("*"))
                for path in self.folder.glob(pattern)
                if path.relative_to(self.folder).as_posix() in unwanted
            ]
            for path in stale:
                aside = self.folder / PREVIOUS / path.relative_to(self.folder)
                aside.parent.mkdir(parents=True, exist_ok=True)
                path.replace(aside)
        self.write(MANIFEST, "\n".join(files).encode("utf-8"))
        return len(stale)

    def write(self, name: str, data: bytes) -> None:
        with explained(self.folder / name):
            write_atomically(self.folder / name, data)

    def stream(self, name: str, chunks: Iterable[str]) -> None:
        """As `write`, for a page too large to hold in memory."""
        draft = self.folder / f".{name}.draft"
        with explained(self.folder / name):
            try:
                with draft.open("w", encoding="utf-8") as file:
                    file.writelines(chunks)
                draft.replace(self.folder / name)
            finally:
                draft.unlink(missing_ok=True)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror}. If it is open in another program, close it. "
            "The same command then carries on from here."
        ) from None
