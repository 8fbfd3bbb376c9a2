"""What one top-level statement reads, binds and may change, as far as its text shows."""

import ast
import functools
import re
import symtable
import warnings
from collections.abc import Iterable, Iterator

from grader.statements import Script, Statement, name_defined_by

ANY = "*"  # stands for every name
DYNAMIC = {"globals", "exec", "eval"}
ONLY_LOOK = {"print", "display", "check", "help", "plot", "scatter", "imshow"}
SETTING = re.compile(r"(\w+\.)+(\w*seed\w*|set\w+|use_\w+)\(")
UNCHANGEABLE = re.compile(r"\w+\s*=\s*(torch\.(device\(|float|double)|math\.|(float|int|str)\()")
DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
PLAIN = ast.Constant | ast.UnaryOp | ast.BinOp | ast.Tuple | ast.operator | ast.unaryop | ast.Load


class Effects:
    """Those of a `def` or `class` include what its functions do once they are called."""

    def __init__(self, statement: Statement) -> None:
        node = statement.node
        self.binds: set[str] = set()
        self.reads: set[str] = set()  # as it runs
        self.reads_later: set[str] = set()  # in the functions that it makes
        self.writes: set[str] = set()  # as in `table[key] = ...`
        self.touches: set[str] = set()  # as in `table.update(...)`, which may change nothing
        self.passes: list[tuple[str, set[str]]] = []  # a function, and what it is given
        self.aliases: list[tuple[set[str], set[str]]] = []  # these names now hold those objects
        self.elsewhere: set[str] = set()  # the names that it may look up in another module
        self.decorated: set[str] = set()  # the names in its decorators and bases
        self.is_definition = isinstance(node, DEFINITIONS)
        self.is_setting = isinstance(node, ast.Expr) and bool(SETTING.match(statement.code.strip()))
        self.is_fixed = is_fixed(statement)
        if node is None:
            self.binds = {*statement.defined, *re.findall(r"^(\w+)\s*=", statement.code)}
            return
        self.read_scopes(statement)
        for inner in ast.walk(node):
            self.visit(inner)
        if isinstance(node, DEFINITIONS):
            heads = node.decorator_list + getattr(node, "bases", [])
            self.decorated = {n.id for h in heads for n in ast.walk(h) if isinstance(n, ast.Name)}
            if isinstance(node, ast.FunctionDef) and not name_defined_by(node):
                self.binds.discard(node.name)
        self.keep_globals()

    def read_scopes(self, statement: Statement) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                top = symtable.symtable(
                    "if 1:\n" * statement.code[0].isspace() + statement.code, "", "exec"
                )
        except (SyntaxError, RecursionError):  # the worker will say why
            self.binds.update(statement.defined)
            return
        for symbol in top.get_symbols():
            if symbol.is_assigned() or symbol.is_imported():
                self.binds.add(symbol.get_name())
            if symbol.is_referenced():
                self.reads.add(symbol.get_name())
        scopes = top.get_children()
        while scopes:
            scopes += (scope := scopes.pop()).get_children()
            for symbol in filter(symtable.Symbol.is_global, scope.get_symbols()):
                self.reads_later.add(symbol.get_name())
                if symbol.is_assigned() or symbol.is_imported():
                    self.writes.add(symbol.get_name())

    def visit(self, node: ast.AST) -> None:
        match node:
            case (
                ast.Attribute(ctx=ast.Store() | ast.Del())
                | ast.Subscript(ctx=ast.Store() | ast.Del())
            ):
                self.writes |= held_by(node, through_calls=True)
            case ast.Attribute(attr=name) | ast.Constant(value=str(name)) if name.isidentifier():
                self.elsewhere.add(name)
            case ast.alias(name="*"):
                self.binds.add(ANY)
            case ast.alias(name=name):
                self.elsewhere.add(name)
            case ast.AugAssign(target=ast.Name(id=name)) if name in self.binds:
                self.reads.add(name)
                self.touches.add(name)
            case ast.Assign(targets=targets, value=value):
                self.aliases.append((held_by(*targets), held_by(value)))
            case (
                ast.For(target=target, iter=value)
                | ast.comprehension(target=target, iter=value)
                | ast.AnnAssign(target=target, value=ast.expr() as value)
            ):
                self.aliases.append((held_by(target), held_by(value, through_calls=True)))
            case ast.Expr(value=ast.Call() as call) if name_called(call) not in ONLY_LOOK:
                self.touches |= given_to(call)  # a result that is dropped was not the point
            case ast.Call(func=ast.Name(id="setattr"), args=[owner, *_]):
                self.writes |= held_by(owner)
            case ast.Call(func=ast.Name(id=name)):
                self.passes.append((name, given_to(node)))
            case ast.Call(func=ast.Attribute(value=owner, attr=name)):
                self.touches |= held_by(owner)
                if name.endswith("_") or any(keyword.arg == "out" for keyword in node.keywords):
                    self.touches |= given_to(node)

    def keep_globals(self) -> None:
        """A change to a local name counts as one to the globals that it holds."""
        names = self.reads | self.reads_later | self.binds
        for changed in (self.writes, self.touches):
            for holders, held in reversed(self.aliases):
                if holders & changed and (self.is_definition or not holders <= self.binds):
                    changed |= held
            changed &= names
        if names & DYNAMIC:
            (self.writes if self.is_definition else self.binds).add(ANY)
            self.reads_later.add(ANY)
        if names & {"getattr", "vars"}:
            self.elsewhere.add(ANY)


@functools.lru_cache(maxsize=4)
def effects_of(script: Script) -> list[Effects]:
    return [Effects(statement) for statement in script.statements]


def is_fixed(statement: Statement) -> bool:
    """Whether it makes something that no call would change: a function, a number, a device."""
    match statement.node:
        case ast.FunctionDef() | ast.Assign(value=ast.Lambda()):
            return True
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            is_plain = all(isinstance(node, PLAIN) for node in ast.walk(value))
            return is_plain or bool(UNCHANGEABLE.match(statement.code.strip()))
    return False


def held_by(*nodes: ast.expr, through_calls: bool = False) -> set[str]:
    """The names whose objects these expressions are, hold or are part of."""
    return set(roots(nodes, through_calls))


def roots(nodes: Iterable[ast.expr], through_calls: bool) -> Iterator[str]:
    waiting = list(nodes)
    while waiting:
        match waiting.pop():
            case ast.Name(id=name):
                yield name
            case ast.Attribute(value=inner) | ast.Subscript(value=inner) | ast.Starred(value=inner):
                waiting.append(inner)
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Dict(values=items):
                waiting += items
            case ast.Call(func=function, args=items) if through_calls:
                waiting += [function, *items]


def given_to(call: ast.Call) -> set[str]:
    return held_by(*call.args, *(keyword.value for keyword in call.keywords))


def name_called(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")
