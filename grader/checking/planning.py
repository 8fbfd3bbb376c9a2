"""From a task to the request that loads it, with notes on the lines that are left out."""

import ast
import importlib.util
import sys
from collections.abc import Iterator

from grader.checking.effects import Effects
from grader.checking.slicing import Slice, Slicer, origin_of
from grader.checking.unreadable import NOT_RUN, OTHERS_NOT_RUN, advice_on, text_problem
from grader.messages import Message
from grader.sources import Task, imported_names
from grader.statements import Script, Statement, script_of
from grader.worker.wire import Load, Module, Step

MOST_NAMED = 5


def plan(
    task: Task, banned: list[str], exercises: list[str], *, is_whole: bool = False
) -> tuple[Load, list[Message]]:
    """`is_whole` also runs what the graded code does not need. No mark may rest on that."""
    scripts: dict[str, Script] = {}
    modules: dict[str, Module] = {}
    for name, source in task.files.items():
        filename = task.filename(name)
        try:
            script = scripts[name] = script_of(source)
            modules[name] = Module(filename, script.lines, script.cells)
        except SyntaxError as error:
            failure = f"SyntaxError: {text_problem(filename, source, error).message}"
            modules[name] = Module(filename, [], [], [Step(1, "", ["*"], failure)])
    notes: list[Message] = []
    graded = task.graded or [task.name]
    if task.name in scripts:
        slicer = Slicer(scripts, task.name, task.graded, exercises, is_whole)
        slices = slicer.slices
        for name, part in slices.items():
            modules[name].steps = [
                step_of(part.statements[index], part.effects[index]) for index in sorted(part.kept)
            ]
        notes += notes_on(slices[task.name], modules[task.name], task)
        if slicer.is_whole and not is_whole:
            template = "{file} defines nothing called {names}, so all of it was run."
            notes.append(
                Message(template, file=task.filename(task.name), names=" or ".join(graded))
            )
            graded = []
    libraries = sorted(frozenset[str]().union(*map(imported_names, task.files.values())))
    libraries = [name for name in libraries if name.isidentifier()]
    return Load(task.name, modules, graded, libraries, banned, exercises), notes


def step_of(statement: Statement, effects: Effects) -> Step:
    changed = effects.decorated if effects.is_definition else effects.writes | effects.touches
    makes = sorted(effects.binds | changed)
    if error := statement.error:
        return Step(error.lineno or statement.line, "", makes, describe(error))
    return Step(statement.line, statement.code, makes)


def describe(error: SyntaxError) -> str:
    return ". ".join(filter(None, [f"{type(error).__name__}: {error.msg}", advice_on(error)]))


def notes_on(part: Slice, module: Module, task: Task) -> Iterator[Message]:
    left_out = [
        statement
        for index, statement in enumerate(part.statements)
        if index not in part.kept and is_worth_a_note(statement, part.effects[index], task)
    ]
    left_out.sort(key=lambda statement: not statement.error)
    by_line = list({statement.line: statement for statement in left_out}.values())
    for statement in by_line[:MOST_NAMED]:
        if error := statement.error:
            where = module.place(error.lineno or statement.line)
            yield Message(
                "Left out, as Python cannot read it ({why}): {where}", why=error.msg, where=where
            )
        else:
            where = module.place(statement.line)
            yield Message(NOT_RUN, where=where)
    if more := len(by_line[MOST_NAMED:]):
        yield Message(OTHERS_NOT_RUN, more=more)


def is_worth_a_note(statement: Statement, effects: Effects, task: Task) -> bool:
    """Not what would have run without a sound: a definition, a number, an installed import."""
    match statement.node:
        case ast.Expr(ast.Constant()) | ast.Pass():
            return False
        # What a notebook of ours comes with: its check cells, and its first cell for Colab.
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("grader")), [])):
            return False
        case ast.If(ast.Compare(ast.Constant("google.colab"))):
            return False
    if statement.is_guarded or effects.is_definition or effects.is_fixed:
        return False
    if origin := origin_of(statement):
        is_there = origin in (".", "exercises", *task.files) or origin in sys.modules
        return not is_there and not importlib.util.find_spec(origin)
    return True
