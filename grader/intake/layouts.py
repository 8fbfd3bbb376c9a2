"""Whose is each file of a download from an LMS or Gradescope, or of a plain folder?"""

import math
import os
import re
import statistics
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from msgspec import Struct

from grader.intake.archives import File, Folder, Node, Unreadable
from grader.intake.code_pages import decode
from grader.intake.filenames import ARCHIVE, is_code
from grader.intake.submitters import METADATA, submitters_in

System = Literal["Canvas", "Moodle", "Blackboard", "Gradescope", "folder"]

# The number is a participant's or a team's. Those who are in no team share a folder without one.
MOODLE = re.compile(r"(.*?)(?:_(\d+))?_assignsubmission_[a-z]+(?:_(.*))?", re.DOTALL)
# The word "attempt" is in the instructor's language.
BLACKBOARD = re.compile(r"(.+?_.+?)_[^\W\d_]+_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)", re.DOTALL)
RECEIPT = re.compile(r"[^:：]*[:：] ?(.*?) ?\(([^()]+)\)")  # Name: Jane Doe (jdoe)
CANVAS_FILE = r"_(?:(?P<attachment>[1-9]\d*)_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
CANVAS = re.compile(rf"_(?P<id>[1-9]\d*){CANVAS_FILE}", re.DOTALL)
CANVAS_ANONYMOUS = re.compile(rf"(LATE_)?anon_(?P<id>[A-Za-z0-9]+){CANVAS_FILE}", re.DOTALL)


class Owner(Struct, frozen=True):
    system: System
    name: str
    id: str = ""
    email: str = ""

    @property
    def label(self) -> str:
        if self.system == "Blackboard":
            return self.id
        return f"{self.name}_{self.id}" if self.id else self.name


class Upload(Struct):
    owner: Owner
    node: Node
    name: str  # as the student called it; empty for the folder that holds all of their files
    order: int = 0  # higher is later, where the format says so
    late: bool = False
    receipt: bool = False


def claim(nodes: list[Node]) -> tuple[list[Upload], list[Node]]:
    """The uploads that are named as an LMS names them, and the nodes that are not."""
    uploads: list[Upload] = []
    for layout in (gradescope, moodle, blackboard, canvas):
        uploads += layout(nodes)
        claimed = {id(upload.node) for upload in uploads}
        nodes = [node for node in nodes if id(node) not in claimed]
    return uploads, nodes


def gradescope(nodes: list[Node]) -> Iterator[Upload]:
    """Each member of a group is a student, and all have the same files."""
    for metadata in (node for node in nodes if node.name == METADATA and isinstance(node, File)):
        submitters = submitters_in(metadata)
        for node in nodes:
            for each in submitters.get(node.name, []):
                owner = Owner("Gradescope", each.name, each.sid or each.email, each.email)
                yield Upload(owner, node, "" if isinstance(node, Folder) else node.name)
                yield Upload(owner, metadata, METADATA, receipt=True)


def moodle(nodes: list[Node]) -> Iterator[Upload]:
    for node in nodes:
        if match := MOODLE.fullmatch(node.name):
            yield Upload(Owner("Moodle", match[1], match[2] or ""), node, match[3] or "")


def blackboard(nodes: list[Node]) -> Iterator[Upload]:
    matches = [(node, match) for node in nodes if (match := BLACKBOARD.fullmatch(node.name))]
    # Both the title and the username may hold underscores. The receipt knows the username.
    # Without one, the title is what all the files share.
    shared = os.path.commonprefix([match[1] for _, match in matches])
    owners = {
        match[1]: Owner("Blackboard", username, username)
        for _, match in matches
        if (username := match[1][shared.rfind("_") + 1 :] or match[1])
    }
    for node, match in matches:
        if match[3] is None and isinstance(node, File):
            with suppress(Unreadable):
                first_line = node.read(512).partition(b"\n")[0]
                receipt = RECEIPT.fullmatch(decode(first_line).strip())
                if receipt and match[1].endswith(f"_{receipt[2]}"):
                    owners[match[1]] = Owner("Blackboard", receipt[1] or receipt[2], receipt[2])
    for node, match in matches:
        attempt = int(match[2].replace("-", ""))
        yield Upload(owners[match[1]], node, match[3] or "", attempt, receipt=match[3] is None)


def canvas(nodes: list[Node]) -> list[Upload]:
    """In `li_7_31_205_sgd.py`, the 7 may end the name, or the 205 may begin the file's."""
    found = [readings for node in nodes if (readings := list(canvas_readings(node)))]
    files = [readings for readings in found if not isinstance(readings[0].node, Folder)]
    if not files:
        return []
    # The ids of one download are close together, so the plain cases settle the others.
    plain = (
        [readings[0] for readings in files if len(readings) == 1]
        or [last for *_, last in files if is_code(last.name) and not last.name[0].isdigit()]
        or [readings[0] for readings in files]
    )
    known = {upload.owner for upload in plain}
    usual_id = statistics.median(magnitude(upload.owner.id) for upload in plain)
    usual_order = statistics.median([magnitude(u.order) for u in plain if u.order] or [0])

    def oddness(upload: Upload) -> tuple[bool, float]:
        attachment = abs(magnitude(upload.order) - usual_order) if upload.order else 0
        return upload.owner not in known, attachment + abs(magnitude(upload.owner.id) - usual_id)

    uploads = [min(readings, key=oddness) for readings in found]
    # A folder is Canvas's only when a student's zip was unpacked in place.
    owners = {upload.owner for upload in uploads if not isinstance(upload.node, Folder)}
    uploads = [upload for upload in uploads if upload.owner in owners]
    # hw_1_2027001_li.zip, hw_1_2027002_wu.zip and so on are a class, not one student's uploads.
    names = {upload.name for upload in uploads}
    return [] if len(names) >= 3 * len(owners) and all(map(ARCHIVE.fullmatch, names)) else uploads


def magnitude(number: int | str) -> float:
    return math.log(int(number) + 1) if str(number).isdecimal() else 0


def canvas_readings(node: Node) -> Iterator[Upload]:
    def upload(name: str, match: re.Match[str], late: bool) -> Upload:
        owner, file = Owner("Canvas", name, match["id"]), match["file"] or match["entry"]
        return Upload(owner, node, file, int(match["attachment"] or 0), late)

    if match := CANVAS_ANONYMOUS.fullmatch(node.name):
        yield upload("anon", match, late=bool(match[1]))
        return
    name, late, _ = node.name.partition("_LATE_")
    if late and (match := CANVAS.fullmatch(node.name, len(f"{name}_LATE"))):
        yield upload(name, match, late=True)
        return
    for underscore in re.finditer("_", node.name):
        if match := CANVAS.fullmatch(node.name, underscore.start()):
            yield upload(node.name[: underscore.start()], match, late=False)
