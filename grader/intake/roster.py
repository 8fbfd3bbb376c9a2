"""The students of a download. Their files are not read yet."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from grader.errors import UsageError
from grader.intake import archives, filenames
from grader.intake.archives import File, Folder, Node, Refused, Unreadable
from grader.intake.filenames import MANIFEST
from grader.intake.layouts import Owner, Upload, claim
from grader.intake.size_limits import require_room, share_mb
from grader.intake.unpacking import refuse_if_too_large
from grader.limits import MB, Limits
from grader.options import Options

DEEPEST_WRAPPER = 4
FIRST_ATTACHMENT = 100  # a smaller number is a section of a book
MANY = 5  # so many students make a folder a class, even if an exercise file lies among them


class Student(Struct):
    key: str  # names their output files
    owner: Owner
    uploads: list[Upload]


class Roster(Struct):
    students: list[Student]
    strays: list[str]  # files that are no student's


@contextmanager
def open_download(path: Path, *, out: Path, options: Options) -> Iterator[Roster]:
    if not path.exists():
        raise UsageError(f"There is no folder or zip {path}.")
    with ExitStack() as stack:
        root = archives.on_disk(path.resolve(), without=out.resolve())
        try:
            if isinstance(root, Refused):
                raise Unreadable(root.reason)
            if isinstance(root, File):
                root = stack.enter_context(archives.unzipped(root, trusted=True))
            search = Search(stack, options.limits)
            search.share_out(search.unwrap(root.children(), DEEPEST_WRAPPER) or root.children())
        except Unreadable as error:
            raise UsageError(f"{path} is {error}. Name the LMS's zip, or a folder.") from None
        owners = sorted(search.uploads, key=lambda owner: (owner.label.casefold(), owner.label))
        if not owners or is_one_workbook([owner.label for owner in owners]):
            raise UsageError(
                f"Found no students in {path}. It should be a download from Canvas, Moodle, "
                "Blackboard or Gradescope, or hold a folder or zip for each student. "
                "To grade one student, use `grade check --dir DIR`."
            )
        try:
            refuse_if_too_large(search.uploads.values(), options)
        except UsageError:
            raise
        except Exception:  # it comes again when that student's files are read, and is theirs alone
            pass
        keys = filenames.safe_stems([owner.label for owner in owners])
        students = [Student(k, o, search.uploads[o]) for k, o in zip(keys, owners, strict=True)]
        yield Roster(students, search.strays)


class Search:
    def __init__(self, stack: ExitStack, limits: Limits) -> None:
        self.stack = stack  # keeps the zips of whole classes open
        self.limits = limits
        self.opened = 0  # bytes of students' zips, so that a huge class is refused early
        self.uploads: dict[Owner, list[Upload]] = defaultdict(list)
        self.strays: list[str] = []

    def look_into(self, node: Node, stack: ExitStack) -> list[Node]:
        """What a folder or zip holds. If it is unreadable, its student is told later."""
        with suppress(Unreadable):
            if isinstance(node, File) and node.is_zip and node.size <= self.limits.archive_mb * MB:
                node = stack.enter_context(archives.unzipped(node))
            if isinstance(node, Folder):
                return node.children()
        return []

    def unwrap(self, nodes: list[Node], depth: int) -> list[Node] | None:
        """The class, if `nodes` is nothing but a folder or zip around one."""
        uploads, others = claim(visible(nodes))
        containers = [node for node in others if is_container(node)]
        if uploads or len(containers) != 1 or not depth:
            return None
        inside = self.look_into(containers[0], self.stack)
        if not is_download(inside, owners=1) and not is_plain_class(inside):
            inside = [] if is_one_student(inside) else self.unwrap(inside, depth - 1) or []
        if inside:
            self.strays += [node.name for node in others if not is_container(node)]
        return inside

    def share_out(self, nodes: list[Node]) -> None:
        uploads, others = claim([node for node in nodes if not is_system_litter(node.name)])
        for node in sorted(others, key=lambda node: not isinstance(node, Folder)):
            if node.name.startswith(".") or not is_container(node):
                self.strays.append(node.name)
                continue
            with ExitStack() as stack:
                inside = self.look_into(node, stack)
                if any(child.name == MANIFEST for child in inside):
                    self.strays.append(f"{node.name} (the results of an earlier run)")
                elif is_download(inside, owners=2):  # as when each section has a zip
                    self.stack.push(stack.pop_all())
                    self.share_out(inside)
                else:
                    self.add_plain(node)
        for upload in uploads:
            self.uploads[upload.owner].append(upload)

    def add_plain(self, node: Node) -> None:
        archive = None if isinstance(node, Folder) else filenames.ARCHIVE.fullmatch(node.name)
        owner = Owner("folder", archive[1] if archive else node.name)
        while owner in self.uploads:  # li/ and li.zip may be two people
            owner = Owner("folder", f"{owner.name} (2)")
        if isinstance(node, File) and node.is_zip and node.size <= share_mb(self.limits) * MB:
            self.opened += node.size
            require_room(self.opened, self.limits)
        name = "" if isinstance(node, Folder) else node.name
        self.uploads[owner].append(Upload(owner, node, name))


def visible(nodes: list[Node]) -> list[Node]:
    return [node for node in nodes if not filenames.is_litter(node.name)]


def is_system_litter(name: str) -> bool:
    """Narrower than litter: at this level a name with a leading dot may be a student's."""
    return name.lower() in {*filenames.LITTER, ".ds_store", ".git"} or name.startswith("._")


def is_container(node: Node) -> bool:
    if isinstance(node, Refused) and node.reason == archives.LINK:
        return True
    return isinstance(node, Folder) or bool(filenames.ARCHIVE.fullmatch(node.name))


def is_exercise(node: Node) -> bool:
    return isinstance(node, File) and filenames.is_code(node.name)


def is_one_student(nodes: list[Node]) -> bool:
    return any(is_exercise(node) or node.name.lower() == "exercises" for node in nodes)


def is_one_workbook(names: list[str]) -> bool:
    return "exercises" in names and all(
        name == "exercises" or filenames.is_not_own_work(name) for name in names
    )


def is_plain_class(nodes: list[Node]) -> bool:
    with_work = sum(is_container(node) and holds_work(node, 4) for node in visible(nodes))
    return with_work >= (MANY if is_one_student(nodes) else 2)


def is_download(nodes: list[Node], owners: int) -> bool:
    """Whether an LMS named these. IMG_2027_0103_1.jpg and ch_3_4_sgd.py look like Canvas's too."""
    uploads, others = claim(visible(nodes))
    found = {
        upload.owner
        for upload in uploads
        if upload.owner.system != "Canvas"
        or upload.order >= FIRST_ATTACHMENT
        and (filenames.is_code(upload.name) or filenames.ARCHIVE.fullmatch(upload.name))
    }
    return len(found) >= (MANY if is_one_student(others) else owners)


def holds_work(node: Node, depth: int) -> bool:
    if not isinstance(node, Folder):
        return is_exercise(node) or is_container(node)
    with suppress(Unreadable):
        if depth and not filenames.is_not_own_work(node.name):
            return any(holds_work(child, depth - 1) for child in visible(node.children()))
    return False
