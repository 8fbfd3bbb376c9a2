"""CSV that Excel opens correctly, and CSV that Excel has saved."""

import codecs
import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path

from grader.classroom.marks import Marks, number
from grader.errors import UsageError
from grader.intake.archives import decode
from grader.views.text import plain

# Where the list separator is a semicolon, Excel starts a new cell after each one.
FORMULA = re.compile(r"^(?=\s*[=+\-@＝＋－＠])|(?<=;)(?=[=+\-@])")
HARMLESS = re.compile(r"-|[-+]?[\d.,]+%?")  # Moodle writes a dash for "never"
LONGEST_CELL = 30_000  # Excel's limit is 32,767


def as_text(cell: str) -> str:
    return cell if HARMLESS.fullmatch(cell) else FORMULA.sub("'", cell)


def to_csv(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the BOM, Excel garbles Chinese


def grades_csv(names: list[str], everyone: list[Marks]) -> bytes:
    def row(marks: Marks) -> list[str]:
        scores = map(number, [*marks.scores, marks.total])
        notes = plain(" ".join(marks.notes))[:LONGEST_CELL]
        return [plain(marks.name), plain(marks.id), *scores, "yes" if marks.late else "", notes]

    return to_csv([["student", "id", *names, "total", "late", "notes"], *map(row, everyone)])


def read_csv(path: Path) -> list[list[str]]:
    """The rows that are not blank, all of one length."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f'{path} is a workbook. In Excel, save it as "CSV UTF-8".')
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    else:
        text = decode(data, western="cp1252")
    text = re.sub(r"\Asep=.", "", text).lstrip()
    start = "".join(text.splitlines()[:1])
    lines = io.StringIO(text, newline="")
    try:
        reader = csv.reader(lines, delimiter=max(",;\t", key=start.count), strict=True)
        rows = [row for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise UsageError(f"{path} is not valid CSV, at line {reader.line_num}: {error}.") from None
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]
