"""`grade stubs`: writes each stub from its solution, so that a lesson is written once."""

import ast
from pathlib import Path

from grader import course, sources
from grader.errors import UsageError
from grader.files import write_atomically
from grader.views.terminal import say


def stub_of(solution: bytes) -> bytes:
    """Empties each function that has a docstring, and drops _helpers and imports of exercises."""
    tree = sources.parse(solution)
    lines: list[str | None] = [*solution.decode().splitlines()]

    def drop(first: int, last: int | None) -> None:
        lines[first - 1 : last] = [None] * len(lines[first - 1 : last])

    for function in sources.functions(tree).values():
        if ast.get_docstring(function) and not is_helper(function):
            docstring_end = function.body[0].end_lineno or 0
            drop(docstring_end + 1, function.end_lineno)
            indent = " " * function.body[0].col_offset
            lines[docstring_end - 1] = (
                f"{lines[docstring_end - 1]}\n{indent}raise NotImplementedError"
            )
        elif is_helper(function):
            drop(
                min([function.lineno, *(d.lineno for d in function.decorator_list)]),
                function.end_lineno,
            )
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module in course.EXERCISES:
            drop(node.lineno, node.end_lineno)
    text = "\n".join(line for line in lines if line is not None).strip()
    while "\n\n\n\n" in text:
        text = text.replace("\n\n\n\n", "\n\n\n")
    return f"{text}\n".encode()


def is_helper(function: ast.FunctionDef) -> bool:
    return function.name.startswith("_") and not function.name.endswith("__")


def write_stubs(exercises: Path) -> int:
    solutions = exercises.with_name("solutions")
    if not solutions.is_dir():
        raise UsageError(f"Stubs are written from {solutions}, which does not exist.")
    for name in course.EXERCISES:
        if not (solution := solutions / f"{name}.py").exists():
            say(f"{name} has no solution yet.")
            continue
        new = stub_of(solution.read_bytes())
        packaged, handed_out = course.STUBS / f"{name}.stub", exercises / f"{name}.py"
        old = packaged.read_bytes() if packaged.exists() else None
        current = handed_out.read_bytes() if handed_out.exists() else None
        if current not in (None, old, new):
            say(f"Kept {handed_out}: someone has worked in it. `grade reset {name}` renews it.")
        elif current != new:
            write_atomically(handed_out, new)
            say(f"Wrote {handed_out}")
        if old != new:
            write_atomically(packaged, new)
    write_atomically(course.GUIDE, (exercises / "README.md").read_bytes())
    return 0
