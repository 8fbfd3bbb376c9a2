"""Verdicts that need no worker and no torch: no file, an untouched stub, an unreadable file."""

import codecs
import re
import unicodedata

from grader import sources
from grader.limits import MB
from grader.options import Options
from grader.results import CheckResult, ExerciseResult
from grader.sources import Task

FILE_RUNS = "file_runs"
SAVE_AS_UTF8 = "Save it as UTF-8: most editors offer that under Save As, or in the status bar."


def file_result(
    message: str | None = None,
    mistake: str | None = None,
    location: str | None = None,
    printed: str | None = None,
) -> CheckResult:
    """The first check of every exercise. It fails if there is a message."""
    result = CheckResult(FILE_RUNS, "contract", "failed" if message else "passed")
    result.description = "Python can read the file and run it from top to bottom."
    result.message, result.mistake = message, mistake
    result.location, result.printed = location, printed
    return result


def screen(task: Task, options: Options) -> ExerciseResult | None:
    limits = options.limits
    if task.name not in task.files:
        return ExerciseResult(task.name, "missing")
    source = task.files[task.name]
    if large := [name for name, data in task.files.items() if len(data) > limits.file_mb * MB]:
        problem = file_result(f"{large[0]}.py is larger than {limits.file_mb:g} MB.")
    elif options.course.is_untouched(task.name, source):
        return ExerciseResult(task.name, "todo")
    elif not (problem := unreadable(f"{task.name}.py", source)).message:
        return None
    return ExerciseResult(task.name, "failed", checks=[problem])


def unreadable(filename: str, source: bytes) -> CheckResult:
    try:
        sources.parse(source, filename)
    except SyntaxError as error:
        return encoding_problem(filename, source, error) or syntax_problem(filename, source, error)
    return file_result()


def encoding_problem(filename: str, source: bytes, error: SyntaxError) -> CheckResult | None:
    if (
        source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        or source.count(0) > len(source) / 4
    ):
        return file_result(
            f"{filename} is saved as UTF-16, which Python cannot read.", SAVE_AS_UTF8
        )
    if isinstance(error.__cause__, UnicodeDecodeError) or "encoding" in error.msg:
        message = (
            f"Python cannot read the encoding of {filename}. It may be saved as GBK or "
            f"another ANSI encoding, or name the wrong one in a coding line."
        )
        return file_result(message, SAVE_AS_UTF8)
    return None


def syntax_problem(filename: str, source: bytes, error: SyntaxError) -> CheckResult:
    location = mistake = None
    if error.lineno:
        lines = source.decode(errors="replace").split("\n")[error.lineno - 1 :]
        location = (
            f"{filename}, line {error.lineno}: {(error.text or ''.join(lines[:1])).strip()[:200]}"
        )
    if odd := re.search(r"invalid (?:non-printable )?character.*U\+(\w+)", error.msg):
        name = unicodedata.name(chr(int(odd[1], 16)), "character").lower()
        mistake = (
            f"That is full-width or typographic punctuation ({name}). Outside comments and "
            "strings, Python reads only the English kind: switch your input method and retype it."
        )
    elif isinstance(error, IndentationError):
        mistake = (
            "The indentation is off. Indent each block by four spaces, and do not mix in tabs."
        )
    return file_result(f"{type(error).__name__}: {error.msg}", mistake, location)
