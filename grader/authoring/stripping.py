"""Checks files as a handout has them: without the mistakes, and without what only those use."""

import ast
from collections.abc import Collection, Iterator, Mapping

from grader import sources

DEFINITIONS = ast.FunctionDef | ast.ClassDef
ASSIGNMENTS = ast.Assign | ast.AnnAssign | ast.AugAssign


def stripped(files: Mapping[str, bytes], entries: Collection[str]) -> dict[str, str]:
    """`files` are by module name, and `entries` those of the assigned exercises.

    A name counts as used wherever it stands, which keeps too much rather than too little.
    """
    trees = {module: sources.parse(source, module) for module, source in files.items()}
    declarers = {"mistake"}
    while more := {name for tree in trees.values() for name in drop_mistakes(tree, declarers)}:
        declarers |= more
    kept = {node for module in entries for node in trees[module].body if is_root(node)}
    modules, used = set(entries), {"HINTS"}
    while True:
        used |= {name for node in kept for name in names_in(node)}
        reached = {n for module in modules for n in trees[module].body if {*made_by(n)} & used}
        imported = {m for module in modules for m in imported_by(module, trees, used)}
        if reached <= kept and imported <= modules:
            return {module: text_of(trees[module], kept, used) for module in sorted(modules)}
        kept, modules = kept | reached, modules | imported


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
            case ast.alias(name=name, asname=str()):
                yield name


def imported_by(module: str, trees: Mapping[str, ast.Module], used: set[str]) -> Iterator[str]:
    for node in trees[module].body:
        if isinstance(node, ast.ImportFrom) and node.level:
            base = [*module.split(".")[: -node.level], *filter(None, [node.module])]
            for alias in (alias for alias in node.names if bound_by(alias) in used):
                yield from trees.keys() & {".".join(base), ".".join([*base, alias.name])}


def text_of(tree: ast.Module, kept: set[ast.stmt], used: set[str]) -> str:
    body = [statement for statement in tree.body if statement in kept]
    for statement in body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            statement.names = [alias for alias in statement.names if bound_by(alias) in used]
    return ast.unparse(ast.Module(body, [])) + "\n"
