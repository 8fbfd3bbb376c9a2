"""A course as a handout has it. Recorded cases and replies stand in for solutions and mistakes."""

import lzma
import tempfile
from pathlib import Path

import msgspec
import tomlkit
from msgspec.structs import replace

from grader.authoring.leaks import leaks
from grader.authoring.stripping import stripped
from grader.checking.formulas import ENOUGH_FAILURES, tell_pairs_apart
from grader.checking.house_rules import SIZE_ONE
from grader.checking.judge import Judge
from grader.checking.parts import parts_of
from grader.checking.suspects import Conduct, LiveSuspect, key_of, live_suspects
from grader.checking.transcript import Group, Transcript, examiner_of, sealed_name, transcript_of
from grader.checking.trial import Examiner, digest_of
from grader.course import MANIFEST, SEALED, Chapter, Course, Seal, find_course
from grader.errors import CourseError
from grader.files import write_all
from grader.kit.part import Part
from grader.options import Options
from grader.worker.values import decode, encode, map_tensors
from grader.worker.wire import Call, Reply

LIMITS = {"call_seconds": 1.5, "memory_mb": 512}  # for helpers that are tried as answers


def sealed_files(course: Course, names: list[str], imported: list[str]) -> dict[str, bytes]:
    """`imported` exercises come as stubs, and are not graded."""
    options = Options(course=course)
    options = replace(options, limits=replace(options.limits, **LIMITS))
    files = {f"{SEALED}/{name}.stub": course.stub(name) for name in names + imported}
    files[MANIFEST] = manifest(course, names, imported)
    files |= {path: code.encode() for path, code in checks_for(course, names).items()}
    with Judge(options) as judge:
        judge.warm_up()
        for name in names:
            if problem := next(leaks(judge, name, checks_for(course, [name])), None):
                raise CourseError(
                    f"Cannot seal {name}: {problem} Take right values from `reference` instead."
                )
            for part in parts_of(course, name):
                files |= recordings(options, part)
        try_out(judge, names, files)
    return files


def manifest(course: Course, names: list[str], imported: list[str]) -> bytes:
    chapters = [
        replace(chapter, exercises=tuple(n for n in chapter.exercises if n in names + imported))
        for chapter in course.chapters
    ]
    unlisted = Chapter("earlier", tuple(name for name in imported if name not in course.names))
    chapters = [chapter for chapter in [unlisted, *chapters] if chapter.exercises]
    sealed = Course(
        title=course.title, chapters=tuple(chapters), sealed=Seal(ungraded=(*imported,))
    )
    return tomlkit.dumps(msgspec.to_builtins(sealed)).encode()


def checks_for(course: Course, names: list[str]) -> dict[str, str]:
    """By path in the handout."""
    found = {}
    for home in {course.checks_file(name).parents[1] for name in names}:
        own = [name for name in names if course.checks_file(name).parents[1] == home]
        files = {
            ".".join(f.relative_to(home).with_suffix("").parts): f
            for f in home.glob("checks/**/*.py")
        }
        sources = {module: file.read_bytes() for module, file in files.items()}
        for module, code in stripped(sources, [f"checks.{name}" for name in own]).items():
            found[course.place_of(files[module])] = code
    return found


def recordings(options: Options, part: Part) -> dict[str, bytes]:
    course, transcript = options.course, transcript_of(options, part)
    for case in transcript.cases:
        if not case.data:
            raise cannot_seal(part, case.check, "its inputs are not plain data")
    for group in transcript.groups:
        require_independent_reference(examiner_of(course, part), group)
    cases = msgspec.msgpack.encode(transcript)
    conducts = [conduct_of(suspect, transcript) for suspect in live_suspects(course, part)]
    mistakes = msgspec.msgpack.encode([conduct for conduct in conducts if conduct.replies])
    return {
        sealed_name(part, "cases"): lzma.compress(cases),
        sealed_name(part, "mistakes"): lzma.compress(mistakes),
    }


def cannot_seal(part: Part, check: str, why: str) -> CourseError:
    return CourseError(f"Cannot seal the check {check} of {part.exercise}: {why}.")


def require_independent_reference(examiner: Examiner, group: Group) -> None:
    """Tries another right answer: one with other random numbers, and slightly other rounding."""
    solution, part = examiner.solution, examiner.part
    assert solution

    def nudged(call: Call) -> Reply:
        reply = solution(replace(call, seed=call.seed + 1000))
        value = map_tensors(
            lambda t: t * (1 + 3e-7) if t.is_floating_point() else t, decode(reply.value)
        )
        return replace(reply, value=encode(value))

    for case in group.telling[-3:] if part.check_called(group.check).asks_reference else []:
        recorded = {asked for asked, _ in case.references}

        def strict(call: Call, recorded: set[bytes] = recorded) -> Reply:
            if digest_of(call) not in recorded:
                why = "what it asks of `reference` depends on the student's results"
                raise cannot_seal(part, group.check, why)
            return solution(call)

        Examiner(part, strict).attempt(case, nudged)


def conduct_of(suspect: LiveSuspect, transcript: Transcript) -> Conduct:
    """As far as the first check at which a student's failure could be compared with it."""
    conduct = Conduct([str(message) for message in suspect.messages])
    own = [group for group in transcript.groups if group.marks == group.check]
    for group in own + [group for group in transcript.groups if group.marks == SIZE_ONE.name]:
        failed = [case for case in group.telling if suspect.trial(case).failure]
        is_pair, is_narrow = len(suspect.messages) > 1, len(failed) < ENOUGH_FAILURES
        if is_pair and not tell_pairs_apart([suspect.trial(case) for case in failed]):
            kept = early = []
        else:
            early = suspect.early_failures(group.cases) if is_narrow else []
            kept = failed + early
        for case in kept:
            # A reply's location would quote a line of the solution.
            replies = [exchange.reply for exchange in suspect.trial(case).exchanges]
            conduct.replies[key_of(case)] = [Reply(r.value, r.raised) for r in replies]
        conduct.early += map(key_of, early)
        if failed and group in own:
            break
    return conduct


def try_out(judge: Judge, names: list[str], files: dict[str, bytes]) -> None:
    """The solutions have to pass in the handout itself."""
    course = judge.options.course
    with tempfile.TemporaryDirectory() as folder:
        write_all(Path(folder), files)
        judge.options = Options(course=find_course(Path(folder)))
        for name in names:
            result = judge(course.task(name, course.solutions()))
            if result.status != "passed":
                problem = result.error or result.failures[0].message
                raise CourseError(f"Cannot seal {name}. Without its mistakes, it says: {problem}")
