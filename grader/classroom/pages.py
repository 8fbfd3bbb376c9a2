"""The HTML pages. Every value in a template is escaped, and has its control characters shown."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import jinja2
from markupsafe import Markup

from grader import sources
from grader.classroom.marks import Marks, number
from grader.classroom.outputs import feedback_file
from grader.classroom.overview import Overview
from grader.intake.submissions import MOST_VERSIONS, Submission
from grader.options import Options
from grader.results import POINTS, ExerciseResult, Report
from grader.views.text import pasteable, plain

LONGEST_LISTING = 12_000  # characters of one file shown in the report
TEMPLATES = Path(__file__).parent / "templates"


def as_text(value: object) -> object:
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    autoescape=True,
    finalize=as_text,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
environment.filters.update(number=number, feedback_file=feedback_file, pasteable=pasteable)


def listing(source: bytes) -> str:
    """The code without its lesson."""
    code = sources.without_docstrings(source).strip("\n")
    return code if len(code) <= LONGEST_LISTING else f"{code[:LONGEST_LISTING]}\n[cut short here]"


def feedback_page(marks: Marks, report: Report) -> bytes:
    """It is given no code and no other student, so it can hold neither."""
    page = environment.get_template("feedback.html").render(marks=marks, report=report)
    return page.encode("utf-8")


def student_section(marks: Marks, submission: Submission, results: list[ExerciseResult]) -> str:
    """One student's part of the report."""

    def listings(name: str) -> list[tuple[str, str]]:
        imported = {module for v in submission.versions[name] for module in v.task.files}
        helpers = sorted(imported - submission.versions.keys())
        return [
            (source.path, listing(source.code))
            for module in [name, *helpers]
            for source in submission.candidates.get(module, [])
        ][:MOST_VERSIONS]

    template = environment.get_template("student.html")
    return template.render(marks=marks, results=results, listings=listings)


def report_page(
    overview: Overview,
    sections: Iterable[str],
    *,
    absent: list[Marks],
    strays: list[str],
    solutions: Path | None,
    options: Options,
) -> Iterator[str]:
    files = {name: solutions / f"{name}.py" for name in overview.names} if solutions else {}
    script = (TEMPLATES / "report.js").read_text(encoding="utf-8")
    return environment.get_template("report.html").generate(
        overview=overview,
        sections=map(Markup, sections),
        absent=absent,
        strays=strays,
        solutions={name: listing(f.read_bytes()) for name, f in files.items() if f.is_file()},
        options=options,
        points=POINTS,
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode("utf-8")).digest()).decode(),
    )
