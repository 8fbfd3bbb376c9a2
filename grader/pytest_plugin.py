"""Makes `pytest exercises/softmax.py` work. Every pytest run loads this, so it imports little."""

import contextlib
import sys
from collections.abc import Generator, Iterator
from pathlib import Path

import pytest

MARKER = "# Gradlings"  # the heading of a workbook's exercises/README.md


def is_exercise(file: Path, session: pytest.Session) -> bool:
    """A file of that name in someone else's project is none of our business."""
    if file.suffix != ".py" or not is_in_workbook(file, session):
        return False
    from grader.course import find_course

    course = find_course(above=file.parent)
    return file.stem in course.names and course.is_graded(file.stem)


def is_in_workbook(file: Path, session: pytest.Session) -> bool:
    if file.parent.name in ("exercises", "solutions") and (file.parents[1] / "checks").is_dir():
        return (file.parents[1] / "course.toml").is_file()
    readmes = [file.with_name("README.md"), file.parent.with_name("exercises") / "README.md"]
    if any(r.is_file() and MARKER.encode() in r.read_bytes()[:40] for r in readmes):
        return True
    # Named on the command line, with no tests of its own: pytest would have nothing else to do.
    is_named = file.parent.name == "exercises" and session.isinitpath(file)
    return is_named and b"def test" not in file.read_bytes()


@contextlib.contextmanager
def plain_imports(config: pytest.Config) -> Iterator[None]:
    """pytest would rewrite the asserts in all of Hypothesis, which takes half a second or more."""
    rewriter: object = config.pluginmanager.rewrite_hook
    hooks = [hook for hook in sys.meta_path if hook is rewriter]
    sys.meta_path[:] = [hook for hook in sys.meta_path if hook not in hooks]
    try:
        yield
    finally:
        sys.meta_path[:0] = hooks


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(
    file_path: Path, parent: pytest.Collector
) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
    others = yield
    if not is_exercise(file_path, parent.session):
        return others
    with plain_imports(parent.config):
        from grader.student.pytest_items import ExerciseFile

    # Ours alone: pytest's own collector would import the file, and stop at a syntax error.
    return [ExerciseFile.from_parent(parent, path=file_path)]
