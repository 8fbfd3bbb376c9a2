"""Names a changed `def` line, where that is why a function fails. New names alone are no fault."""

import ast
import re
from collections.abc import Callable

from msgspec import Struct, ValidationError, convert
from msgspec.structs import replace

from grader import sources
from grader.checking.known_errors import WRONG_ARGUMENTS
from grader.checking.player import Player
from grader.checking.trial import Trial
from grader.kit.student import Stopped
from grader.messages import Message
from grader.worker.values import decode
from grader.worker.wire import Call, Reply

# A probe gets a function wrapped in a partial, and a class as it is.
ASK = """import inspect
found = {path} if isinstance({name}, type) else {name}.args[0]
return [[p.name, p.kind.name, p.default is p.empty]
        for p in inspect.signature(found).parameters.values()]"""
MISUSED = re.compile(r"'(int|float|list)' object (?:is not|has no)|'(Tensor)' object is not call")
CHANGED = (
    "You changed the function's parameters: {how} Keep the `def` line as the stub had it: `{line}`."
)


class Parameter(Struct, array_like=True):
    name: str
    kind: str
    is_required: bool


def changed_signature(player: Player, failed: list[Trial]) -> Message | None:
    part = player.examiner.part
    stubs = sources.functions(sources.parse(part.stub))
    error = failed[0].last.reply.raised or ""
    for path, stub in stubs.items():
        # Of a class, only a method that the error names.
        if path != part.name and not (path.startswith(f"{part.name}.") and f"{path}()" in error):
            continue
        own = parameters_of(player, path)
        if own is None or any(each.kind.startswith("VAR_") for each in own):
            continue
        how = unfit(stub, own, failed[0].last.reply)
        if not how and path == part.name:
            how = swapped(player, stub, own, failed) or misused(stub, own, failed)
        if how:
            return Message(CHANGED, how=how, line=def_line(stub))
    return None


def parameters_of(player: Player, path: str) -> list[Parameter] | None:
    """Asked of the worker, so that it holds for a lambda, an import and a notebook too."""
    name = path.partition(".")[0]
    [reply] = player.line.ask([Call(ASK.format(path=path, name=name), [name], {}, [], "cpu", 0)])
    if isinstance(reply, Stopped) or reply.raised:
        return None
    try:
        own = convert(decode(reply.value), list[Parameter])
    except (ValidationError, ValueError, TypeError):
        return None
    return own if all(each.name.isidentifier() for each in own) else None


def names_in(stub: ast.FunctionDef) -> list[str]:
    return [each.arg for each in stub.args.args + stub.args.kwonlyargs]


def def_line(stub: ast.FunctionDef) -> str:
    bare = ast.parse(ast.unparse(stub))
    for node in ast.walk(bare):
        if isinstance(node, ast.arg):
            node.annotation = None
    [function] = bare.body
    assert isinstance(function, ast.FunctionDef)
    return f"def {stub.name}({ast.unparse(function.args)})"


def unfit(stub: ast.FunctionDef, own: list[Parameter], reply: Reply) -> Message | None:
    """The call itself was refused, before any line of the function ran."""
    if not re.search(WRONG_ARGUMENTS, reply.raised or ""):
        return None
    if reply.location and "self" not in names_in(stub):
        return None
    wanted, names = names_in(stub), [each.name for each in own]
    missing = ", ".join(name for name in wanted if name not in names)
    extra = ", ".join(each.name for each in own if each.is_required and each.name not in wanted)
    if missing and extra:
        return Message("yours has {extra}, and lacks {missing}.", extra=extra, missing=missing)
    if missing:
        return Message("yours lacks {missing}.", missing=missing)
    return Message("yours also asks for {extra}.", extra=extra) if extra else None


def swapped(
    player: Player, stub: ast.FunctionDef, own: list[Parameter], failed: list[Trial]
) -> Message | None:
    """The evidence is that the failures go away when each argument goes to its own name."""
    wanted, names = names_in(stub), [each.name for each in own]
    spelt = {name.lower(): name for name in wanted} | {name: name for name in wanted}
    meant = [spelt.get(name) or spelt.get(name.lower()) for name in names]
    others = iter([name for name in wanted if name not in meant])
    order = [name or next(others, None) for name in meant]
    if order[: len(wanted)] == wanted or sorted(filter(None, order)) != sorted(wanted):
        return None
    by_name = ", ".join(f"{mine}={name}" for mine, name in zip(names, order, strict=True) if name)
    parameters = def_line(stub).partition("(")[2][:-1]
    mended = f"{stub.name} = (lambda _f: lambda {parameters}: _f({by_name}))({stub.name})\n"
    for trial in failed[:3]:
        again = player.examiner.attempt(trial.case, sending_after(mended, player))
        if again.failure and (again.last.reply.raised or not trial.last.reply.raised):
            return None
    return Message("yours are in another order, ({order}).", order=", ".join(names))


def sending_after(prelude: str, player: Player) -> Callable[[Call], Reply]:
    def send(call: Call) -> Reply:
        [reply] = player.line.ask([replace(call, body=prelude + call.body)])
        if isinstance(reply, Stopped):
            raise reply
        return reply

    return send


def misused(stub: ast.FunctionDef, own: list[Parameter], failed: list[Trial]) -> Message | None:
    """A parameter under a new name is used as what the stub's, in that place, can never be."""
    reply = failed[0].last.reply
    if not all(trial.last.reply.raised for trial in failed):
        return None
    if not (found := MISUSED.search(reply.raised or "")):
        return None
    kind, line = found[1] or found[2], (reply.location or "").rpartition("\n")[2].partition(": ")[2]
    for theirs, mine in zip(stub.args.args, own, strict=False):
        given = ast.unparse(theirs.annotation).partition("[")[0] if theirs.annotation else ""
        is_used = re.search(rf"(?<![\w.]){mine.name}[\[(.]|\bin {mine.name}\b", line)
        if mine.name != theirs.arg and is_used and kind in (given, given.replace("float", "int")):
            template = "your {mine} is given {theirs}, of type {kind}, and you use it otherwise."
            return Message(template, mine=mine.name, theirs=theirs.arg, kind=given)
    return None
