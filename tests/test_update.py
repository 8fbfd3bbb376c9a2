"""`grade update` takes a new version, and loses nothing."""

import shutil
import subprocess

import pytest
from class_downloads import write

from grader.cli import main
from tools.bank import course

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(folder, *words):
    subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)


def commit(folder, files):
    git(write(folder, files), "add", *files)
    git(folder, "commit", "-m", "A change")


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """Since it was made, every stub has changed at its source."""
    for variable in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.setenv(f"GIT_{variable}", "someone")
    stubs = {f"exercises/{name}.py": course.stub(name) for name in ("relu", "sgd", "tanh")}
    git(tmp_path, "init", "source")
    commit(tmp_path / "source", {path: b"# old\n" + stub for path, stub in stubs.items()})
    git(tmp_path, "clone", "-c", "core.autocrlf=false", "source", "clone")
    commit(tmp_path / "source", stubs | {"Makefile": b"new"})
    monkeypatch.chdir(tmp_path / "clone")
    return tmp_path / "clone"


def test_work_stays_whether_or_not_it_is_committed(clone):
    commit(clone, {"exercises/sgd.py": b"committed = 1\n"})
    write(clone, {"exercises/relu.py": b"edited = 1\r\n", "exercises/helper.py": b"own = 1"})
    assert main(["update"]) == 0
    assert {file.stem: file.read_bytes() for file in clone.glob("exercises/*.py")} == {
        "sgd": b"committed = 1\n",
        "relu": b"edited = 1\r\n",
        "helper": b"own = 1",
        "tanh": course.stub("tanh"),
    }
    assert (clone / "exercises/.backups/relu.1.py").read_bytes() == b"edited = 1\r\n"


def test_work_stays_when_git_refuses(clone, capsys):
    write(clone, {"exercises/relu.py": b"edited = 1", "Makefile": b"in the way"})
    assert main(["update"]) == 2
    assert "Makefile" in capsys.readouterr().err
    assert (clone / "exercises/relu.py").read_bytes() == b"edited = 1"


def test_a_workbook_that_is_no_clone_is_told_the_other_way(workbook, monkeypatch, capsys):
    monkeypatch.chdir(workbook)
    assert (main(["update"]), "--from" in capsys.readouterr().err) == (2, True)
