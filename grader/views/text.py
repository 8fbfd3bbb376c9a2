"""A result as plain lines, for a terminal, pytest, a notebook or Gradescope."""

import functools
import io
import re
from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from grader.checking.unreadable import STILL_A_STUB
from grader.messages import Message
from grader.results import CheckResult, ExerciseResult

WIDTH = 79
LABEL = 10
EXAMPLE_LINES, PRINTED_LINES = 60, 10
WARNING = re.compile(r"\w*Warning: ")
LONGEST_WARNINGS = 1200  # characters, of all together
LEFT_OUT = {
    "Example": "# ... {count} more lines: --json has them all",
    "Printed": "# ... {count} more lines",
}
PASTE = Message("To see it, paste this below your code:")
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Control characters are spelt out, so that a student's text cannot steer a terminal."""
    return CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def points(score: float | None) -> str:
    return "?" if score is None else f"{score:g}"


def padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def wrapped(line: str, width: int) -> list[str]:
    """By the columns that it takes: a Chinese character takes two."""
    return [part.plain.rstrip() for part in Text(line).wrap(measurer(), width, overflow="fold")]


@functools.cache
def measurer() -> Console:
    return Console(file=io.StringIO())


def labelled(label: str, text: str, *, wrap: bool = True) -> str:
    lines = plain(text).rstrip().split("\n")
    if wrap:
        lines = [short for line in lines for short in wrapped(line, WIDTH - LABEL)]
    return padded(label, LABEL) + f"\n{' ' * LABEL}".join(lines)


def abridged(label: str, text: str, most: int) -> str:
    lines = text.rstrip().split("\n")
    if len(lines) > most:
        lines[most // 2 : -most // 2] = [Message(LEFT_OUT[label], count=len(lines) - most)]
    return "\n".join(lines)


def printed_lines(printed: str, most: int = PRINTED_LINES) -> str:
    """A long line is cut off, unless it is a warning, whose advice comes at its end."""
    lines, room = [], LONGEST_WARNINGS
    for line in abridged("Printed", plain(printed), most).split("\n"):
        if WARNING.match(line) and (room := room - len(line)) >= 0:
            lines += wrapped(line, WIDTH - LABEL)
        else:
            lines.append(set_cell_size(line, WIDTH - LABEL).rstrip())
    return "\n".join(lines)


def pasteable(example: str) -> str:
    """In a file, a bare call would show nothing."""
    return example if "print(" in example else f"print({example})"


def failure_sections(check: CheckResult) -> Iterator[tuple[str, str]]:
    """(label, text) in the order in which they are read."""
    if check.description:
        yield "Property", labelled("Property", check.description)
    yield "Problem", labelled("Problem", check.message or "")
    if check.location:
        caller, *inner = check.location.split("\n")
        steps = [Message("which calls {place}", place=place) for place in inner]
        yield "Where", labelled("Where", "\n".join([caller, *steps]))
    if check.example:
        code = abridged("Example", pasteable(check.example), EXAMPLE_LINES)
        # Unindented, so that it can be pasted as it is.
        yield "Example", f"\n{PASTE}\n\n{plain(code)}\n"
    for label, text in (("Got", check.got), ("Expected", check.expected)):
        if text is not None:
            yield label, labelled(label, text, wrap="\n" not in text)
    if check.printed:
        yield "Printed", labelled("Printed", printed_lines(check.printed), wrap=False)
    if check.mistake:
        yield "Likely", labelled("Likely", check.mistake)


def failure_text(check: CheckResult) -> str:
    return "\n".join(text for _, text in failure_sections(check))


def in_reading_order(failures: list[CheckResult]) -> list[CheckResult]:
    """A fault in what is written comes before what is not written yet."""
    return sorted(failures, key=lambda failure: failure.mistake == STILL_A_STUB)


def is_under_way(result: ExerciseResult) -> bool:
    """Nothing fails but what is not written yet."""
    return {failure.mistake for failure in result.failures} == {STILL_A_STUB}


def progress_text(name: str, left: list[str], total: int) -> str:
    template = "{name} is under way: {done} of {total} written, and no fault found so far."
    heading = Message(template, name=name, done=total - len(left), total=total)
    return f"{heading}\n{labelled('To write', ', '.join(left))}"


def report_sections(name: str, failures: list[CheckResult]) -> Iterator[tuple[str, str]]:
    """The first failure in full, and the others by name."""
    first, *others = in_reading_order(failures)
    yield "Heading", Message("{name} fails the check {check}", name=name, check=with_cost(first))
    yield from failure_sections(first)
    if others:
        also = Message("{checks} failed.", checks=", ".join(map(with_cost, others)))
        yield "Also", labelled("Also", also)


def with_cost(check: CheckResult) -> str:
    if not (lost := round(check.max_points - check.points, 2)):
        return check.name
    template = "{check} (1 point lost)" if lost == 1 else "{check} ({lost:g} points lost)"
    return Message(template, check=check.name, lost=lost)


def report_text(name: str, failures: list[CheckResult]) -> str:
    return "\n".join(text for _, text in report_sections(name, failures))
