"""A student's files as data. Nothing here runs them, or imports torch."""

import ast
import functools
import importlib.util
import warnings
from collections.abc import Mapping

from msgspec import Struct


class Task(Struct):
    """One exercise to grade. Its code can import these files and no others of the student's."""

    name: str
    files: dict[str, bytes]  # by module name: "sgd" for sgd.py


def task_for(name: str, files: Mapping[str, bytes]) -> Task:
    """The exercise's file, if there is one, with all of `files` that it imports."""
    found: dict[str, bytes] = {}
    wanted = [name]
    while wanted:
        module = wanted.pop()
        if module not in found and (source := files.get(module)) is not None:
            found[module] = source
            wanted += imported_names(source)
    return Task(name, dict(sorted(found.items())))


def parse(source: bytes, filename: str = "") -> ast.Module:
    """Raises SyntaxError for whatever Python could not read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(importlib.util.decode_source(source), filename)
    except SyntaxError as error:
        error.filename = filename
        raise
    except (ValueError, LookupError, RecursionError, MemoryError) as error:
        message = str(error) or "the code is nested too deeply"
        raise SyntaxError(message, (filename, None, None, None)) from error


@functools.lru_cache(maxsize=64)
def imported_names(source: bytes) -> frozenset[str]:
    """Every name that could be a module it imports, `import_module("sgd")` included."""
    try:
        tree = parse(source)
    except SyntaxError:
        return frozenset()
    names = []
    for node in ast.walk(tree):
        match node:
            case (
                ast.alias(name=name)
                | ast.ImportFrom(module=str(name))
                | ast.Call(args=[ast.Constant(value=str(name)), *_])
            ):
                names += name.split(".")[:2]
    return frozenset(names)


def is_untouched(stub: bytes, source: bytes) -> bool:
    """Whether every function that the stub leaves to the student is still a stub."""
    if source == stub:
        return True
    try:
        written = functions(parse(source))
    except SyntaxError:
        return False
    return all(
        path in written and is_stub(written[path])
        for path, function in functions(parse(stub)).items()
        if is_stub(function)
    )


@functools.cache
def graded_names(stub: bytes) -> list[str]:
    """The functions and classes that an exercise leaves to the student."""
    stubs = functions(parse(stub))
    return list({path.split(".")[0]: 0 for path, function in stubs.items() if is_stub(function)})


def functions(scope: ast.Module | ast.ClassDef) -> dict[str, ast.FunctionDef]:
    """The functions and methods of a file, as "sgd" or "Dual.__add__"."""
    found = {}
    for node in scope.body:
        match node:
            case ast.FunctionDef():
                found[node.name] = node
            case ast.ClassDef():
                found |= {f"{node.name}.{name}": f for name, f in functions(node).items()}
            case ast.Assign(targets=[ast.Name(id=name)]):
                found.pop(name, None)  # `relu = my_relu` replaces the stub above it
    return found


def is_stub(function: ast.FunctionDef) -> bool:
    def is_filler(statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(value=ast.Constant()) | ast.Pass():
                return True
        return ast.unparse(statement).startswith("raise NotImplementedError")

    return all(map(is_filler, function.body))


def without_docstrings(source: bytes) -> str:
    """The code alone, comments kept. A file that Python cannot read comes back whole."""
    try:
        tree = parse(source)
    except SyntaxError:
        return source.decode(errors="replace")
    lines = importlib.util.decode_source(source).split("\n")
    dropped: set[int] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            first, last = node.body[0].lineno - 1, node.body[0].end_lineno or 0
            after = lines[last - 1].encode()[node.body[0].end_col_offset :]
            if not lines[first][: node.body[0].col_offset].strip() and not after.strip():
                dropped.update(range(first, last))
    kept = (line.rstrip() for number, line in enumerate(lines) if number not in dropped)
    return "\n".join(kept).strip("\n") + "\n"
