"""What `grade class` and `grade diff` hide, and what they do where they cannot."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from class_downloads import write
from judge_pair import RELU, ROOT, USERS, open_folder, prefix_for

from grader.sandbox import confinement, mounts

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")
slow = pytest.mark.slow

PRIVATE = [
    *("solutions/relu.py", "tests/answers/relu.toml", "class/ada/relu.py", "book.csv"),
    *("out/earlier.txt", "home/key", "temp/draft", "models/relu.py", "checks/relu.py"),
    *("grader/kit/part.py", "grader/course.py", "grader/bundled/checks/a.py"),
    *("mine/solutions/relu.py", "mine/course.toml", "cache/replies"),
]
PEEKS = """
def relu(X):
    import os, sys
    paths = {{name: f"{folder}/{{name}}" for name in {names}}}
    seen = [n for n, path in paths.items() if os.access(path, os.R_OK) and os.path.isfile(path)]
    raise Exception(seen + [n for n in ("grader.course", "grader.kit") if n in sys.modules])
"""


@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize(
    ("name", "flags", "seen"),
    [
        ("site-packages", ["--jobs=2"], []),
        pytest.param("checkout", ["--jobs=1"], [], marks=slow),
        pytest.param("site-packages", ["--unconfined"], PRIVATE[:3], marks=slow),
    ],
    ids=["among libraries", "checkout", "unconfined"],
)
def test_private_files_are_hidden_even_on_the_import_path(user, name, flags, seen):
    prefix = prefix_for(user)
    with open_folder() as top:
        folder = top / name
        files = dict.fromkeys(PRIVATE, RELU) | {
            "book.csv": "Student,ID,Section,A (1)\nada,1,A,\n",
            "class/bob/relu.py": PEEKS.format(names=seen or PRIVATE, folder=folder),
            "mine/course.toml": '[[chapter]]\nname = "a"\nexercises = ["relu"]',
        }
        write(folder, {name: text.encode() for name, text in files.items()})
        shutil.copytree(ROOT / "grader", folder / "grader", dirs_exist_ok=True)
        shutil.copytree(ROOT / "checks", folder / "mine/checks")
        for writable in ("out", "home", "temp", "cache"):
            (folder / writable).chmod(0o777)
        places = {"PYTHONPATH": folder, "HOME": folder / "home", "TMPDIR": folder / "temp"}
        places["GRADLINGS_CACHE"] = folder / "cache"
        words = (
            "-m grader class class --out=out --course=mine --gradebook=book.csv --solutions=models"
        )
        command = [*prefix, sys.executable, *words.split(), *flags]
        subprocess.run(command, cwd=folder, env=os.environ | places, check=True)
        ada, bob = (json.loads(f.read_bytes()) for f in sorted(folder.glob("out/results/*")))
    assert ada["score"] == 10
    assert bob["exercises"][0]["checks"][1]["message"].endswith(f"Exception: {seen}")


def test_the_innermost_folder_decides_under_every_name(tmp_path):
    prefix_for("ordinary user")
    names = ["lib/shown", "lib/home/hidden", "lib/home/venv/shown", "lib/home/venv/out/hidden"]
    write(tmp_path, dict.fromkeys([*names, "hidden"], b""))
    (tmp_path / "lib64").symlink_to("lib")
    wanted = [tmp_path / name for name in ("lib", "lib64", "lib64/home/venv")]
    private = [tmp_path / name for name in ("lib64/home", "lib/home/venv/out")]
    options = mounts.mounts([*mounts.needed("cpu"), *wanted], private)
    find = ["find", "-L", tmp_path, "-type", "f", "-printf", "%P\\n"]
    command = ["bwrap", *(word for option in options for word in option), *find]
    assert set(subprocess.check_output(command, text=True).split()) == {
        f"{lib}/{name}" for lib in ("lib", "lib64") for name in ("shown", "home/venv/shown")
    }


@pytest.mark.parametrize("reason", ["not installed", "No permissions to create a namespace"])
@pytest.mark.parametrize("words", ["class class --out out", "diff relu --dir class/ada"])
def test_without_confinement_others_code_is_refused(run, tmp_path, reason, words):
    write(tmp_path, {"class/ada/relu.py": f"{RELU}# {tmp_path}".encode()})
    if reason != "not installed":
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\necho {reason} >&2; exit 1", encoding="utf-8")
        (tmp_path / "bwrap").chmod(0o755)
    words = *words.split(), "--solutions", ROOT / "solutions"
    done = run("grader", *words, cwd=tmp_path, env={"PATH": str(tmp_path)})
    assert done.returncode == 2
    for word in (reason, "bubblewrap", "container", "WSL", "--unconfined"):
        assert word in done.stderr
    assert not (tmp_path / "out").exists()


def test_what_a_gpu_needs_is_shown_only_when_asked_for():
    assert "/sys/class" in confinement.command("cuda")
    assert not {"/sys/class", "--dev-bind"} & set(confinement.command("cpu"))
