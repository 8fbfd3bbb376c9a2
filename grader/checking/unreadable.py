"""Verdicts that need no worker and no torch: no file, an untouched stub, an unreadable file."""

import codecs
import re
import unicodedata

from grader import sources
from grader.limits import MB
from grader.messages import Message, as_message
from grader.options import Options
from grader.results import CheckResult, ExerciseResult
from grader.sources import Task
from grader.statements import script_of
from grader.worker.wire import Module

FILE_RUNS = "file_runs"
PASSED_OVER = "Passed over, as it failed ({error}): {where}"
NOT_RUN = "Not run, as the graded code does not need it: {where}"
OTHERS_NOT_RUN = "Other statements that were not needed, and not run: {more}."
STILL_A_STUB = Message("This part is not written yet: it still raises NotImplementedError.")
SAVE_AS_UTF8 = Message(
    "Save it as UTF-8: most editors offer that under Save As, or in the status bar."
)


def file_result(
    message: Message | None = None,
    mistake: str | None = None,
    location: str | None = None,
    printed: str | None = None,
) -> CheckResult:
    """The first check of every exercise. It fails if there is a message."""
    result = CheckResult(FILE_RUNS, "contract", "failed" if message else "passed")
    result.description = Message("Python can read your code, and run the lines that define it.")
    result.message, result.mistake = message, as_message(mistake) if mistake else None
    result.location, result.printed = location, printed
    return result


def loading_trouble(result: ExerciseResult) -> Message | None:
    """What went wrong before the code was called, if that is why it earned nothing."""
    if result.score != 0 or not result.failures:
        return None
    if result.failures[0].name == FILE_RUNS:
        return result.failures[0].message
    places = {failure.location for failure in result.failures}
    failed = [note for note in result.notes if note.template == PASSED_OVER]
    return next((note for note in failed if note.arguments["where"] in places), None)


def screen(task: Task, options: Options) -> ExerciseResult | None:
    most = options.limits.file_mb
    if task.name not in task.files:
        return ExerciseResult(task.name, "missing")
    if large := [name for name, data in task.files.items() if len(data) > most * MB]:
        file = task.filename(large[0])
        problem = file_result(Message("{file} is larger than {most:g} MB.", file=file, most=most))
    elif options.course.is_untouched(task.name, task.files[task.name]):
        return ExerciseResult(task.name, "todo")
    elif not (problem := unreadable(task, options.course.graded_names(task.name))).message:
        return None
    return ExerciseResult(task.name, "failed", checks=[problem])


def unreadable(task: Task, graded: list[str]) -> CheckResult:
    """It fails if what Python cannot read leaves nothing to grade."""
    filename, source = task.filename(task.name), task.files[task.name]
    try:
        script = script_of(source)
    except SyntaxError as error:
        return text_problem(filename, source, error)
    if not script.broken or sources.worked_names(source, broken=False) & set(graded):
        return file_result()
    own = [statement for statement in script.broken if set(statement.defined) & set(graded)]
    if not own and sources.is_borrowing(source, graded):
        return file_result()
    found = (own[-1:] or script.broken)[0].error
    assert found
    module = Module(filename, script.lines, script.cells)
    return syntax_problem(found, module.place(found.lineno) if found.lineno else None)


def text_problem(filename: str, source: bytes, error: SyntaxError) -> CheckResult:
    has_mark = source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if has_mark or source.count(0) > len(source) / 4:
        message = Message("{file} is saved as UTF-16, which Python cannot read.", file=filename)
    elif 0 in source:
        return syntax_problem(error, None)
    else:
        message = Message(
            "Python cannot read the encoding of {file}. It may be saved as GBK or "
            "another ANSI encoding, or name the wrong one in a coding line.",
            file=filename,
        )
    return file_result(message, SAVE_AS_UTF8)


def syntax_problem(error: SyntaxError, location: str | None) -> CheckResult:
    message = Message("{kind}: {error}", kind=type(error).__name__, error=error.msg)
    return file_result(message, advice_on(error), location)


def advice_on(error: SyntaxError) -> Message | None:
    if odd := re.search(r"invalid (?:non-printable )?character.*U\+(\w+)", error.msg):
        return Message(
            "That is full-width or typographic punctuation ({name}). Outside comments and "
            "strings, Python reads only the English kind: switch your input method and retype it.",
            name=unicodedata.name(chr(int(odd[1], 16)), "character").lower(),
        )
    if isinstance(error, IndentationError):
        return Message(
            "The indentation is off. Indent each block by four spaces, and do not mix in tabs."
        )
    return None
