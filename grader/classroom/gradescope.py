"""What `run_autograder` runs in /autograder: one submission, graded into results/results.json."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path

import msgspec
import psutil
from msgspec.structs import replace

from grader.batch.strangers import templates_for
from grader.checking.judge import Judge
from grader.classroom import wording
from grader.classroom.grading import read_submission
from grader.classroom.ledger import secret_seed
from grader.classroom.terms import Terms
from grader.course import find_course
from grader.errors import Cancelled
from grader.files import write_atomically
from grader.intake.archives import on_disk
from grader.intake.layouts import Owner, Upload
from grader.intake.roster import Student
from grader.limits import ONE_THREAD
from grader.messages import Message
from grader.options import Options
from grader.results import ExerciseResult
from grader.sandbox.confinement import obstacle
from grader.sandbox.templates import Templates, unconfined_templates
from grader.views.text import plain, report_text

ASSIGNMENT = "assignment.json"
NOBODY = 65534
RESULTS = Path("results/results.json")
NOT_REACHED = Message(
    "Grading stopped before this exercise was finished. Look for code that hangs."
)
BROKE = Message(
    "The grader itself broke. That is not your mistake, and not a zero: tell your instructor."
)
UNSAFE = Message(
    "The submission was not run, because it could have written its own results. That takes "
    "bubblewrap, or running as root with a Python that the user nobody can read."
)


class Assignment(msgspec.Struct):
    """What the export was asked for."""

    terms: Terms
    seed: int | None = None


class Entry(msgspec.Struct):
    """An exercise, as one of Gradescope's tests."""

    name: str
    max_score: float
    output: str
    score: float | msgspec.UnsetType = 0
    status: str = "failed"
    output_format: str = "text"
    visibility: str = "visible"


def entry_for(result: ExerciseResult, terms: Terms) -> Entry:
    name, worth, score = result.name, terms.worth(result.name), terms.score(result)
    if result.status == "error":
        print(result.error, file=sys.stderr)  # which only instructors see
        return Entry(name, worth, BROKE, msgspec.UNSET)
    if score is None:
        doubt = Message("Hand in only one of these files: {which}", which=result.error)
        return Entry(name, worth, plain(doubt))
    lines: list[str] = []
    if result.status == "passed":
        lines.append(Message("Every check passed."))
    elif result.status == "todo":
        lines.append(Message("{name}.py is not started.", name=name))
    elif not result.failures:
        lines.append(Message("{name}.py is missing.", name=name))
    else:
        failures = [
            replace(check, points=0, max_points=terms.cost(result, [check]))
            for check in result.failures
        ]
        lines += [report_text(name, failures), ""]
        lines += wording.other_costs(result, terms)
    output = "\n".join([*lines, *result.notes]).strip()
    return Entry(
        name, worth, plain(output), score, "passed" if result.status == "passed" else "failed"
    )


def publish(entries: dict[str, Entry], notes: list[str]) -> None:
    results = {
        "score": round(sum(entry.score or 0 for entry in entries.values()), 2),
        "execution_time": round(time.time() - psutil.Process().create_time()),
        "output": plain("\n".join(notes)),
        "output_format": "text",  # the default would run a file name as HTML
        "visibility": "visible",
        "tests": list(entries.values()),
    }
    write_atomically(RESULTS, msgspec.json.encode(results, enc_hook=str))


def safest_templates(options: Options) -> contextlib.AbstractContextManager[Templates] | None:
    if not obstacle():
        return templates_for(options, True, [Path.cwd()])
    trial = [sys.executable, "-c", "import msgspec"]
    try:  # only root may set the groups
        subprocess.run(trial, user=NOBODY, group=NOBODY, extra_groups=[], check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return unconfined_templates(as_nobody=True)


def main(seconds: float) -> int:
    """The results are whole after each exercise, so that being killed loses only the rest."""
    deadline = time.monotonic() + seconds
    assignment = msgspec.json.decode(Path("source", ASSIGNMENT).read_bytes(), type=Assignment)
    terms, seed = assignment.terms, secret_seed() if assignment.seed is None else assignment.seed
    print(f"To grade this submission again as it is graded now: --seed {seed}", file=sys.stderr)
    options = Options(seed, course=find_course(Path("source")))
    owner = Owner("folder", "submission")
    files = on_disk(Path("submission").resolve(), without=RESULTS.resolve())
    reading = read_submission(Student("", owner, [Upload(owner, files, "")]), terms.names, options)
    if not (templates := safest_templates(options)):
        publish({n: Entry(n, terms.worth(n), BROKE, msgspec.UNSET) for n in terms.names}, [UNSAFE])
        return 3
    entries = {name: Entry(name, terms.worth(name), NOT_REACHED) for name in terms.names}
    publish(entries, notes := reading.notes)
    results = []
    with templates as source, Judge(options, source.open_host) as judge:
        judge.is_cancelled = lambda: time.monotonic() > deadline
        try:
            for name, versions in reading.versions.items():
                results.append(reading.result(name, (judge(v.task) for v in versions)))
                entries[name] = entry_for(results[-1], terms)
                notes = [*reading.notes, *wording.loading_notes(results), *wording.advice(results)]
                publish(entries, notes)
        except Cancelled:
            stop = Message("Grading was stopped after {seconds:g} s.", seconds=seconds)
            publish(entries, [*notes, stop])
    return 0


if __name__ == "__main__":
    os.environ.update(ONE_THREAD)
    sys.exit(main(float(sys.argv[1])))
