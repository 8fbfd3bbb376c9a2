"""Which top-level statements does the graded code need? The others are never run.

In doubt a statement counts as needed: one too many only costs time, since a failure is passed over.
"""

import ast
import builtins
import functools
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from grader import sources
from grader.checking.effects import ANY, effects_of, held_by
from grader.statements import Script, Statement, in_same_scope, name_defined_by

END = sys.maxsize  # the time at which the checks call a function
SETTABLE = {"torch", "numpy", "random", "sys", "decimal"}  # their seeds and settings always run


class Slice:
    """One file's statements, by their numbers, and which of them are needed so far."""

    def __init__(self, script: Script, graded: Collection[str], helpers: Collection[str]) -> None:
        self.statements, self.effects = script.statements, effects_of(script)
        self.kept: set[int] = set()
        self.binders: dict[str, list[int]] = defaultdict(list)
        self.readers: dict[str, list[int]] = defaultdict(list)
        self.origins: dict[str, str] = {}  # the package that an imported name comes from
        for index, effects in enumerate(self.effects):
            for name in effects.binds:
                self.binders[name].append(index)
                if origin := origin_of(self.statements[index]):
                    self.origins[name] = origin
            for name in effects.reads | effects.reads_later:
                self.readers[name].append(index)
        self.defined = {name for statement in self.statements for name in statement.defined}
        self.graded = self.defined & set(graded) if graded else self.defined
        self.is_script = any(self.is_only_guarded(name) for name in self.graded)
        self.helpers = helpers
        self.changers = self.find_changers()
        self.waiting: dict[str, list[int]] = {}  # by name: its makers not yet kept, the first last

    def is_only_guarded(self, name: str) -> bool:
        return all(self.statements[index].is_guarded for index in self.binders.get(name, []))

    def counts(self, index: int, name: str) -> bool:
        """What stands under `if __name__ == "__main__":` runs only if nothing else would do."""
        if self.is_script or not self.statements[index].is_guarded:
            return True
        return name in self.binders and self.is_only_guarded(name) and name not in vars(builtins)

    def is_changeable(self, name: str) -> bool:
        if name in self.origins:
            return self.origins[name] in self.helpers
        fixed = [self.effects[index].is_fixed for index in self.binders.get(name, [])]
        return not (any if name in self.defined else all)(fixed)

    def find_changers(self) -> dict[str, set[int]]:
        changeable = set(filter(self.is_changeable, self.binders))
        own = self.defined | changeable
        holding: dict[str, set[str]] = defaultdict(set)
        for effects in self.effects:
            for holders, held in effects.aliases:
                for holder in holders & effects.binds:
                    holding[holder] |= held
        changers = defaultdict(set)
        for index, effects in enumerate(self.effects):
            given = {name for callee, names in effects.passes if callee in own for name in names}
            given &= effects.reads | effects.reads_later
            touched = reachable(effects.touches | given | effects.decorated, holding) & changeable
            written = effects.writes | reachable(effects.writes, holding) & own
            for name in written | touched:
                changers[name].add(index)
        return changers

    @functools.cached_property
    def abroad(self) -> dict[str, list[int]]:
        """The statements that may change a helper's name from here, as `helper.table.clear()`."""
        found = defaultdict(list)
        for name in self.changers.keys() & self.origins.keys():
            for index in self.changers[name]:
                effects = self.effects[index]
                if (
                    self.is_changeable(name)
                    and not effects.is_definition
                    and self.counts(index, "")
                ):
                    for changed in (name, *effects.elsewhere):
                        found[changed].append(index)
        return dict(found)

    def makers(self, name: str) -> list[int]:
        """The statements that bind the name or change its object by themselves."""
        found = {*self.binders.get(name, []), *self.binders.get(ANY, [])}
        for index in self.changers.get(name, ()):
            effects = self.effects[index]
            if not effects.is_definition or name in effects.decorated:
                found.add(index)
        if (name in self.defined or name in self.origins) and not self.is_changeable(name):
            found -= {index for index in self.binders[name] if self.is_scratch(index, name)}
        return sorted(index for index in found if self.counts(index, name))

    def is_scratch(self, index: int, name: str) -> bool:
        """`for data in loader:` is not meant to undo `from torch.utils import data`."""
        statement = self.statements[index]
        return isinstance(statement.node, ast.For | ast.While) and name not in statement.defined

    def take(self, name: str, before: int) -> list[int]:
        """The statements that make the name what it is at that time, and were not taken yet."""
        if name in self.graded and before == END:
            return self.last_definition(name)
        if name not in self.waiting:
            self.waiting[name] = self.makers(name)[::-1]
        waiting, taken = self.waiting[name], []
        while waiting and waiting[-1] < before:
            taken.append(waiting.pop())
        return taken

    def last_definition(self, name: str) -> list[int]:
        """With what changes it afterwards. `accuracy = right / total` does not undo the work."""
        makers = self.makers(name)
        firm = [
            index
            for index in makers
            if self.effects[index].is_definition and name in self.statements[index].defined
        ]
        if not firm or is_stub(self.statements[firm[-1]]):
            return makers
        return [
            index
            for index in makers[makers.index(firm[-1]) :]
            if name not in self.effects[index].binds or self.makes_function(index, name)
        ]

    def makes_function(self, index: int, name: str) -> bool:
        """As `relu = other_relu` and `relu = cache(relu)` do."""
        statement = self.statements[index]
        for node in in_same_scope(statement.node) if statement.node else ():
            match node:
                case ast.Assign([ast.Name(target)], value) if (
                    target == name != name_defined_by(node)
                ):
                    if isinstance(value, ast.Call):
                        return name in held_by(*value.args)
                    return bool(held_by(value) & (self.defined | self.origins.keys()))
        return name in statement.defined

    def unguarded(self) -> list[int]:
        return [index for index, each in enumerate(self.statements) if not each.is_guarded]

    def always(self) -> Iterable[int]:
        """Seeds and settings, and imports of helpers, which may be there for what they do."""
        for index, (statement, effects) in enumerate(
            zip(self.statements, self.effects, strict=True)
        ):
            origin = origin_of(statement)
            is_setting = effects.is_setting and SETTABLE & set(map(self.origins.get, effects.reads))
            is_helper = isinstance(statement.node, ast.Import) and origin in self.helpers
            if (is_setting or is_helper or origin == "__future__") and self.counts(index, ""):
                yield index


