"""CSV that Excel opens correctly, and CSV that Excel has saved."""

import codecs
import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path

from grader.classroom.names import fold
from grader.errors import UsageError
from grader.intake.code_pages import decode

Row = list[str]

# Where the list separator is a semicolon, Excel starts a new cell after each one.
FORMULA = re.compile(r"^(?=\s*[=+\-@＝＋－＠])|(?<=;)(?=[=+\-@])")
HARMLESS = re.compile(r"-|[-+]?[\d.,]+%?")  # Moodle writes a dash for "never"


def as_text(cell: str) -> str:
    return cell if HARMLESS.fullmatch(cell) else FORMULA.sub("'", cell)


def to_csv(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    # Without the BOM, Excel garbles Chinese.
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


def read_csv(path: Path) -> dict[int, Row]:
    """The rows that are not blank, all of one length, by the line on which each begins."""
    text = text_of(path)
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter_of(text), strict=True)
    rows, line = {}, 1
    try:
        for row in reader:
            if "".join(row).strip():
                rows[line] = row
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{path} is not valid CSV, at line {line}: {error}.") from None
    width = max(map(len, rows.values()), default=0)
    return {line: row + [""] * (width - len(row)) for line, row in rows.items()}


def text_of(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f'{path} is a workbook. In Excel, save it as "CSV UTF-8".')
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return re.sub(r"\Asep=.", "", decode(data, "utf-16" if is_wide else None))


def delimiter_of(text: str) -> str:
    """That of the first line with three cells: a title may stand above the header."""
    for line in text.splitlines():
        if line.count(delimiter := max(",;\t", key=line.count)) >= 2:
            return delimiter
    return max(",;\t", key=text.count)


def find_column(header: Row, *titles: str) -> int | None:
    wanted = set(map(fold, titles))
    return next((i for i, cell in enumerate(header) if fold(cell) in wanted), None)


def to_number(text: str) -> float | None:
    """Both systems write at most two decimals, after a point or a comma: 1,000.50 or 1.000,5."""
    match = re.fullmatch(r"(\d+|[1-9]\d{0,2}(?:[.,\s]\d{3})+)(?:[.,](\d+))?", text.strip())
    return float(re.sub(r"\D", "", match[1]) + "." + (match[2] or "0")) if match else None
