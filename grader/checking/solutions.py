"""Runs a course's solutions in the judge's own process, as they are or with a mistake's edit."""

import ast
import builtins
import functools
import importlib.util
import inspect
import os
import warnings
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

from msgspec import structs

from grader import sources
from grader.checking.parts import authors_fault
from grader.course import Course
from grader.errors import CourseError
from grader.kit.part import Mistake, Part
from grader.worker.runner import Runner
from grader.worker.wire import Call, Reply

MOST_TURNS = 300_000  # of all loops in one call of an edited solution, which may never end


class Change(NamedTuple):
    module: str
    start: int
    end: int
    text: str


class Program:
    """An exercise's solution, with the other solutions that it imports."""

    def __init__(self, course: Course, exercise: str, changes: Iterable[Change] = ()) -> None:
        self.course, self.changes = course, sorted(changes, reverse=True)
        self.modules: dict[str, ModuleType] = {}
        self.turns = 0
        self.main = self.module(exercise)

    def module(self, name: str) -> ModuleType:
        if name not in self.modules:
            self.modules[name] = module = ModuleType(f"solutions.{name}")
            code = code_of(self.course, name)
            for change in (change for change in self.changes if change.module == name):
                code = code[: change.start] + change.text + code[change.end :]
            tree = ast.parse(code, file := str(self.course.solution_file(name)))
            own = {"__import__": self.importing, "one_more_turn": self.one_more_turn}
            vars(module)["__builtins__"] = vars(builtins) | own
            with warnings.catch_warnings(action="ignore"):  # two edits together may be nonsense
                compiled = compile(counting_turns(tree) if self.changes else tree, file, "exec")
            exec(compiled, vars(module))
        return self.modules[name]

    def importing(self, name: str, *args: Any, **kwargs: Any) -> ModuleType:
        if (own := name.removeprefix("exercises.")) in self.course.solutions():
            return self.module(own)
        return __import__(name, *args, **kwargs)

    def one_more_turn(self) -> None:
        self.turns += 1
        if self.turns > MOST_TURNS:
            raise TimeoutError("a loop in an edited solution does not end")

    def runner(self, **replaced: Any) -> Runner:
        return OwnRunner(self, vars(self.main) | replaced)


class OwnRunner(Runner):
    """The course's own code needs no bans."""

    def __init__(self, program: Program, defined: dict[str, Any]) -> None:
        super().__init__(defined=defined)
        self.program = program

    def call(self, request: Call) -> Reply:
        self.program.turns = 0
        return super().call(structs.replace(request, banned=[]))


def counting_turns(tree: ast.Module) -> ast.Module:
    for loop in [node for node in ast.walk(tree) if isinstance(node, ast.While | ast.For)]:
        loop.body.insert(0, ast.parse("one_more_turn()").body[0])
    return tree


@functools.cache
def code_of(course: Course, name: str) -> str:
    """Its docstrings are blanked, so that an edit cannot land in one."""
    source = course.solutions()[name]
    lines = importlib.util.decode_source(source).split("\n")
    for node in ast.walk(sources.parse(source)):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            first, last = node.body[0].lineno - 1, node.body[0].end_lineno or 0
            if lines[first].lstrip().startswith(("'", '"', 'r"')):
                lines[first:last] = [
                    " " * node.body[0].col_offset + '""',
                    *[""] * (last - first - 1),
                ]
    return "\n".join(lines)


@functools.cache
def solution_of(course: Course, exercise: str) -> Program:
    with authors_fault(f"Importing {course.solution_file(exercise)}"):
        return Program(course, exercise)


def wrong_answer(course: Course, part: Part, *mistakes: Mistake) -> Runner:
    """One formula, or the solution with the edits of all these mistakes."""
    with authors_fault(f"The mistake {mistakes[0].message!r} of {part.exercise}"):
        if formula := mistakes[0].formula:
            program = solution_of(course, part.exercise)
            if "solution" in inspect.signature(formula).parameters:
                formula = functools.partial(formula, solution=program.main)
            return program.runner(**{part.name: formula})
        changes = [change for each in mistakes for change in changes_of(course, part, each)]
        return Program(course, part.exercise, changes).runner()


@functools.cache
def changes_of(course: Course, part: Part, mistake: Mistake) -> list[Change]:
    return [change_for(course, part, old, new) for old, new in mistake.edit.items()]


def change_for(course: Course, part: Part, old: str, new: str) -> Change:
    """As small as can be, so that two edits of one line can be made together."""
    for module, start, end in places(course, part):
        code = code_of(course, module)
        if (count := code.count(old, start, end)) == 1:
            at = code.index(old, start, end)
            line = code[code.rfind("\n", 0, at) + 1 :]
            indent = line[: len(line) - len(line.lstrip(" "))]
            new = new if "\n" in old else new.replace("\n", f"\n{indent}")
            head = len(os.path.commonprefix([old, new]))
            tail = len(os.path.commonprefix([old[head:][::-1], new[head:][::-1]]))
            return Change(module, at + head, at + len(old) - tail, new[head : len(new) - tail])
        if count:
            break
    raise CourseError(
        f"A mistake of {part.name} edits {old!r}, which has to stand once in its solution, "
        f"and stands there {count} times."
    )


def places(course: Course, part: Part) -> Iterator[tuple[str, int, int]]:
    """Where an edit is looked for: in the part, in its file, and in what that imports."""
    code = code_of(course, part.exercise)
    lines = code.splitlines(keepends=True)
    for node in ast.parse(code).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == part.name:
            start, end = (len("".join(lines[:k])) for k in (node.lineno - 1, node.end_lineno))
            yield part.exercise, start, end
    imported = sources.task_for(part.exercise, course.solutions()).files
    for module in [part.exercise, *(name for name in imported if name in course.solutions())]:
        yield module, 0, len(code_of(course, module))


def go_together(course: Course, part: Part, one: Mistake, other: Mistake) -> bool:
    return all(
        a.module != b.module or a.end <= b.start or b.end <= a.start
        for a in changes_of(course, part, one)
        for b in changes_of(course, part, other)
    )
