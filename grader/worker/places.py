"""Which of a student's lines a report names."""

import builtins
import linecache
import re
from collections.abc import Container
from pathlib import Path
from types import FrameType

from grader.worker.loader import PACKAGE
from grader.worker.values import sendable
from grader.worker.wire import LONGEST_LINE

Line = tuple[FrameType, int]


def way_to(stack: list[Line], others: Container[str]) -> list[Line]:
    """The innermost line, after each line that called into one of the `others` exercises."""
    way, inside = [], None
    for depth, (frame, _) in enumerate(stack):
        module = str(frame.f_globals.get("__name__")).removeprefix(f"{PACKAGE}.")
        exercise = next((name for name in (module, frame.f_code.co_name) if name in others), inside)
        if depth and exercise != inside:
            way.append(stack[depth - 1])
        inside = exercise
    return way + stack[-1:]


def place_in_cell(frame: FrameType, line: int | None) -> str:
    """For code that was defined in this process. A cell goes by the number shown beside it."""
    file = frame.f_code.co_filename
    text = linecache.getline(file, line or 0).strip()[:LONGEST_LINE]
    shell = getattr(builtins, "get_ipython", lambda: None)()
    label = getattr(getattr(shell, "compile", None), "format_code_name", str)(file)
    number = re.search(r"(?:In ?\[|<ipython-input-)(\d+)", str(label or file))
    name = f"cell [{number[1]}]" if number else Path(file).name
    return sendable(f"{name}, line {line}: {text}")
