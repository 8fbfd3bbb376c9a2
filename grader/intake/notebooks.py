"""A notebook's code cells as one script. Its outputs and its prose are left behind."""

import re
import textwrap
import warnings

from grader.limits import MB
from grader.statements import CELL, NOTEBOOK, RUN_THEIR_CODE

LARGEST = 256 * MB  # with its outputs
CELL_MAGIC = re.compile(r"\s*%%(\w+)")


class NoNotebook(Exception):
    """The message completes "This file is ..."."""


def as_script(data: bytes) -> bytes:
    import nbformat

    try:
        with warnings.catch_warnings(action="ignore"):  # nbformat.reads would also validate
            cells = nbformat.convert(nbformat.reader.reads(data), 4).cells
        code = [
            f"{CELL}{number}\n{as_code(cell.source)}\n"
            for number, cell in enumerate(cells, 1)
            if cell.cell_type == "code"
        ]
    except Exception as error:  # nbformat raises many kinds
        raise NoNotebook("damaged, or not really a notebook") from error
    return "\n".join([NOTEBOOK, *code]).encode(errors="replace")


def as_code(cell: str) -> str:
    """Line for line. IPython runs a cell that is indented as a whole, and `%%bash` is no Python."""
    cell = re.sub(r"\r\n?", "\n", cell).replace("\0", " ").replace(CELL, "# cell ")
    if (magic := CELL_MAGIC.match(cell)) and magic[1] not in RUN_THEIR_CODE:
        return textwrap.indent(cell, "# ")
    return textwrap.dedent(cell.replace("%%", "# %%", 1) if magic else cell)
