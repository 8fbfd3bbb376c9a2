import os
import subprocess
import sys
from pathlib import Path

import pytest

from grader.limits import ONE_THREAD

os.environ.update(ONE_THREAD)  # before torch is imported

from grader.checking.judge import Judge  # noqa: E402
from grader.options import Options  # noqa: E402
from grader.sources import Task  # noqa: E402
from grader.student.workbook import write_workbook  # noqa: E402
from tools.bank import EXERCISES, course  # noqa: E402

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """The tests neither read nor fill the user's own cache."""
    os.environ["GRADLINGS_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def judge():
    with Judge(Options()) as judge:
        yield judge


@pytest.fixture
def verdict(judge):
    """verdict("relu", code, sgd=other_code) grades code in a real worker."""

    def grade(name, code, **others):
        files = {name: code, **others}
        return judge(
            Task(name, {n: c.encode() if isinstance(c, str) else c for n, c in files.items()})
        )

    return grade


@pytest.fixture
def workbook(tmp_path):
    """A fresh workbook. The tests never look at exercises/, where a student may have worked."""
    folder = tmp_path / "my 作业 [1]"
    write_workbook(course, folder, EXERCISES)
    return folder


@pytest.fixture
def run():
    """run("grader", "check", cwd=folder) runs a module as a user would."""

    def run(module, *words, cwd=ROOT, env=None, python=sys.executable):
        return subprocess.run(
            [python, "-m", module, *map(str, words)],
            cwd=cwd,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"} | (env or {}),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            stdin=subprocess.DEVNULL,
            check=False,
            timeout=300,
        )

    return run
