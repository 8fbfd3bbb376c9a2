"""Read the scripts and notebooks of one student, within limits that cost no one else anything."""

from collections.abc import Iterable

from grader.intake import filenames, notebooks
from grader.intake.archives import File, Folder, Node, Refused, Unreadable, unzipped
from grader.intake.finding import Source
from grader.intake.layouts import Upload
from grader.intake.size_limits import require_room, share_mb
from grader.limits import MB
from grader.options import Options

MOST_FILES = 5000
DEEPEST = 16  # folders and zips within one another
MOST_CODE = 64  # times the limit on one file


class Unpacked:
    def __init__(self, uploads: list[Upload], options: Options) -> None:
        self.sources: list[Source] = []
        self.unreadable: list[str] = []  # sentences
        self.unknown: list[str] = []  # paths
        self.not_own_work: list[str] = []  # paths of folders

        self.limits = limits = options.limits
        self.exercises = options.course.names
        self.largest_file = int(limits.file_mb * MB) + 1  # one byte more shows that it is too large
        self.spent = 0
        self.code_left = MOST_CODE * self.largest_file
        self.notebooks_left = int(share_mb(limits) * MB)
        self.files_left = MOST_FILES
        for upload in uploads:
            if not upload.receipt:
                self.visit(upload.node, "", upload.name, upload.order)
        if self.files_left < 0:
            self.unreadable.append(f"Only the first {MOST_FILES} files were looked at.")

    def visit(self, node: Node, folder: str, name: str, order: int) -> None:
        if filenames.is_litter(name):
            return
        self.files_left -= 1
        if self.files_left < 0:
            return
        try:
            match node:
                case Folder() if filenames.is_not_own_work(name):
                    self.not_own_work.append(f"{folder}{name}/")
                case Folder():
                    self.enter(node, f"{folder}{name}/" if name else folder, order)
                case Refused():
                    raise Unreadable(node.reason)
                case File(is_zip=True):
                    self.spend(node.size)
                    with unzipped(node) as inside:
                        self.enter(inside, f"{folder}{name}/", order)
                case File() if filenames.ARCHIVE.fullmatch(name):
                    raise Unreadable("an archive of another kind than zip")
                case File() if name.lower() in filenames.WORKBOOK_FILES:
                    pass
                case File() if filenames.is_code(name):
                    module = filenames.module_name(name, self.exercises) or ""
                    self.sources.append(Source(module, folder, name, order, self.read(node, name)))
                case File():
                    self.unknown.append(folder + (name or node.name))
        except (Unreadable, notebooks.NoNotebook) as error:
            self.unreadable.append(f"Could not read {folder}{name or node.name}: it is {error}.")

    def enter(self, node: Folder, path: str, order: int) -> None:
        if path.count("/") > DEEPEST:
            raise Unreadable("nested too deeply")
        children = node.children()
        names = {child.name for child in children}
        # An environment under any name. `python -m venv .` makes one of the workbook itself.
        if names & {"pyvenv.cfg", "conda-meta"} and "exercises" not in names and path:
            self.not_own_work.append(path)
            return
        # Files and exercises/ come first, so that a folder of data cannot use up the limits.
        children.sort(key=lambda child: isinstance(child, Folder) and child.name != "exercises")
        for child in children:
            self.visit(child, path, child.name, order)

    def read(self, file: File, name: str) -> bytes:
        code = self.read_notebook(file) if filenames.is_notebook(name) else None
        size = min(file.size if code is None else len(code), self.largest_file)
        if size > self.code_left:
            raise Unreadable(f"past the {MOST_CODE * self.limits.file_mb:g} MB limit on all code")
        self.spend(size)
        self.code_left -= size
        return self.content(file) if code is None else code[:size]

    def read_notebook(self, file: File) -> bytes:
        """Only its code is kept, so its pictures count towards no limit but this one."""
        if file.size > (most := min(self.notebooks_left, notebooks.LARGEST)):
            raise Unreadable(f"over {most / MB:.3g} MB with its outputs: clear them")
        self.notebooks_left -= file.size
        return notebooks.as_script(file.read(file.size))

    def content(self, file: File) -> bytes:
        return file.read(self.largest_file)

    def spend(self, size: int) -> None:
        if self.spent + size > share_mb(self.limits) * MB:
            limit = f"{share_mb(self.limits):g} MB (a share of GRADLINGS_ARCHIVE_MB)"
            raise Unreadable(f"too large: a submission may unpack to {limit}")
        self.spent += size


class Measured(Unpacked):
    """Counts what would be read."""

    def content(self, file: File) -> bytes:
        return b""

    def read_notebook(self, file: File) -> bytes:
        return b""


def refuse_if_too_large(everyone: Iterable[list[Upload]], options: Options) -> None:
    """Before anyone is graded. It stops at the student who passes the limit."""
    total = 0
    for uploads in everyone:
        total += Measured(uploads, options).spent
        require_room(total, options.limits)
