"""Checks files as a handout has them: without the mistakes, and without what only those use."""

import ast
from collections.abc import Collection, Iterator, Mapping

from grader import sources

DEFINITIONS = ast.FunctionDef | ast.ClassDef
ASSIGNMENTS = ast.Assign | ast.AnnAssign | ast.AugAssign


def stripped(files: Mapping[str, bytes], entries: Collection[str]) -> dict[str, str]:
    """`files` are by module name, and `entries` those of the assigned exercises."""
    trees = {module: sources.parse(source, module) for module, source in files.items()}
    declarers = {"mistake"}
    while more := {name for tree in trees.values() for name in drop_mistakes(tree, declarers)}:
        declarers |= more
    used = {module: {"HINTS"} for module in entries}
    while True:
        before = {module: set(names) for module, names in used.items()}
        for module in before:
            for statement in kept(trees[module], used[module], module in entries):
                used[module] |= set(names_in(statement))
            for other, names in imports_of(module, trees, used[module]):
                used[other] = used.get(other, set()) | names
        if used == before:
            return {m: text_of(kept(trees[m], used[m], m in entries), used[m]) for m in used}


def kept(tree: ast.Module, used: set[str], is_entry: bool) -> list[ast.stmt]:
    return [each for each in tree.body if is_entry and is_root(each) or used & {*made_by(each)}]


def drop_mistakes(node: ast.AST, declarers: set[str]) -> Iterator[str]:
    """Yields the functions that did nothing else, whose calls then have to go too."""
    body = getattr(node, "body", None)
    if not isinstance(body, list):
        return
    for statement in list(body):
        had = len(getattr(statement, "body", []))
        yield from drop_mistakes(statement, declarers)
        left = getattr(statement, "body", [])
        is_emptied = len(left) < had and not any(map(has_effect, left))
        if is_emptied and isinstance(statement, ast.FunctionDef):
            yield statement.name
        if is_emptied or calls_any(statement, declarers):
            body.remove(statement)


def has_effect(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant()):
            return False
        case ast.FunctionDef() | ast.ClassDef():
            return bool(statement.decorator_list)
    return not isinstance(statement, ASSIGNMENTS)


def calls_any(statement: ast.stmt, names: set[str]) -> bool:
    """As the statement itself, or as its decorator."""
    calls = [statement.value] if isinstance(statement, ast.Expr) else []
    for call in getattr(statement, "decorator_list", calls):
        while isinstance(call, ast.Call):
            call = call.func
        if getattr(call, "attr", None) in names or getattr(call, "id", None) in names:
            return True
    return False


def is_root(statement: ast.stmt) -> bool:
    """Whether it may declare a check."""
    return has_effect(statement) and not isinstance(statement, ast.Import | ast.ImportFrom)


def made_by(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, DEFINITIONS):
        yield statement.name
    elif isinstance(statement, ast.Import | ast.ImportFrom):
        yield from map(bound_by, statement.names)
    elif isinstance(statement, ASSIGNMENTS):
        for target in getattr(statement, "targets", None) or [statement.target]:  # type: ignore[union-attr]
            yield from names_in(target)


def bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def names_in(statement: ast.AST) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name):
                yield name


def imports_of(
    module: str, trees: Mapping[str, ast.Module], used: set[str]
) -> Iterator[tuple[str, set[str]]]:
    """The other checks files that it uses, each with the names that it may take from them."""
    for node in trees[module].body:
        if isinstance(node, ast.ImportFrom) and node.level:
            base = ".".join([*module.split(".")[: -node.level], *filter(None, [node.module])])
            for alias in (alias for alias in node.names if bound_by(alias) in used):
                if f"{base}.{alias.name}" in trees:
                    yield f"{base}.{alias.name}", used
                elif base in trees:
                    yield base, {alias.name}


def text_of(body: list[ast.stmt], used: set[str]) -> str:
    for statement in body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            statement.names = [alias for alias in statement.names if bound_by(alias) in used]
    return ast.unparse(ast.Module(body, [])) + "\n"
