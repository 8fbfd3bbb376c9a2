"""A script or notebook as its top-level statements, of which a broken one spoils no other."""

import ast
import copy
import functools
import importlib.util
import re
import textwrap
import warnings
from collections.abc import Iterator

from msgspec import Struct

NOTEBOOK = "# The code cells of a notebook"  # the first line of a notebook that was made a script
CELL = "# %% cell "
MOST_TRIES = 500  # to parse one script or cell. What needs more is hardly Python.
MOST_STATEMENTS = 3000  # more are taken as one, since telling them apart would be slow
RUN_THEIR_CODE = ("time", "capture", "prun", "writefile")  # IPython's magics

MAGIC = re.compile(r"\s*([%!?]|>>> |[\w, ]+=\s*[%!])|.*\?\s*$")
COMMENTED_BY_COLAB = re.compile(
    rf"^# Commented out IPython magic.*\n# %%(?:{'|'.join(RUN_THEIR_CODE)})\b.*\n((?:#.*\n?)*)",
    re.MULTILINE,
)
OPENS_STATEMENT = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
DEFINITION = re.compile(r"^[ \t]*(?:(?:def|class)\s+(\w+)|(\w+)\s*=\s*lambda\b)", re.MULTILINE)
MAIN_GUARD = re.compile(r"""if\W+(__name__\s*==\s*.__main__|__main__.\s*==\s*__name__)\W*:""")


class Statement(Struct, eq=False):
    line: int
    last_line: int
    code: str  # indented only if it stands under `if __name__ == "__main__":`
    node: ast.stmt | None = None
    error: SyntaxError | None = None  # in place of a node
    is_guarded: bool = False  # it stands under that `if`

    @property
    def defined(self) -> list[str]:
        """The functions and classes that it defines, or would if it were not broken."""
        if self.node is None:
            return names_defined_in(self.code)[:1]
        return [name for node in in_same_scope(self.node) if (name := name_defined_by(node))]


class Script:
    """Raises SyntaxError if the bytes are no text at all."""

    def __init__(self, source: bytes) -> None:
        text = COMMENTED_BY_COLAB.sub(uncommented, decode(source))
        self.lines = text.split("\n")
        self.cells: list[tuple[int, str]] = []  # the line above each, and what it is called
        self.statements: list[Statement] = []
        if self.lines[0] == NOTEBOOK:
            marks = enumerate(self.lines, 1)
            self.cells = [(n, line[len("# %% ") :]) for n, line in marks if line.startswith(CELL)]
        starts = [0, *(above for above, _ in self.cells)]
        for start, end in zip(starts, [*starts[1:], len(self.lines)], strict=True):
            self.read(start, end)

    def read(self, start: int, end: int) -> None:
        """Reads `lines[start:end]`, going on after each statement that Python cannot read."""
        lines = self.lines[start:end]
        tries = reversed(range(MOST_TRIES))
        for tries_left in tries:
            tree, stop, error = readable_part(lines, tries)
            self.add_all(tree.body, lines[:stop], start)
            if error is None:
                return
            at = min(error.lineno or 1, len(lines)) - 1
            if tries_left and (python := as_python(lines[at])) != lines[at]:
                lines[at] = python
                lines, start = lines[stop:], start + stop
                continue
            later = (n for n in range(stop + 1, len(lines)) if opens_statement(lines, n))
            after = next(later, len(lines)) if tries_left and error.lineno else len(lines)
            error.lineno = error.lineno and start + at + 1
            code = "\n".join(lines[stop:after])
            self.statements.append(Statement(start + stop + 1, start + after, code, error=error))
            lines, start = lines[after:], start + after

    def add_all(self, nodes: list[ast.stmt], lines: list[str], above: int) -> None:
        if len(nodes) > MOST_STATEMENTS:
            whole = ast.If(ast.Constant(True), nodes, [])
            self.statements.append(
                Statement(above + 1, above + len(lines), "\n".join(lines), whole)
            )
        else:
            for node in nodes:
                self.add(node, lines, above)

    def add(self, node: ast.stmt, lines: list[str], above: int, is_guarded: bool = False) -> None:
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        line, last_line = above + first, above + (node.end_lineno or first)
        match node:
            case ast.If() if (
                MAIN_GUARD.match(lines[first - 1]) and len(node.body) < MOST_STATEMENTS
            ):
                for inner in node.body:
                    self.add(inner, lines, above, is_guarded=True)
                for inner in node.orelse[:MOST_STATEMENTS]:
                    self.add(inner, lines, above)
            case ast.Import() | ast.ImportFrom():  # apart, since one that fails ends the line
                for alias in node.names:
                    one = copy.copy(node)
                    one.names = [alias]
                    code = ast.unparse(one)
                    self.statements.append(Statement(line, last_line, code, one, None, is_guarded))
            case ast.Return():
                error = SyntaxError("'return' outside function", ("", line, None, None))
                self.statements.append(Statement(line, last_line, "", error=error))
            case _ if code := code_in_magic(node):
                start = len(self.lines)
                self.cells.append((start, f"the magic in line {line}"))
                self.lines += code.split("\n")
                self.read(start, len(self.lines))
            case _:
                code = segment(lines[first - 1 : node.end_lineno], node)
                self.statements.append(Statement(line, last_line, code, node, None, is_guarded))

    @functools.cached_property
    def tree(self) -> ast.Module:
        return ast.Module([each.node for each in self.statements if each.node], [])

    @functools.cached_property
    def broken(self) -> list[Statement]:
        return [each for each in self.statements if each.error]


