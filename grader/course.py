"""The exercises in order, and where a workbook keeps them."""

import difflib
from collections.abc import Iterable
from pathlib import Path

from grader.errors import UsageError

CHAPTERS = {
    "regression": [
        "synthetic_data",
        "data_iter",
        "linreg",
        "squared_loss",
        "sgd",
        "train_linreg",
        "closed_form",
        "gradient_descent",
        "linreg_concise",
    ],
    "classification": [
        "flatten",
        "softmax",
        "cross_entropy",
        "cross_entropy_logits",
        "accuracy",
        "train_softmax",
    ],
    "perceptrons": [
        "relu",
        "leaky_relu",
        "sigmoid",
        "tanh",
        "collapse_affine",
        "mlp_forward",
        "mlp_backward",
        "train_mlp",
    ],
    "differentiation": [
        "derivatives",
        "numerical_gradient",
        "jacobian",
        "autograd_basics",
        "forward_mode",
        "reverse_mode",
    ],
    "counting": [
        "divisors",
        "arrangements",
        "labelled_trees",
    ],
}
EXERCISES = [name for names in CHAPTERS.values() for name in names]

# Untouched copies of exercises/, so that an installed grader can write and reset a workbook.
STUBS = Path(__file__).parent / "stubs"
GUIDE = STUBS / "README.md"
ASSIGNED = "assigned.txt"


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


def locate(words: list[str], folder: Path | None) -> tuple[Path, list[str]]:
    """The folder and the exercises that a command line means. A path brings its own folder."""
    paths = [Path(word) for word in words]
    is_folder = [path.is_dir() and path.name not in (*CHAPTERS, *EXERCISES) for path in paths]
    folders = {
        p if whole else p.parent
        for p, whole in zip(paths, is_folder, strict=True)
        if whole or p.is_file() or p.parent != Path()
    }
    if len({each.resolve() for each in folders}) > 1:
        raise UsageError("Those files are in different folders. Grade one folder at a time.")
    names = select(word for word, whole in zip(words, is_folder, strict=True) if not whole)
    return find_exercises(folder or next(iter(folders), None)), names


def locate_one(word: str, folder: Path | None) -> tuple[Path, str]:
    folder, names = locate([word], folder)
    if len(names) != 1:
        raise UsageError(f"Name one exercise, such as {(names or EXERCISES)[0]}.")
    return folder, names[0]


def find_solutions(folder: Path | None) -> Path | None:
    """The folder given, or else the solutions/ of the workbook or the checkout, if it has one."""
    if folder is not None:
        return find_exercises(folder)
    places = [Path.cwd(), *Path.cwd().parents, Path(__file__).parents[1]]
    workbooks = [place for place in places if (place / "exercises").is_dir()][:1]
    return next((w / "solutions" for w in workbooks if (w / "solutions").is_dir()), None)


def assigned(folder: Path) -> list[str]:
    """The whole course, unless the folder is of a handout that lists fewer exercises."""
    listing = folder / ASSIGNED
    words = listing.read_text("utf-8-sig", "replace").split() if listing.is_file() else []
    return select(words) or EXERCISES
