"""Where a workbook keeps its exercises, and which of them a command line means."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from grader.course import BUNDLED, Course, find_course
from grader.errors import UsageError
from grader.intake import filenames, notebooks
from grader.intake.finding import Source, Work
from grader.limits import MB, Limits
from grader.messages import Message
from grader.sources import Task, imported_names

ASSIGNED = "assigned.txt"
as_script = functools.lru_cache(maxsize=8)(notebooks.as_script)  # `grade watch` reads them often


class Files(Mapping[str, bytes]):
    """The code in a folder by module name. An exercise's is that of the file that answers it.

    The files that are `named` win over the others, and no other notebook is opened.
    """

    def __init__(
        self, path: Path, limits: Limits, course: Course | None = None, named: Iterable[Path] = ()
    ) -> None:
        self.path, self.course = path, course or find_course()
        self.named = tuple(file.name for file in named)
        self.most = int(limits.file_mb * MB) + 1  # one byte more shows that it is too large
        self.sources: list[Source] = []
        self.unreadable: list[Message] = []
        entries = sorted(each for each in path.iterdir() if not filenames.is_litter(each.name))
        for file in entries:
            is_skipped = self.named and filenames.is_notebook(file.name)
            if file.name in self.named or filenames.is_code(file.name) and not is_skipped:
                self.read(file)
        packages = {
            e.name: e for e in entries if not filenames.is_not_own_work(e.name) and e.is_dir()
        }
        for source in self.sources:  # which grows, since a package may import another
            for name in sorted(packages and packages.keys() & imported_names(source.code)):
                for file in sorted(packages.pop(name).rglob("*.py")):
                    self.read(file)

    def read(self, file: Path) -> None:
        module = filenames.module_name(file.name, self.course.names) or ""
        is_notebook = filenames.is_notebook(file.name)
        if not file.is_file():
            return
        try:
            with file.open("rb") as stream:
                data = stream.read(notebooks.LARGEST if is_notebook else self.most)
            code = as_script(data)[: self.most] if is_notebook else data
        except FileNotFoundError:
            return  # an editor is replacing it
        except (OSError, notebooks.NoNotebook) as error:
            why = error.strerror if isinstance(error, OSError) else f"it is {error}"
            problem = Message("Cannot read {file}: {why}.", file=file, why=why)
            if file.name in self.named or module in self.course.names and not is_notebook:
                raise UsageError(problem) from None
            self.unreadable.append(problem)
        else:
            folder = "".join(f"{part}/" for part in file.relative_to(self.path).parts[:-1])
            self.sources.append(Source(module, folder, file.name, 0, code))

    @property
    def is_workbook(self) -> bool:
        return self.path.resolve().name == "exercises"

    @functools.cached_property
    def work(self) -> Work:
        return Work(self.course, self.sources, self.named)

    def task(self, name: str) -> Task:
        """Where two files could be meant, with the first."""
        return self.work.versions(name)[0].task

    def file(self, name: str) -> Path:
        """Where the exercise is answered, or else should be."""
        found = self.work.candidates.get(name)
        return self.path / (found[0].path if found else f"{name}.py")

    def __getitem__(self, name: str) -> bytes:
        return self.work.candidates[name][0].code

    def __iter__(self) -> Iterator[str]:
        return iter(self.work.candidates)

    def __len__(self) -> int:
        return len(self.work.candidates)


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
        "There is no exercises folder here. Go to your workbook, name a file, name a folder with "
        "--dir, or write a new workbook with `grade init DIR`."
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
    others = [word for word, whole in zip(words, is_folder, strict=True) if not whole]
    for word in filter(filenames.is_code, others):
        if Path(word).stem not in course.names and not Path(folder or "", word).is_file():
            raise UsageError(Message("There is no file {file}.", file=word))
    folder = find_exercises(folder or next(iter(folders), None))
    files = named_files(words, folder)
    others = [word for word in others if folder / Path(word).name not in files]
    others = [numbered(course, folder, word) for word in others]
    answered = [name for file in files for name in answered_in(course, file)]
    return folder, graded_among(course, others + answered)


def numbered(course: Course, folder: Path, word: str) -> str:
    """11 is the eleventh exercise that `grade` lists."""
    if not word.isdecimal() or word in (chapter.name for chapter in course.chapters):
        return word
    names = assigned(course, folder)
    if len(word) > 9 or not 1 <= int(word) <= len(names):
        template = "There is no exercise {number}. They run from 1 to {last}."
        raise UsageError(Message(template, number=word, last=len(names)))
    return names[int(word) - 1]


def graded_among(course: Course, words: list[str]) -> list[str]:
    """The exercises that the words stand for. Each word must stand for one that has checks."""
    for word in words:
        if not any(map(course.is_graded, course.select([word]))):
            template = (
                "{name} is not graded in this handout. It is here only because other exercises "
                "import it: fill it in, or bring your earlier work with `grade init . --from OLD`."
            )
            raise UsageError(Message(template, name=Path(word).stem))
    return [name for name in course.select(words) if course.is_graded(name)]


def named_files(words: list[str], folder: Path) -> list[Path]:
    """The scripts and notebooks of the folder that a command line names."""
    files = [folder / Path(word).name for word in words]
    return [file for file in files if filenames.is_code(file.name) and file.is_file()]


def answered_in(course: Course, file: Path) -> list[str]:
    files = Files(file.parent, Limits.from_environment(), course, [file])
    if names := [name for name in course.names if files.file(name) == file]:
        return [name for name in names if course.is_graded(name)] or names
    raise UsageError(
        Message(
            "{file} defines no function that an exercise asks for. Keep the names that the stubs "
            "have, and do not put them inside another function.",
            file=file,
        )
    )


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
    return [name for name in course.select(words) or course.names if course.is_graded(name)]
