"""The HTML pages. Every value in a template is escaped, and has its control characters shown."""

import base64
import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from grader import sources
from grader.classroom import wording
from grader.classroom.grading import Reading
from grader.classroom.marks import Marks
from grader.classroom.outputs import feedback_file
from grader.classroom.overview import Overview
from grader.classroom.terms import Terms, number
from grader.intake.finding import MOST_VERSIONS
from grader.options import Options
from grader.results import ExerciseResult
from grader.views.text import pasteable, plain

LONGEST_LISTING = 12_000  # characters of one file shown in the report
TEMPLATES = Path(__file__).parent / "templates"
BACKTICKS = re.compile(r"`([^`\n]+)`")


def as_text(value: object) -> object:
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def prose(text: str) -> Markup:
    return Markup(BACKTICKS.sub(r"<code>\1</code>", str(escape(plain(text)))))


environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    autoescape=True,
    finalize=as_text,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
environment.filters.update(
    number=number, feedback_file=feedback_file, pasteable=pasteable, prose=prose
)
environment.globals.update(wording=wording)


def listing(source: bytes) -> str:
    """The code without its lesson."""
    code = sources.without_docstrings(source).strip("\n")
    return code if len(code) <= LONGEST_LISTING else f"{code[:LONGEST_LISTING]}\n[cut short here]"


def feedback_page(marks: Marks, results: list[ExerciseResult], terms: Terms) -> bytes:
    """It is given no code, no seed and no other student's marks, so it can hold none."""
    template = environment.get_template("feedback.html")
    return template.render(marks=marks, results=results, terms=terms).encode()


def student_section(
    marks: Marks, results: list[ExerciseResult], terms: Terms, reading: Reading | None
) -> str:
    """One student's part of the report."""

    def listings(name: str) -> list[tuple[str, str]]:
        if not reading or not reading.submission or name in reading.faults:
            return []
        imported = {module for version in reading.versions[name] for module in version.task.files}
        helpers = sorted(imported - reading.versions.keys())
        return [
            (source.path, listing(source.code))
            for module in [name, *helpers]
            for source in reading.submission.candidates.get(module, [])
        ][:MOST_VERSIONS]

    template = environment.get_template("student.html")
    return template.render(marks=marks, results=results, terms=terms, listings=listings)


def report_page(
    overview: Overview,
    sections: Iterable[str],
    *,
    strays: list[str],
    changes: list[str],
    solutions: Mapping[str, bytes],
    options: Options,
) -> Iterator[str]:
    script = (TEMPLATES / "report.js").read_text(encoding="utf-8")
    return environment.get_template("report.html").generate(
        overview=overview,
        terms=overview.terms,
        sections=map(Markup, sections),
        strays=strays,
        changes=changes,
        solutions={n: listing(solutions[n]) for n in overview.terms.names if n in solutions},
        options=options,
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode("utf-8")).digest()).decode(),
    )
