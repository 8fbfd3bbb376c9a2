"""Folders and zips as one kind of tree. No name in a zip ever becomes a path on disk."""

import io
import os
import re
import shutil
import stat
import sys
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from msgspec import Struct

from grader.intake.code_pages import DOS, decode, encoding_of
from grader.limits import MB

LONGEST_INDEX = 16 * MB  # of a student's zip; one that holds a whole .venv needs about 6 MB
LONGEST_NAME = 255
LINK = "a link, which is never followed"
UTF8_FLAG = 0x800


class Unreadable(Exception):
    """The message completes "This file is ..."."""


class File(Struct):
    name: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    @property
    def is_zip(self) -> bool:
        return self.name.lower().endswith(".zip")

    def read(self, most: int) -> bytes:
        with explained(), self.open() as file:
            return file.read(most)


class Folder(Struct):
    name: str
    children: Callable[[], list["Node"]]  # lazy, so that a .venv is never walked


class Refused(Struct):
    name: str
    reason: str


Node = File | Folder | Refused
Member = tuple[list[str], zipfile.ZipInfo]


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except Unreadable:
        raise
    except OSError as error:
        raise Unreadable(f"unreadable: {error.strerror or 'damaged'}") from error
    except Exception as error:  # zipfile lets through whatever a damaged zip makes it raise
        raise Unreadable("damaged, or not really a zip") from error


def on_disk(path: Path, *, without: Path) -> Node:
    """The tree at a resolved path, leaving out the folder `without`."""

    def children() -> list[Node]:
        with explained():
            paths = sorted(child for child in path.iterdir() if not holds_only(child, without))
        return [on_disk(child, without=without) for child in paths]

    name = decode(os.fsencode(path.name))
    try:
        status = path.lstat()
    except OSError as error:
        return Refused(name, f"unreadable: {error.strerror}")
    if stat.S_ISREG(status.st_mode):
        return File(name, status.st_size, lambda: path.open("rb"))
    if stat.S_ISDIR(status.st_mode) and path.resolve() == path:  # a Windows junction is not
        return Folder(name, children)
    return Refused(name, LINK if path.is_symlink() or path.is_dir() else "not a plain file")


def holds_only(path: Path, target: Path) -> bool:
    return target.is_relative_to(path) and (
        path == target or all(holds_only(child, target) for child in path.iterdir())
    )


class SmallIndex(io.BufferedReader):
    """zipfile reads a zip's index in one call, and then needs many times its size in memory."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > LONGEST_INDEX:
            raise Unreadable("a zip of too many files")
        return super().read(size)


@contextmanager
def unzipped(file: File, *, trusted: bool = False) -> Iterator[Folder]:
    """The tree in a zip. Its files can be read until the block ends."""
    with ExitStack() as stack:
        with explained():
            stream = stack.enter_context(file.open())
            if isinstance(stream, zipfile.ZipExtFile):  # which seeks by unpacking again
                packed, stream = stream, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(packed, stream)
                stream.flush()
            raw = stack.enter_context(io.FileIO(stream.fileno(), closefd=False))
            archive = zipfile.ZipFile(io.BufferedReader(raw) if trusted else SmallIndex(raw))
        unmarked = (raw_name(info) for info in archive.infolist() if not info.flag_bits & UTF8_FLAG)
        encoding = encoding_of(unmarked, DOS)  # one name alone is often too short to tell
        members = [(parts_of(info, encoding), info) for info in archive.infolist()]
        yield Folder(file.name, partial(zip_children, archive, members, 0))


def raw_name(info: zipfile.ZipInfo) -> bytes:
    return info.orig_filename.encode("cp437")


def parts_of(info: zipfile.ZipInfo, encoding: str) -> list[str]:
    """A member's path. That of a folder ends in an empty part."""
    name = info.orig_filename
    if not info.flag_bits & UTF8_FLAG:
        name = decode(raw_name(info), encoding)
    *folders, last = re.split(r"[/\\]", name, maxsplit=64)
    parts = [*(folder for folder in folders if folder not in ("", ".")), last]
    return [sys.intern(part[-LONGEST_NAME:]) for part in parts]


def zip_children(archive: zipfile.ZipFile, members: list[Member], depth: int) -> list[Node]:
    nodes: list[Node] = []
    folders: dict[str, list[Member]] = defaultdict(list)
    for member in members:
        parts, info = member
        name = parts[depth]
        if name == "..":
            nodes.append(Refused("/".join(parts[depth:]), "a path that leads out of its folder"))
        elif len(parts) > depth + 1:
            folders[name].append(member)
        elif name:
            nodes.append(zip_file(archive, name, info))
    for name, inside in folders.items():
        nodes.append(Folder(name, partial(zip_children, archive, inside, depth + 1)))
    return sorted(nodes, key=lambda node: node.name)


def zip_file(archive: zipfile.ZipFile, name: str, info: zipfile.ZipInfo) -> Node:
    if stat.S_ISLNK(info.external_attr >> 16):
        return Refused(name, LINK)
    if info.flag_bits & 1:
        return Refused(name, "protected by a password")
    # zipfile stops these two at the declared size. It would unpack a bzip2 or LZMA bomb whole.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return Refused(name, "compressed with another method than Deflate")
    return File(name, info.file_size, partial(archive.open, info))
