"""What one student handed in: the answer to each exercise, and notes on the rest."""

from grader.intake.finding import MOST_VERSIONS as MOST_VERSIONS
from grader.intake.finding import Version as Version
from grader.intake.finding import Work
from grader.intake.roster import Student
from grader.intake.unpacking import Unpacked
from grader.messages import Message
from grader.options import Options


class Submission:
    def __init__(self, student: Student, names: list[str], options: Options) -> None:
        self.student = student
        self.late = any(upload.late for upload in student.uploads)
        unpacked = Unpacked(student.uploads, options)
        self.notes = unpacked.unreadable

        work = Work(options.course, unpacked.sources)
        self.candidates = work.candidates
        self.versions = {name: work.versions(name) for name in names}

        used = {m for found in self.versions.values() for v in found for m in v.task.files}
        for module in sorted(used & work.candidates.keys()):
            self.notes += work.explain_choice(module)
        known = {s.path for m in (*used, *options.course.names) for s in work.found.get(m, [])}
        known |= {source.path for claims in work.claims.values() for _, source in claims}
        unused = [
            s.path for s in unpacked.sources if s.path not in known and s.module != "__init__"
        ]
        if unknown := ", ".join(sorted(unpacked.unknown + unused)):
            self.notes.append(
                Message("Not an exercise file, so not graded: {paths}.", paths=unknown)
            )
        if unpacked.not_own_work and not used.issuperset(names):
            folders = ", ".join(unpacked.not_own_work)
            self.notes.append(Message("Never graded: {paths}.", paths=folders))
        if not work.homes:
            self.notes.insert(0, Message("No exercise file was found."))
