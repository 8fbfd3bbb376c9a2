"""Small changes to a solution. One that passes shows a gap in the checks, or is still right."""

import ast
import copy
from collections.abc import Iterator
from typing import Any

from grader import sources

OPERATORS: dict[type, list[Any]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div, ast.Mult],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}


def changed(node: Any, **fields: Any) -> Any:
    twin = copy.copy(node)
    vars(twin).update(fields)
    return twin


def replacements(node: ast.AST) -> Iterator[Any]:
    """What could stand in this node's place."""
    for operator in OPERATORS.get(type(node), []):
        yield operator()
    match node:
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(value=float(value)):
            yield from (ast.Constant(value * 1.01 or 0.01), ast.Constant(value + 1))
        case ast.UnaryOp(operand=inner) | ast.Attribute(value=inner, attr="T"):
            yield inner
        case ast.BinOp(left=left, right=right):
            yield from (left, right)
            if not isinstance(node.op, ast.Add | ast.Mult):
                yield changed(node, left=right, right=left)
        case ast.Call(func=function, args=args, keywords=keywords):
            if isinstance(function, ast.Attribute):
                yield function.value
            yield from args[:1]
            for dropped in keywords:
                yield changed(node, keywords=[k for k in keywords if k is not dropped])
        case ast.With(body=body):
            yield ast.If(ast.Constant(True), body, [])
    if isinstance(node, ast.stmt):
        yield ast.Pass()


def mutations(node: ast.AST) -> Iterator[Any]:
    """Copies of the node, each with one change somewhere inside."""
    for name, value in ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        for k, child in enumerate(children):
            is_inert = name in ("annotation", "returns") or isinstance(child, ast.Assert)
            is_docstring = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
            if isinstance(child, ast.AST) and not is_inert and not is_docstring:
                is_definition = isinstance(node, ast.Module | ast.ClassDef)
                for new in [*([] if is_definition else replacements(child)), *mutations(child)]:
                    whole = [*children[:k], new, *children[k + 1 :]] if children is value else new
                    yield changed(node, **{name: whole})


def mutants_of(solution: bytes) -> Iterator[tuple[str, str]]:
    """Each one's label, which is its changed line before and after, and its code."""
    tree = sources.parse(solution)
    before = ast.unparse(tree).split("\n")
    for code in dict.fromkeys(map(ast.unparse, mutations(tree))):
        lines = zip(before, [*code.split("\n"), ""], strict=False)
        if difference := next(((old, new) for old, new in lines if old != new), None):
            yield " -> ".join(line.strip() for line in difference), code
