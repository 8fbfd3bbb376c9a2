"""Installed from a wheel or a git URL, away from the checkout."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from samples import save, solution

from tools.bank import EXERCISES, ROOT

OFFLINE = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index"]


def succeed(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, check=False, timeout=300)
    assert done.returncode == 0, done
    return done.stdout.decode(errors="replace")


@pytest.fixture
def source(tmp_path):
    for folder in ("grader", "solutions", "checks", "scenes", "exercises"):
        shutil.copytree(ROOT / folder, tmp_path / "source" / folder)
    for file in (
        "course.toml",
        "pyproject.toml",
        "constraints.txt",
        "Makefile",
        "README.md",
        ".gitignore",
    ):
        shutil.copy(ROOT / file, tmp_path / "source")
    return tmp_path / "source"


def from_wheel(source):
    succeed(sys.executable, "-m", "pip", "wheel", *OFFLINE, "-w", source.parent, source)
    [wheel] = source.parent.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = {name.split("/")[0] for name in archive.namelist()}
        assert {name for name in names if not name.startswith("gradlings-")} == {"grader"}
    return wheel


def from_git(source):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        succeed(*git, *words)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [from_wheel, from_git])
def test_a_workbook_works_without_the_checkout(tmp_path, source, package):
    """The new environment borrows this one's libraries, but not its editable Gradlings."""
    venv.create(home := tmp_path / "env", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    Path(paths["purelib"], "borrowed.pth").write_text("\n".join(site.getsitepackages()), "utf-8")
    python, grade = Path(paths["scripts"], "python"), Path(paths["scripts"], "grade")
    succeed(python, "-m", "pip", "install", "--ignore-installed", *OFFLINE, package(source))
    source.rename(tmp_path / "gone")
    assert "env" in succeed(python, "-c", "import grader; print(grader.__path__)", cwd=tmp_path)

    succeed(grade, "init", workbook := tmp_path / "my workbook")
    assert succeed(grade, cwd=workbook).count("to do") == len(EXERCISES)
    save(workbook, softmax=solution("softmax"))
    assert "1 of 1 passed" in succeed(grade, "softmax", cwd=workbook / "exercises")
    assert " passed in" in succeed(python, "-m", "pytest", "exercises/softmax.py", cwd=workbook)