@functools.lru_cache(maxsize=4)  # a syntax tree is a hundred times as large as its text
def script_of(source: bytes) -> Script:
    return Script(source)


def decode(source: bytes) -> str:
    try:
        text = importlib.util.decode_source(source)
    except (ValueError, LookupError) as error:
        raise SyntaxError(str(error)) from error
    if "\0" in text:
        raise SyntaxError("source code cannot contain null bytes")
    return text.encode(errors="replace").decode()  # a few encodings can make lone surrogates


def parse_text(text: str) -> ast.Module:
    """Raises SyntaxError for whatever Python could not read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "the code is nested too deeply") from error


def readable_part(
    lines: list[str], tries: Iterator[int]
) -> tuple[ast.Module, int, SyntaxError | None]:
    """The statements above the first broken one, how many lines they take, and its error."""
    stop, first_error = len(lines), None
    while True:
        try:
            return parse_text("\n".join(lines[:stop])), stop, first_error
        except SyntaxError as error:
            first_error = first_error or error
            above = reversed(range(min(error.lineno or 0, stop)))
            stop = next((n for n in above if opens_statement(lines, n)), 0)
            stop = stop if next(tries, 0) else 0


def opens_statement(lines: list[str], index: int) -> bool:
    return bool(OPENS_STATEMENT.match(lines[index])) and not (index and lines[index - 1][:1] == "@")


def segment(lines: list[str], node: ast.stmt) -> str:
    """Without any other statement that shares a line with it."""
    data = "\n".join([*lines[:-1], ""]).encode() + lines[-1].encode()[: node.end_col_offset]
    is_indent = not data[: node.col_offset].strip(b" \t")
    return (data if is_indent else data[node.col_offset :]).decode()


def as_python(line: str) -> str:
    """What IPython makes of a line in its own syntax. Any other line comes back as it is."""
    if not MAGIC.match(line):
        return line
    from IPython.core.inputtransformer2 import TransformerManager

    code = line.lstrip()
    python = TransformerManager().transform_cell(code).strip()
    return line.removesuffix(code) + python if python and "\n" not in python else line


def code_in_magic(node: ast.stmt) -> str:
    """nbconvert exports `%%time` and its cell as one call, with the code in a string."""
    match node:
        case ast.Expr(
            ast.Call(
                ast.Attribute(attr="run_cell_magic" | "run_line_magic"),
                [ast.Constant(magic), *_, ast.Constant(str(code))],
            )
        ) if magic in RUN_THEIR_CODE:
            return textwrap.dedent(code.encode(errors="replace").decode()).strip()
    return ""


def uncommented(cell: re.Match[str]) -> str:
    return "\n\n" + re.sub(r"(?m)^# ?", "", cell[1])


def in_same_scope(node: ast.AST) -> Iterator[ast.AST]:
    """The statement, and those in its `if`, `try` and other blocks."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            waiting += [c for c in ast.iter_child_nodes(node) if not isinstance(c, ast.expr)]


def name_defined_by(node: ast.AST) -> str | None:
    match node:
        case ast.FunctionDef(
            decorator_list=[_, *_], args=ast.arguments(args=[ast.arg("self"), *_])
        ):
            return None  # a method, which its decorator adds to a class
        case (
            ast.FunctionDef(name=name)
            | ast.ClassDef(name=name)
            | ast.Assign([ast.Name(name)], ast.Lambda())
        ):
            return name
    return None


def names_defined_in(text: str) -> list[str]:
    """At any depth, and without reading it as Python."""
    return [keyword or assigned for keyword, assigned in DEFINITION.findall(text)]
