"""A stub is made from its solution, so that a lesson is written once."""

import ast
import importlib.util
import re
from collections.abc import Container

from grader import sources


def stub_of(solution: bytes, exercises: Container[str]) -> bytes:
    """Empties each function that has a docstring, and drops _helpers and imports of exercises."""
    tree = sources.parse(solution)
    lines: list[str | None] = [*importlib.util.decode_source(solution).split("\n")]

    def drop(first: int, last: int | None) -> None:
        lines[first - 1 : last] = [None] * len(lines[first - 1 : last])

    for function in sources.functions(tree).values():
        if is_helper(function):
            first = min([function.lineno, *(node.lineno for node in function.decorator_list)])
            drop(first, function.end_lineno)
        elif ast.get_docstring(function):
            docstring_end = function.body[0].end_lineno or 0
            drop(docstring_end + 1, function.end_lineno)
            indent = " " * function.body[0].col_offset
            lines[docstring_end - 1] = (
                f"{lines[docstring_end - 1]}\n{indent}raise NotImplementedError"
            )
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and (node.module or "") in exercises:
            drop(node.lineno, node.end_lineno)
    text = "\n".join(line for line in lines if line is not None).strip()
    return re.sub(r"\n{4,}", "\n\n\n", f"{text}\n").encode()


def is_helper(function: ast.FunctionDef) -> bool:
    return function.name.startswith("_") and not function.name.endswith("__")
