"""A student's files as data. Nothing here runs them, or imports torch."""

import ast
import functools
import importlib.util
import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

from grader.statements import decode, in_same_scope, names_defined_in, parse_text, script_of

SKIPPED = ast.expr, ast.arguments


class Task(Struct):
    """One exercise to grade. Its code can import these files and no others of the student's."""

    name: str
    files: dict[str, bytes]  # by module name: "sgd" for sgd.py, "utils.cut" for utils/cut.py
    filenames: dict[str, str] = {}  # where the module's name does not tell, as for week1.ipynb
    graded: list[str] = []  # what the checks may call. Without it, all that the file names is made.

    def filename(self, module: str) -> str:
        return self.filenames.get(module, f"{module.replace('.', '/')}.py")


def task_for(name: str, files: Mapping[str, bytes]) -> Task:
    """The exercise's file, if there is one, with all of `files` that it imports."""
    found: dict[str, bytes] = {}
    wanted = [name]
    while wanted:
        module = wanted.pop()
        if module not in found and (source := files.get(module)) is not None:
            found[module] = source
            # A relative import may start from any package around the module.
            packages = ["", *(f"{package}." for package in with_parents(module))]
            wanted += [package + each for package in packages for each in imported_names(source)]
    return Task(name, dict(sorted(found.items())))


def with_parents(module: str) -> Iterator[str]:
    while module:
        yield module
        module = module.rpartition(".")[0]


def parse(source: bytes, filename: str = "") -> ast.Module:
    """Raises SyntaxError for whatever Python could not read."""
    try:
        return parse_text(decode(source))
    except SyntaxError as error:
        error.filename = filename
        raise


@functools.lru_cache(maxsize=64)
def imported_names(source: bytes) -> frozenset[str]:
    """Every name that could be a module it imports, `import_module("sgd")` included."""
    try:
        tree = script_of(source).tree
    except SyntaxError:
        return frozenset()
    names = []
    is_dynamic = b"import_module" in source or b"__import__" in source
    for node in ast.walk(tree) if is_dynamic else outside_expressions(tree):
        match node:
            case ast.ImportFrom(module=str(package)):
                names += [f"{package}.{alias.name}" for alias in node.names]
            case ast.alias(name=name) | ast.Call(args=[ast.Constant(value=str(name)), *_]):
                names.append(name[:200].lstrip("."))
    names += [name.removeprefix("exercises.") for name in names]
    return frozenset(module for name in names for module in with_parents(name))


def outside_expressions(tree: ast.AST) -> Iterator[ast.AST]:
    """A fifth of the nodes, among them every import statement."""
    waiting = [tree]
    while waiting:
        yield (node := waiting.pop())
        waiting += [each for each in ast.iter_child_nodes(node) if not isinstance(each, SKIPPED)]


def is_untouched(stub: bytes, source: bytes) -> bool:
    """Whether every function that the stub leaves to the student is still a stub."""
    if source == stub:
        return True
    try:
        script = script_of(source)
    except SyntaxError:
        return False
    written = functions(script.tree)
    return not script.broken and all(
        path in written and is_stub(written[path]) for path in left_to_do(stub)
    )


@functools.cache
def left_to_do(stub: bytes) -> list[str]:
    return [path for path, function in functions(script_of(stub).tree).items() if is_stub(function)]


@functools.cache
def graded_names(stub: bytes) -> list[str]:
    """The functions and classes that an exercise leaves to the student."""
    return list({path.split(".")[0]: 0 for path in left_to_do(stub)})


@functools.cache
def stub_names(stub: bytes) -> list[str]:
    """Those, and the ones that come ready-made."""
    return [name for statement in script_of(stub).statements for name in statement.defined]


def seems_to_define(source: bytes) -> set[str]:
    """A quick look, which finds too much rather than too little, in any encoding."""
    text = source.replace(b"\0", b"").decode("ascii", "ignore")
    return set(names_defined_in(re.sub(r"""\\n|[\r#'";]""", "\n", text)))


@functools.lru_cache(maxsize=64)
def worked_names(source: bytes, *, broken: bool = True) -> set[str]:
    """The functions and classes that a file defines as more than stubs, even unreadably."""
    try:
        script = script_of(source)
    except SyntaxError:
        return seems_to_define(source)
    # Each statement by itself, since a notebook may hold two exercises' functions of one name.
    readable = [each for each in script.statements if each.node and not is_all_stubs(each.node)]
    intact = {name for each in readable for name in each.defined}
    return intact | {name for each in script.broken if broken for name in each.defined}


def is_all_stubs(node: ast.stmt) -> bool:
    written = functions(ast.Module([node], [])).values()
    return bool(written) and all(map(is_stub, written))


def unwritten(stub: bytes, source: bytes) -> list[str]:
    """The functions and methods that are still as the stub left them."""
    try:
        written = functions(script_of(source).tree)
    except SyntaxError:
        return []
    return [path for path in left_to_do(stub) if path in written and is_stub(written[path])]


def is_borrowing(source: bytes, names: list[str]) -> bool:
    """Whether it imports or assigns any of the names, where others would write a `def`."""
    try:
        tree = script_of(source).tree
    except SyntaxError:
        return False
    for node in in_same_scope(tree):
        match node:
            case ast.alias() if (node.asname or node.name) in (*names, "*"):
                return True
            case ast.Assign(targets=[ast.Name(id=name), *_]) if name in names:
                return True
    return False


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
            case ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name))):
                return name == "NotImplementedError"
        return False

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
