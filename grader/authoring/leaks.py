"""Looks for an answer that a student could copy out of a handout's checks."""

import ast
from collections.abc import Iterator, Mapping

from grader import sources
from grader.authoring.answers import task_with
from grader.checking.house_rules import BUILT_INS
from grader.checking.judge import Judge
from grader.checking.parts import name_of, parts_of
from grader.kit.part import Part

SHORTEST_TELLING = 12  # characters of an expression that no check would hold by chance


def leaks(judge: Judge, exercise: str, files: Mapping[str, str]) -> Iterator[str]:
    """`files` are the stripped checks that the exercise needs, by path."""
    course = judge.options.course
    solution = sources.parse(course.solutions()[exercise])
    for part in parts_of(course, exercise):
        own = [
            f for path, f in sources.functions(solution).items() if path.split(".")[0] == part.name
        ]
        for path, code in files.items():
            if is_restated(own, code):
                yield f"{path} holds the code of {part.name}'s solution."
            for name in candidates(code, own):
                if passes(judge, part, f"{standalone(code)}\n{part.name} = {name}\n"):
                    yield f"{name} in {path} is an answer to {part.name}."


def is_restated(functions: list[ast.FunctionDef], code: str) -> bool:
    """Whether most of what the solution computes stands in the code word for word."""
    values = [
        ast.unparse(node.value)
        for function in functions
        for node in ast.walk(function)
        if isinstance(node, ast.Return | ast.Assign | ast.AugAssign) and node.value
    ]
    values = [value for value in values if len(value) >= SHORTEST_TELLING]
    statements = [n for n in ast.walk(ast.parse(code)) if isinstance(n, ast.Call | ast.BinOp)]
    held = {ast.unparse(node).replace(".double()", "") for node in statements}
    return sum(value in held for value in values) > len(values) / 2


def candidates(code: str, solution: list[ast.FunctionDef]) -> Iterator[str]:
    """The helpers that could be called as the solution is."""
    is_class = (
        len(solution) != 1 or solution[0].args.args[:1] and solution[0].args.args[0].arg == "self"
    )
    for node in ast.parse(code).body:
        if isinstance(node, ast.ClassDef) and is_class:
            yield node.name
        elif isinstance(node, ast.FunctionDef) and not is_class and not node.decorator_list:
            takes, given = node.args, len(solution[0].args.args)
            fewest = len(takes.args) - len(takes.defaults)
            if fewest <= given and (takes.vararg or given <= len(takes.args)):
                yield node.name


def standalone(code: str) -> str:
    """The helpers as a student would paste them. Only what they need of it will be run."""
    body = ast.parse(code).body
    for node in body:
        if isinstance(node, ast.FunctionDef):
            node.returns = None
            for parameter in (n for n in ast.walk(node.args) if isinstance(n, ast.arg)):
                parameter.annotation = None
    kept = [node for node in body if not getattr(node, "decorator_list", None)]
    return ast.unparse(ast.Module([node for node in kept if not isinstance(node, ast.Expr)], []))


def passes(judge: Judge, part: Part, code: str) -> bool:
    """Whether it gives the right values without a banned built-in. The rest is soon mended."""
    result = judge(task_with(judge.options.course, part.exercise, code))
    statuses = {check.name: check.status for check in result.checks}
    needed = [check for check in part.checks if check.basic or check.kind == "value"]
    is_right = all(statuses.get(name_of(part, check)) == "passed" for check in needed)
    return is_right and statuses.get(name_of(part, BUILT_INS)) != "failed"
