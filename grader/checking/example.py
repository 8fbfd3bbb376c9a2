"""The example in a report: code to paste below the student's own. It is what the worker ran."""

import ast
import contextlib
import io
import tokenize
from collections.abc import Container
from typing import Any

from torch import Tensor

from grader.checking.trial import Trial
from grader.kit.part import Part
from grader.kit.show import WIDTH, literal
from grader.kit.student import NOTHING, Exchange
from grader.worker.values import tensors_in
from grader.worker.wire import SIMULATED

SEEDERS = {"torch": "torch.manual_seed", "random": "random.seed", "numpy": "numpy.random.seed"}
LONGEST_LINE = 79
STAND_IN = "meta"
ABOUT_STAND_IN = [
    f'# The check pretends to have a GPU, and calls it {SIMULATED}. Here "{STAND_IN}" stands',
    "# in for it: a device that every computer has. Its tensors hold no numbers,",
    "# so .item() fails on it even in right code.",
]


def example(part: Part, trial: Trial, libraries: Container[str]) -> str:
    """`libraries` are those that the student's files import."""
    device = {"cpu": "", SIMULATED: f'"{STAND_IN}"'}.get(
        trial.case.device, f'"{trial.case.device}"'
    )
    generators = [name for name in SEEDERS if name in libraries or name == "torch"]
    lines = []
    for exchange in shown(trial):
        seeds = [f"{SEEDERS[name]}({exchange.call.seed})" for name in generators if part.is_random]
        lines += program(exchange, printed(trial, exchange), device, seeds)
    code = folded("\n".join(lines))
    imports = [f"import {name}" for name in generators if f"{name}." in code]
    return "\n".join([*imports, *ABOUT_STAND_IN * (trial.case.device == SIMULATED), code])


def folded(code: str) -> str:
    """Long lines are broken inside brackets, where Python allows it."""
    breaks: dict[int, list[tuple[int, int]]] = {}  # by line: (depth, column)
    depth, after_comma = 0, False
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(code).readline):
            if depth and (after_comma or token.string in ("for", "if", "and", "or", "+")):
                breaks.setdefault(token.start[0], []).append((depth, token.start[1]))
            sign = token.string if token.type == tokenize.OP else ""
            depth += (sign in ("(", "[", "{")) - (sign in (")", "]", "}"))
            after_comma = sign == ","
    lines = []
    for number, line in enumerate(code.split("\n"), 1):
        start, margin = 0, ""
        while len(line) - start > (room := LONGEST_LINE - len(margin)):
            fit = [(d, at) for d, at in breaks.get(number, []) if room // 3 < at - start <= room]
            if not fit:
                break
            _, end = max(fit, key=lambda each: (-each[0], each[1]))  # the outermost, and last
            lines.append(margin + line[start:end].rstrip())
            start, margin = end, " " * (len(line) - len(line.lstrip()) + 4)
        lines.append(margin + line[start:])
    return "\n".join(lines)


def shown(trial: Trial) -> list[Exchange]:
    """The call that gave what is wrong. If it took two to go wrong, both."""
    assert trial.failure
    if trial.site:
        for exchange in reversed(trial.exchanges):
            if exchange.reply.raised or path_to(trial.failure.got, exchange.value) is not None:
                return [exchange]
    return trial.exchanges[-1 if trial.failure.got_is else -2 :]


def printed(trial: Trial, exchange: Exchange) -> str:
    """Code for what the report calls Got, in terms of the call's `result`."""
    assert trial.failure
    if exchange is trial.last and (code := trial.watched or trial.failure.got_is):
        return code
    keys = path_to(trial.failure.got, exchange.value) or []
    if exchange.reply.left_device and trial.failure.got is NOTHING:
        if isinstance(exchange.value, Tensor):
            return "result.device"
        if isinstance(exchange.value, list | tuple) and tensors_in(exchange.value):
            is_tensor = [isinstance(item, Tensor) for item in exchange.value]
            return "[each.device for each in result]" if all(is_tensor) else "result"
    return "result" + "".join(f"[{key!r}]" for key in keys)


def path_to(piece: Any, whole: Any) -> list[Any] | None:
    """The keys that lead to this very object."""
    if piece is whole and piece is not NOTHING:
        return []
    if isinstance(whole, dict | list | tuple):
        for key, item in whole.items() if isinstance(whole, dict) else enumerate(whole):
            if (rest := path_to(piece, item)) is not None:
                return [key, *rest]
    return None


def program(exchange: Exchange, printed: str, device: str, seeds: list[str]) -> list[str]:
    *steps, last = ast.parse(exchange.call.body).body
    assert isinstance(last, ast.Return) and last.value, "a probe ends in its only return"
    if not steps and printed == "result" and (call := inlined(last.value, exchange, device)):
        return [*seeds, f"print({call})"]
    lines = [
        f"{name} = {literal(value, indent=len(name) + 3, device=device)}"
        for name, value in exchange.arguments.items()
    ]
    return [*lines, *seeds, *map(ast.unparse, steps), *ending(last.value, printed)]


def ending(returned: ast.expr, printed: str) -> list[str]:
    """Names the probe's result only where the line that prints cannot do without."""
    wanted = ast.parse(printed, mode="eval").body
    match returned, wanted:
        case _, ast.Name(id="result"):
            return [f"print({ast.unparse(returned)})"]
        case ast.Tuple(elts=items), ast.Subscript(ast.Name(), ast.Constant(int(k))):
            return [f"print({ast.unparse(items[k])})"]
        case ast.Dict(keys=keys, values=items), ast.Subscript(ast.Name(), ast.Constant() as key):
            for own, item in zip(keys, items, strict=True):
                if isinstance(own, ast.Constant) and own.value == key.value:
                    return [f"print({ast.unparse(item)})"]
        case ast.Name(id=name), _:
            for node in ast.walk(wanted):
                if isinstance(node, ast.Name) and node.id == "result":
                    node.id = name
            return [f"print({ast.unparse(wanted)})"]
    return [f"result = {ast.unparse(returned)}", f"print({printed})"]


def inlined(call: ast.expr, exchange: Exchange, device: str) -> str | None:
    """`f(x)` with x written out, where that fits on a line."""
    if not isinstance(call, ast.Call) or call.keywords:
        return None
    if list(map(ast.unparse, call.args)) != list(exchange.arguments):
        return None
    values = [literal(value, device=device) for value in exchange.arguments.values()]
    text = f"{ast.unparse(call.func)}({', '.join(values)})"
    return text if "\n" not in text and len(text) <= WIDTH else None
