"""Where a workbook keeps its exercises, and which of them a command line means."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.course import BUNDLED, Course
from grader.errors import UsageError
from grader.limits import MB, Limits

ASSIGNED = "assigned.txt"


class Files(Mapping[str, bytes]):
    """The Python files of a folder by module name, each read when it is asked for."""

    def __init__(self, path: Path, limits: Limits) -> None:
        self.paths = {file.stem: file for file in path.glob("*.py") if file.is_file()}
        self.most = int(limits.file_mb * MB) + 1  # one byte more shows that it is too large

    def __getitem__(self, name: str) -> bytes:
        try:
            with self.paths[name].open("rb") as file:
                return file.read(self.most)
        except FileNotFoundError:
            raise KeyError(name) from None  # an editor is replacing it
        except OSError as error:
            raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __len__(self) -> int:
        return len(self.paths)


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


def locate(course: Course, words: list[str], folder: Path | None) -> tuple[Path, list[str]]:
    """The folder and the exercises that a command line means. A path brings its own folder."""
    paths = [Path(word) for word in words]
    known = {*course.names, *(chapter.name for chapter in course.chapters)}
    is_folder = [path.is_dir() and path.name not in known for path in paths]
    folders = {
        p if whole else p.parent
        for p, whole in zip(paths, is_folder, strict=True)
        if whole or p.is_file() or p.parent != Path()
    }
    if len({each.resolve() for each in folders}) > 1:
        raise UsageError("Those files are in different folders. Grade one folder at a time.")
    names = course.select(word for word, whole in zip(words, is_folder, strict=True) if not whole)
    return find_exercises(folder or next(iter(folders), None)), names


def locate_one(course: Course, word: str, folder: Path | None) -> tuple[Path, str]:
    folder, names = locate(course, [word], folder)
    if len(names) != 1:
        raise UsageError(f"Name one exercise, such as {(names or course.names)[0]}.")
    return folder, names[0]


def find_solutions(folder: Path | None) -> Path | None:
    """The folder given, or else the solutions/ of the workbook or the checkout, if it has one."""
    if folder is not None:
        return find_exercises(folder)
    places = [Path.cwd(), *Path.cwd().parents, BUNDLED]
    workbooks = [place for place in places if (place / "exercises").is_dir()][:1]
    return next((w / "solutions" for w in workbooks if (w / "solutions").is_dir()), None)


def assigned(course: Course, folder: Path) -> list[str]:
    """The whole course, unless the folder is of a handout that lists fewer exercises."""
    listing = folder / ASSIGNED
    words = listing.read_text("utf-8-sig", "replace").split() if listing.is_file() else []
    return course.select(words) or course.names
