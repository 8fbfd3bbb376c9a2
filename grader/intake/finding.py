"""Which of someone's files is the answer to each exercise? Every command asks it here."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from grader import sources
from grader.course import Course
from grader.intake.definitions import UNSTARTED, Claim, claims_of
from grader.intake.filenames import is_notebook
from grader.messages import Message
from grader.results import ExerciseResult
from grader.sources import Task

MOST_VERSIONS = 8
BOOKS_PACKAGE = re.compile(r"(.*/)?d2l(zh\w*)?/")  # a copy of it defines many of the answers


class Source(Struct):
    module: str  # empty if its name is none that could be imported
    folder: str  # empty, or ending in a slash
    name: str
    order: int
    code: bytes  # of a notebook, its code cells

    @property
    def path(self) -> str:
        return self.folder + self.name


class Version(Struct):
    """One way to read an exercise, given a choice among the files that could be meant."""

    chosen: list[str]
    task: Task


class Work:
    """`named` holds the paths that the user asked for. They win over the other files."""

    def __init__(self, course: Course, files: list[Source], named: tuple[str, ...] = ()) -> None:
        self.course = course
        self.found: dict[str, list[Source]] = defaultdict(list)  # by module, the losers too
        self.claims: dict[str, list[tuple[Claim, Source]]] = defaultdict(list)
        packages = {file.folder for file in files if file.module == "__init__"}
        borrowed = tuple(filter(BOOKS_PACKAGE.fullmatch, packages))
        for file in files:
            if file.module in course.names:
                self.found[file.module].append(file)
            if not file.folder.startswith(borrowed):
                for claim in claims_of(course, file.module, file.code):
                    self.claims[claim.exercise].append((claim, replace(file, code=claim.code)))
        answers = {name: self.answers(name, named) for name in [*self.found, *self.claims]}
        self.homes = {file.folder for found in answers.values() for file in found}
        for file in files:
            for module in self.import_names(file):
                self.found[module].append(file)
        choices = self.found | answers
        self.candidates = {module: narrow(course, found) for module, found in choices.items()}

    def answers(self, name: str, named: tuple[str, ...]) -> list[Source]:
        """Worked files of the exercise's own name, or else those that define the most of it."""
        own, claims = self.found.get(name, []), self.claims.get(name, [])
        if any(file.path in named for file in [*own, *(file for _, file in claims)]):
            own = [file for file in own if file.path in named]
            claims = [(claim, file) for claim, file in claims if file.path in named]
        if len(own) == 1 and not claims:
            return own
        if worked := [file for file in own if self.is_worked(name, file)]:
            scripts = [file for file in own if not is_notebook(file.name)]
            return scripts if any(file in scripts for file in worked) else worked
        if all(claim.rank == UNSTARTED for claim, _ in claims):
            return own or [claims[0][1]]
        imported = {module for _, file in claims for module in sources.imported_names(file.code)}
        ranks = [
            (claim.rank, file.module not in self.course.names, file.module not in imported)
            for claim, file in claims
        ]
        best = max(ranks)
        return [file for rank, (_, file) in zip(ranks, claims, strict=True) if rank == best]

    def is_worked(self, name: str, file: Source) -> bool:
        graded = self.course.graded_names(name)
        is_defining = sources.worked_names(file.code) & set(graded)
        return bool(is_defining) or sources.is_borrowing(file.code, graded)

    def import_names(self, file: Source) -> Iterator[str]:
        """What a helper is called from each folder that holds an answer."""
        for home in self.homes:
            if file.module and file.folder.startswith(home):
                parts = [*file.folder.removeprefix(home).split("/")[:-1], file.module]
                module = ".".join(parts).removesuffix(".__init__")
                if module not in self.course.names and parts[0] not in ("exercises", "__init__"):
                    yield module

    def versions(self, name: str) -> list[Version]:
        if [file.code for file in self.candidates.get(name, [])] == [
            stub := self.course.stub(name)
        ]:
            return [Version([], Task(name, {name: stub}))]  # the usual case, which needs no parsing
        return list(islice(self.read(name, {}), MOST_VERSIONS + 1))

    def read(self, name: str, chosen: dict[str, Source]) -> Iterator[Version]:
        picked = {module: found[0] for module, found in self.candidates.items()} | chosen
        # Whoever wrote Softmax.py may have imported it by that name too.
        picked = {
            f.name.removesuffix(".py"): f for m, f in picked.items() if m == f.module
        } | picked
        task = sources.task_for(name, {module: file.code for module, file in picked.items()})
        for module in task.files:
            if module not in chosen and len(self.candidates.get(module, [])) > 1:
                for source in self.candidates[module]:
                    yield from self.read(name, chosen | {module: source})
                return
        for module in task.files:
            if (file := picked[module]).module == "__init__":
                task.filenames[module] = f"{module.replace('.', '/')}/{file.name}"
            elif is_notebook(file.name) or module in self.course.names and file.module != module:
                task.filenames[module] = as_text(file.name)
        if task.files:
            task.graded = sources.stub_names(self.course.stub(name))
        yield Version([source.path for source in chosen.values()], task)

    def explain_choice(self, module: str) -> Iterator[Message]:
        kept = self.candidates[module]
        claims = [file for claim, file in self.claims.get(module, []) if claim.rank != UNSTARTED]
        rivals = [file for file in claims if file.module not in self.course.names]
        losers = [
            file
            for file in self.found.get(module, []) + rivals
            if file.code != kept[0].code and not is_stub(self.course, file)
        ]
        if len(kept) > 1:
            paths = " or ".join(source.path for source in kept)
            yield Message(
                "Nothing says which is the later {name}.py: {paths}.", name=module, paths=paths
            )
        elif losers:
            others = ", ".join(describe(file, kept[0]) for file in losers)
            if kept[0].module == module and not rivals:
                yield Message("Used {path}, not {others}.", path=kept[0].path, others=others)
            else:
                template = "For {name}, used {path}, not {others}."
                yield Message(template, name=module, path=kept[0].path, others=others)


def as_text(name: str) -> str:
    """In an ASCII locale, a name from the disk holds the bytes of its accents as surrogates."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def describe(loser: Source, winner: Source) -> str:
    return f"the earlier {loser.path}" if loser.order < winner.order else loser.path


def narrow(course: Course, found: list[Source]) -> list[Source]:
    """Those files of one module that could be the answer. More than one is a real doubt."""
    if len(found) == 1:
        return found
    found = [source for source in found if not is_stub(course, source)] or found[:1]
    latest = max(source.order for source in found)
    found = [source for source in found if source.order == latest]
    # In a workbook, exercises/ is what `grade check` showed the student.
    found = [s for s in found if PurePosixPath(s.folder).name.lower() == "exercises"] or found
    # Copies are one answer, even when an editor changed their line endings.
    return list({source.code.replace(b"\r\n", b"\n"): source for source in found}.values())


def is_stub(course: Course, source: Source) -> bool:
    return source.module in course.names and course.is_untouched(source.module, source.code)


def settle(versions: list[Version], stream: Iterator[ExerciseResult]) -> ExerciseResult:
    """An exercise has a mark only if it does not matter which of two files was meant."""
    results = [next(stream) for _ in versions]
    for result in results:
        if result.score is None:
            return result
    if len({result.score for result in results}) == 1 and len(versions) <= MOST_VERSIONS:
        return results[0]
    outcomes = ", ".join(
        f"{result.score:g} with {' and '.join(version.chosen)}"
        for version, result in zip(versions, results, strict=True)
    )
    return ExerciseResult(results[0].name, "missing", score=None, error=f"it would be {outcomes}.")
