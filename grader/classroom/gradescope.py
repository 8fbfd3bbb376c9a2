"""What `run_autograder` runs in /autograder: one submission, graded into results/results.json."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
import psutil

from grader.checking.judge import Judge
from grader.classroom.marks import settle
from grader.course import find_course
from grader.errors import Cancelled
from grader.files import write_atomically
from grader.intake import workbooks
from grader.intake.archives import on_disk
from grader.intake.layouts import Owner, Upload
from grader.intake.roster import Student
from grader.intake.submissions import Submission
from grader.limits import ONE_THREAD
from grader.options import Options
from grader.results import POINTS, ExerciseResult
from grader.sandbox.confinement import obstacle
from grader.sandbox.launching import ForkingHost, Host
from grader.views.text import plain, report_text
from grader.worker.confined import NOBODY, become_nobody, limit_processes, yield_memory

RESULTS = Path("results/results.json")
NOT_REACHED = "Grading stopped before this exercise was finished. Look for code that hangs."
BROKE = "The grader itself broke. That is not your mistake, and not a zero: tell your instructor."
UNSAFE = (
    "The submission was not run, because it could have written its own results. That takes "
    "bubblewrap, or running as root with a Python that the user nobody can read."
)


class Entry(msgspec.Struct):
    """An exercise, as one of Gradescope's tests."""

    name: str
    output: str
    score: float | msgspec.UnsetType = 0
    max_score: int = POINTS
    status: str = "failed"
    output_format: str = "text"
    visibility: str = "visible"


def entry_for(result: ExerciseResult) -> Entry:
    if result.status == "error":
        print(result.error, file=sys.stderr)  # which only instructors see
        return Entry(result.name, BROKE, msgspec.UNSET)
    if result.score is None:
        return Entry(result.name, plain(f"Hand in only one of these files: {result.error}"))
    if result.status == "passed":
        return Entry(result.name, "Every check passed.", result.score, status="passed")
    if not result.failures:
        state = "not started" if result.status == "todo" else "missing"
        return Entry(result.name, f"{result.name}.py is {state}.")
    return Entry(result.name, report_text(result.name, result.failures), result.score)


def publish(entries: dict[str, Entry], notes: list[str]) -> None:
    results = {
        "score": round(sum(entry.score or 0 for entry in entries.values()), 2),
        "execution_time": round(time.time() - psutil.Process().create_time()),
        "output": plain("\n".join(notes)),
        "output_format": "text",  # the default would run a file name as HTML
        "visibility": "visible",
        "tests": list(entries.values()),
    }
    write_atomically(RESULTS, msgspec.json.encode(results))


def launch_as_nobody(channel: int, work: Callable[[], object]) -> tuple[int, Callable[[], int]]:
    from grader.worker.template import launch_unconfined

    def work_as_nobody() -> None:
        os.chown(".", NOBODY, NOBODY)  # its scratch folder
        os.environ.update(HOME=str(Path.cwd()))
        yield_memory()
        become_nobody()
        limit_processes()
        work()

    return launch_unconfined(channel, work_as_nobody)


class JudgeOfNobody(Judge):
    """For a container that allows no namespaces. Its workers can touch nothing of root's."""

    def warm_up(self) -> Host:
        from grader.worker.template import fork_template

        if not self.host:
            control, pid = fork_template(launch_as_nobody)
            self.host = ForkingHost(control, psutil.Process(pid))
        return self.host


def safest_judge(options: Options) -> Judge | None:
    if not obstacle():
        return Judge(options, confined=True)
    trial = [sys.executable, "-c", "import grader.limits"]
    try:  # only root may set the groups
        subprocess.run(trial, user=NOBODY, group=NOBODY, extra_groups=[], check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return JudgeOfNobody(options)


def main(seconds: float) -> int:
    """The results are whole after each exercise, so that being killed loses only the rest."""
    deadline = time.monotonic() + seconds
    options = Options(course=find_course(Path("source")))
    names = workbooks.assigned(options.course, Path("source"))
    entries = {name: Entry(name, NOT_REACHED) for name in names}
    owner = Owner("folder", "submission")
    files = on_disk(Path("submission").resolve(), without=RESULTS.resolve())
    submission = Submission(Student("", owner, [Upload(owner, files, "")]), names, options)
    if not (judge := safest_judge(options)):
        publish({name: Entry(name, BROKE, msgspec.UNSET) for name in names}, [UNSAFE])
        return 3
    publish(entries, submission.notes)
    judge.is_cancelled = lambda: time.monotonic() > deadline
    with judge:
        try:
            for name, versions in submission.versions.items():
                entries[name] = entry_for(settle(versions, (judge(v.task) for v in versions)))
                publish(entries, submission.notes)
        except Cancelled:
            publish(entries, [*submission.notes, f"Grading was stopped after {seconds:g} s."])
    return 0


if __name__ == "__main__":
    os.environ.update(ONE_THREAD)
    sys.exit(main(float(sys.argv[1])))
