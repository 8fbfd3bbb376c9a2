"""`grade demo`: runs each part whose exercises pass, and names what the others wait for."""

import importlib.util
import textwrap
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING

from msgspec.structs import replace

from grader.course import import_from
from grader.errors import UsageError
from grader.intake.workbooks import Files
from grader.options import Options
from grader.student.check import grade_files
from grader.views.terminal import say, show_failure

if TYPE_CHECKING:
    from grader.kit.scene import Scene

EXTRA = {"matplotlib": "matplotlib", "sklearn": "scikit-learn"}
PICTURES = Path("demo")


class Raised(Exception):
    """Code that passes its checks has raised on the demo's larger data."""


def demo(folder: Path, options: Options) -> int:
    """Returns 1 if the student's code raised, and 3 if the grader broke. Waiting is no failure."""
    require_extra()

    import matplotlib

    course = options.course
    if not (course.folder / "scenes").is_dir():
        raise UsageError("This course has no demo.")
    scenes = import_from(course.folder, "scenes").SCENES
    matplotlib.use("agg")  # so that a student's own plt.show() opens no window to wait on
    needed = course.select(name for scene in scenes for name in scene.needs)
    files, code = Files(folder, options.limits, course), 0
    results = grade_files(files, needed, options).exercises
    passed = {result.name for result in results if result.status == "passed"}
    for scene in scenes:
        say(scene.title, "bold")
        if waiting := [name for name in scene.needs if name not in passed]:
            say(f"  Waits for {', '.join(waiting)}.", "yellow")
            continue
        try:
            result = perform(scene, folder, files, options)
        except Raised as error:
            say(textwrap.indent(str(error), "  "), "red")
            code = 1
            continue
        say(textwrap.indent(str(result), "  "))
        PICTURES.mkdir(exist_ok=True)
        scene.draw(result).savefig(PICTURES / scene.file, dpi=100)
        say(f"  Picture: {PICTURES / scene.file}", "green")
    if len(passed) < len(needed):
        say("\nA part runs once its exercises pass. Grade them to see what is left to do.")
    for broken in (each for each in results if each.error):
        show_failure(broken)
        code = 3
    return code


def require_extra() -> None:
    if missing := [name for module, name in EXTRA.items() if not importlib.util.find_spec(module)]:
        raise UsageError(
            f"The demo needs {' and '.join(missing)}. "
            f"Run `make demo`, or `pip install {' '.join(missing)}`."
        )


def perform(scene: "Scene", folder: Path, files: Files, options: Options) -> object:
    """In this process, but as a worker would: seeded, silent, and with settings restored."""
    from grader.checking.planning import plan
    from grader.worker.runner import Runner
    from grader.worker.wire import Prepare, Reply

    def expect_no_error(reply: Reply) -> None:
        if reply.raised:
            where = f"\nin {reply.location}" if reply.location else ""
            raise Raised(f"This part stopped with {reply.raised}{where}")

    runner, own = Runner(folder=folder), SimpleNamespace()
    runner.prepare(Prepare(options.limits, options.device))
    tasks = [files.task(name) for name in scene.needs]
    reachable = {module: source for task in tasks for module, source in task.files.items()}
    for task in tasks:
        request, _ = plan(replace(task, files=reachable), [], options.course.names)
        expect_no_error(runner.load(request))
        vars(own).update({f: runner.namespace[f] for f in options.course.graded_names(task.name)})
    results = []
    with runner.installed():
        expect_no_error(runner.run(lambda _: results.append(scene.run(own))))
    return results[0]
