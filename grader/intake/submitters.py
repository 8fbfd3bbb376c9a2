"""Who handed in each numbered folder of Gradescope's export."""

import re

import msgspec
from msgspec import Struct

from grader.intake.archives import File, Unreadable
from grader.limits import MB

METADATA = "submission_metadata.yml"
LARGEST = 128 * MB  # it also holds the autograder's output for every attempt
DOCUMENT_MARK = re.compile(rb"^(?:---|\.\.\.)[ \r]*$", re.MULTILINE)  # some exports hold stray ones


class Submitter(Struct, rename=lambda name: f":{name}"):  # Ruby's symbols
    name: str
    sid: str = ""
    email: str = ""


class Entry(Struct, rename=lambda name: f":{name}"):
    submitters: list[Submitter] = []


def submitters_in(file: File) -> dict[str, list[Submitter]]:
    """By folder. Empty if the file is something else, and it is then listed as no one's."""
    import yaml

    try:
        text = DOCUMENT_MARK.sub(b"", file.read(LARGEST))
        # This loader makes only strings, lists and dictionaries, so an id keeps its zeros.
        entries = msgspec.convert(yaml.load(text, yaml.BaseLoader), dict[str, Entry])
    except (Unreadable, yaml.YAMLError, msgspec.ValidationError, RecursionError):
        return {}
    return {folder: entry.submitters for folder, entry in entries.items()}
