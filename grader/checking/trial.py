"""One check tried on one case, and the example that reproduces it."""

import ast
from dataclasses import dataclass

from grader.checking.cases import Case
from grader.kit.part import Part
from grader.kit.show import WIDTH, literal
from grader.kit.student import Exchange, Failure, Student
from grader.worker.wire import SIMULATED, Link


@dataclass(eq=False)
class Trial:
    case: Case
    exchanges: list[Exchange]
    failure: Failure | None = None
    watched: str | None = None  # an argument for the example to print afterwards

    @property
    def last(self) -> Exchange:
        return self.exchanges[-1]


def attempt(send: Link, exercise: str, part: Part, case: Case) -> Trial:
    student = Student(send, exercise, part, device=case.device, seed=case.seed)
    assert case.check.body
    try:
        case.check.body(student, **case.inputs)
    except Failure as failure:
        return Trial(case, student.exchanges, failure.with_traceback(None))
    return Trial(case, student.exchanges)


def example(trial: Trial) -> str:
    """Code to paste below the student's own. It is what the worker ran."""
    device = {"cpu": "", SIMULATED: "device"}.get(trial.case.device, repr(trial.case.device))
    shown = trial.exchanges[-2:]
    code = "\n".join(program(call, device, trial.watched, len(shown) == 1) for call in shown)
    if trial.case.device == SIMULATED:
        code = "with second_device() as device:\n" + code
        code = "from grader import second_device\n" + code.replace("\n", "\n    ")
    return code


def program(exchange: Exchange, device: str, watched: str | None, is_alone: bool) -> str:
    *steps, last = ast.parse(exchange.body).body
    assert isinstance(last, ast.Return) and last.value, "a probe ends in its only return"
    result = ast.unparse(last.value)
    if not steps and not watched and (call := inlined(last.value, exchange, device)):
        return call if is_alone and not device else f"print({call})"
    lines = [
        f"{name} = {literal(value, indent=len(name) + 3, device=device)}"
        for name, value in exchange.arguments.items()
    ]
    printed = result[1:-1] if isinstance(last.value, ast.Tuple) else result
    ending = [result, f"print({watched})"] if watched else [f"print({printed})"]
    return "\n".join([*lines, *map(ast.unparse, steps), *ending])


def inlined(call: ast.expr, exchange: Exchange, device: str) -> str | None:
    """`f(x)` with x written out, where that fits on a line."""
    if not isinstance(call, ast.Call) or call.keywords:
        return None
    if list(map(ast.unparse, call.args)) != list(exchange.arguments):
        return None
    values = [literal(value, device=device) for value in exchange.arguments.values()]
    text = f"{ast.unparse(call.func)}({', '.join(values)})"
    return text if "\n" not in text and len(text) <= WIDTH else None
