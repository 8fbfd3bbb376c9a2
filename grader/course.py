"""The exercises in order, and where a workbook keeps them."""

import difflib
from collections.abc import Iterable
from pathlib import Path

from grader.errors import UsageError

CHAPTERS = {
    "regression": [
        "data_iter",
        "sgd",
        "closed_form",
    ],
    "classification": [
        "softmax",
        "cross_entropy",
    ],
    "perceptrons": [
        "relu",
        "mlp_forward",
    ],
}
EXERCISES = [name for names in CHAPTERS.values() for name in names]

# Untouched copies of exercises/, so that an installed grader can write and reset a workbook.
STUBS = Path(__file__).parent / "stubs"


def stub(name: str) -> bytes:
    return (STUBS / f"{name}.stub").read_bytes()


def select(words: Iterable[str]) -> list[str]:
    """The exercises that names, paths and chapters stand for, in course order."""
    chosen: set[str] = set()
    for word in words:
        name = Path(word).stem
        if name not in EXERCISES and name not in CHAPTERS:
            close = difflib.get_close_matches(name.lower(), [*EXERCISES, *CHAPTERS], n=1)
            advice = f"Did you mean {close[0]}?" if close else "`grade check` lists them all."
            raise UsageError(f"There is no exercise or chapter called {word!r}. {advice}")
        chosen.update(CHAPTERS.get(name, [name]))
    return [name for name in EXERCISES if name in chosen]


def find_exercises(folder: Path | None = None) -> Path:
    """The folder given, or else the exercises/ of the workbook that we are in."""
    if folder is not None:
        if not folder.is_dir():
            raise UsageError(f"There is no folder {folder}.")
        return folder
    for parent in [Path.cwd(), *Path.cwd().parents]:
        if (parent / "exercises").is_dir():
            return parent / "exercises"
    raise UsageError(
        "There is no exercises folder here. Go to your workbook, name a folder with --dir, "
        "or write a new workbook with `grade init DIR`."
    )