class Slicer:
    """Follows names from the graded ones through all the files, until nothing more is needed."""

    def __init__(
        self,
        scripts: Mapping[str, Script],
        main: str,
        graded: list[str],
        exercises: list[str],
        is_whole: bool = False,
    ) -> None:
        helpers = {module.partition(".")[0] for module in scripts} - set(exercises) | {"."}
        self.slices = {
            module: Slice(script, graded if module == main else [module], helpers)
            for module, script in scripts.items()
        }
        self.seen: set[tuple[Slice, str, int]] = set()
        self.set_ups: set[str] = set()
        self.wanted = [(self.slices[main], name, END) for name in graded or [ANY]]
        self.is_whole = not self.slices[main].binders.keys() & {*(graded or [main]), ANY}
        self.is_whole &= bool(graded) or not self.slices[main].defined
        if self.is_whole or is_whole:  # with nothing to start from, only running it can tell
            self.keep(self.slices[main], self.slices[main].unguarded())
        for part in self.slices.values():
            self.keep(part, part.always())
        while self.wanted:
            if (wish := self.wanted.pop()) not in self.seen:
                self.seen.add(wish)
                self.need(*wish)

    def need(self, part: Slice, name: str, before: int) -> None:
        if name == ANY:
            self.wanted += [(part, each, END) for each in part.binders]
        elif ANY in part.binders:  # `from helper import *` may be where it comes from
            self.wanted += [
                (other, name, END) for other in self.slices.values() if other is not part
            ]
        self.keep(part, part.take(name, before))
        if name in part.binders and name not in part.origins and part.is_changeable(name):
            for other in self.slices.values():
                self.keep(other, other.abroad.get(name, []))
        for index in part.changers.get(name, set()) | part.changers.get(ANY, set()):
            if part.effects[index].is_definition:
                self.keep_callers(part.effects[index].binds - part.graded)

    def keep_callers(self, functions: set[str]) -> None:
        """These change something that is needed. A call of the graded code is only a try-out."""
        while functions:
            if (function := functions.pop()) in self.set_ups:
                continue
            self.set_ups.add(function)
            for part in self.slices.values():
                for index in part.readers.get(function, []):
                    effects = part.effects[index]
                    if not effects.is_definition or function in effects.decorated:
                        self.keep(part, [index] * part.counts(index, function))
                    functions |= effects.binds - part.graded

    def keep(self, part: Slice, indices: Iterable[int]) -> None:
        for index in set(indices) - part.kept:
            part.kept.add(index)
            effects = part.effects[index]
            self.wanted += [(part, name, index) for name in effects.reads]
            self.wanted += [(part, name, END) for name in effects.reads_later]
            others = [other for other in self.slices.values() if other is not part]
            self.wanted += [(o, name, END) for o in others for name in effects.elsewhere]


def origin_of(statement: Statement) -> str | None:
    match statement.node:
        case ast.ImportFrom(level=0, module=str(module)) | ast.Import([ast.alias(module)]):
            return module.removeprefix("exercises.").partition(".")[0]
        case ast.ImportFrom():
            return "."
    return None


def is_stub(statement: Statement) -> bool:
    return isinstance(statement.node, ast.FunctionDef) and sources.is_stub(statement.node)


def reachable(names: set[str], links: Mapping[str, set[str]]) -> set[str]:
    found, waiting = set(names), list(names)
    while waiting:
        new = links.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found
