"""Reading a folder, and writing files so that an interruption never leaves half of one."""

import os
import uuid
from collections.abc import Container, Mapping
from pathlib import Path


def read_all(folder: Path, leaving_out: Container[str] = ()) -> dict[str, bytes]:
    """By relative path. Every command does this at its start, and pathlib's way is much slower."""
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != "__pycache__" and name not in leaving_out]
        prefix = f"{parent}/".removeprefix(str(folder)).replace(os.sep, "/")[1:]
        for name in (name for name in names if not name.startswith(".")):  # not an editor's own
            with open(f"{parent}/{name}", "rb") as file:  # noqa: PTH123
                found[prefix + name] = file.read()
    return found


def write_all(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        write_atomically(folder / name, data)


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
