"""Which exercises does a file define functions of, whatever its name?"""

import ast
import functools
import math
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from grader import sources
from grader.course import Course
from grader.statements import Statement, script_of

MOST_DEFINITIONS = 300
UNSTARTED = 0, 0


class Claim(Struct):
    exercise: str
    rank: tuple[int, int]  # how many of its functions: with as many parameters as asked, and at all
    code: bytes  # the file, less what it defines under the same names for other exercises


def claims_of(course: Course, module: str, code: bytes) -> Iterator[Claim]:
    """Other than to `module`, the exercise that the file may be named after."""
    stub = course.stub(module) if module in course.names else b""
    if code == stub:
        return
    seeming = sources.seems_to_define(code) - sources.seems_to_define(stub)
    if not seeming or not (seeming := seeming & askers(course).keys()):
        return
    worked = seeming & sources.worked_names(code)
    try:
        statements = [each for each in script_of(code).statements if worked & set(each.defined)]
        statements = statements[-MOST_DEFINITIONS:]
    except SyntaxError:
        statements = []
    for exercise in course.names:
        if names := worked.intersection(course.graded_names(exercise)):
            claim = claim_to(course, exercise, names, statements, code)
            if claim.rank != UNSTARTED:
                yield claim
        elif seeming.issuperset(course.graded_names(exercise)) and course.is_untouched(
            exercise, code
        ):
            yield Claim(exercise, UNSTARTED, code)


def claim_to(
    course: Course, exercise: str, names: set[str], statements: list[Statement], code: bytes
) -> Claim:
    lines, fitting, defined = code.splitlines(keepends=True), 0, 0
    for name in names:
        every = [statement for statement in statements if name in statement.defined]
        own = [each for each in every if exercise in owners(course, name, each, statements)]
        if every and not own:
            continue
        defined += 1
        wanted = parameters(stub_functions(course, exercise).get(name))
        fitting += bool(own) and len(parameters(own[-1].node)) == len(wanted)
        for other in (each for each in every if each not in own):
            span = slice(other.line - 1, other.last_line)
            lines[span] = [b"\n"] * len(lines[span])
    return Claim(exercise, (fitting, defined), b"".join(lines))


def owners(course: Course, name: str, definition: Statement, others: list[Statement]) -> list[str]:
    """Two exercises may ask for one name. The parameters tell which is meant, or the neighbours."""

    def evidence(exercise: str) -> tuple[bool, float]:
        is_alike = parameters(definition.node) == parameters(
            stub_functions(course, exercise).get(name)
        )
        own = {each for each in course.graded_names(exercise) if askers(course)[each] == [exercise]}
        here = others.index(definition)
        distances = (abs(i - here) for i, other in enumerate(others) if own & set(other.defined))
        return is_alike, -min(distances, default=math.inf)

    if len(exercises := askers(course)[name]) == 1:
        return exercises
    best = max(map(evidence, exercises))
    return [exercise for exercise in exercises if evidence(exercise) == best]


@functools.cache
def askers(course: Course) -> dict[str, list[str]]:
    """The exercises that ask for each function or class."""
    found = defaultdict(list)
    for exercise in course.names:
        for name in course.graded_names(exercise):
            found[name].append(exercise)
    return dict(found)


@functools.cache
def stub_functions(course: Course, exercise: str) -> dict[str, ast.FunctionDef]:
    return sources.functions(sources.parse(course.stub(exercise)))


def parameters(node: ast.stmt | None) -> list[str]:
    return [each.arg for each in node.args.args] if isinstance(node, ast.FunctionDef) else []
