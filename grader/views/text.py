"""A result as plain lines, for a terminal, pytest, a notebook or Gradescope."""

import re
import textwrap
from collections.abc import Iterator

from grader.results import CheckResult

WIDTH = 79
LABEL = 10
LONGEST = {"Example": 24, "Printed": 10}
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Control characters are spelt out, so that a student's text cannot steer a terminal."""
    return CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def points(score: float | None) -> str:
    return "?" if score is None else f"{score:g}"


def labelled(label: str, text: str, *, wrap: bool = True) -> str:
    lines = plain(text).rstrip().split("\n")
    if wrap:
        room = WIDTH - LABEL
        lines = [
            short for line in lines for short in textwrap.wrap(line, room, break_on_hyphens=False)
        ]
    return label.ljust(LABEL) + f"\n{' ' * LABEL}".join(lines)


def abridged(label: str, text: str, note: str) -> str:
    lines, most = text.rstrip().split("\n"), LONGEST[label]
    if len(lines) > most:
        lines[most // 2 : -most // 2] = [f"# ... {len(lines) - most} more lines{note}"]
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
        yield "Where", labelled("Where", check.location)
    if check.example:
        code = abridged("Example", pasteable(check.example), ": --json has them all")
        # Unindented, so that it can be pasted as it is.
        yield "Example", f"\nTo see it, paste this below your code:\n\n{plain(code)}\n"
    for label, text in (("Got", check.got), ("Expected", check.expected)):
        if text is not None:
            yield label, labelled(label, text, wrap="\n" not in text)
    if check.printed:
        lines = "\n".join(line[: WIDTH - LABEL] for line in check.printed.split("\n"))
        yield "Printed", labelled("Printed", abridged("Printed", lines, ""), wrap=False)
    if check.mistake:
        yield "Likely", labelled("Likely", check.mistake)


def failure_text(check: CheckResult) -> str:
    return "\n".join(text for _, text in failure_sections(check))


def report_sections(name: str, failures: list[CheckResult]) -> Iterator[tuple[str, str]]:
    """The first failure in full, and the others by name."""
    first, *others = failures
    yield "Heading", f"{name} fails the check {first.name}"
    yield from failure_sections(first)
    if others:
        yield "Also", labelled("Also", f"{', '.join(check.name for check in others)} failed.")


def report_text(name: str, failures: list[CheckResult]) -> str:
    return "\n".join(text for _, text in report_sections(name, failures))
