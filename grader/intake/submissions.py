"""Which of a student's files is the answer to each exercise?"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

from msgspec import Struct

from grader import sources
from grader.course import Course
from grader.intake.roster import Student
from grader.intake.unpacking import Source, Unpacked
from grader.options import Options
from grader.sources import Task

MOST_VERSIONS = 8


class Version(Struct):
    """One way to read an exercise, given a choice among the files that could be meant."""

    chosen: list[str]
    task: Task


class Submission:
    def __init__(self, student: Student, names: list[str], options: Options) -> None:
        course = options.course
        self.student = student
        self.late = any(upload.late for upload in student.uploads)
        unpacked = Unpacked(student.uploads, options)
        self.notes = unpacked.unreadable

        by_module: dict[str, list[Source]] = defaultdict(list)
        beside_exercises = {s.folder for s in unpacked.sources if s.module in course.names}
        for source in unpacked.sources:
            if source.folder in beside_exercises:
                by_module[source.module].append(source)
        self.candidates = {module: narrow(course, found) for module, found in by_module.items()}
        self.versions = {
            name: list(islice(self.read(name, {}), MOST_VERSIONS + 1)) for name in names
        }

        used = {m for found in self.versions.values() for v in found for m in v.task.files}
        for module in sorted(used & by_module.keys()):
            self.explain_choice(module, by_module[module])
        unused = [s.path for s in unpacked.sources if s.module not in {*used, *course.names}]
        if unknown := sorted(unpacked.unknown + unused):
            self.notes.append(f"Not an exercise file, so not graded: {', '.join(unknown)}.")
        if unpacked.not_own_work and not used.issuperset(names):
            self.notes.append(f"Never graded: {', '.join(unpacked.not_own_work)}.")
        if not beside_exercises:
            self.notes.insert(0, "No exercise file was found.")

    def read(self, name: str, chosen: dict[str, Source]) -> Iterator[Version]:
        picked = {module: found[0] for module, found in self.candidates.items()} | chosen
        # Whoever wrote Softmax.py may have imported it by that name too.
        files = {source.name.removesuffix(".py"): source.code for source in picked.values()}
        task = sources.task_for(name, files | {m: source.code for m, source in picked.items()})
        for module in task.files:
            if module not in chosen and len(self.candidates.get(module, [])) > 1:
                for source in self.candidates[module]:
                    yield from self.read(name, chosen | {module: source})
                return
        yield Version([source.path for source in chosen.values()], task)

    def explain_choice(self, module: str, found: list[Source]) -> None:
        kept = self.candidates[module]
        codes = {source.code for source in kept}
        if len(kept) > 1:
            paths = " or ".join(source.path for source in kept)
            self.notes.append(f"Nothing says which is the later {module}.py: {paths}.")
        elif others := [describe(source, kept[0]) for source in found if source.code not in codes]:
            self.notes.append(f"Used {kept[0].path}, not {', '.join(others)}.")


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
