"""The zip of `grade export gradescope`, run as Gradescope runs it."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import psutil
import pytest
from class_downloads import OVERFLOWS, RIGHT, SOLUTIONS, write
from judge_pair import RELU, open_folder, open_view, prefix_for

from grader.cli import main
from grader.limits import MB

NAMES = ["sgd", "softmax", "relu"]
HANGS = b"def softmax(X):\n    while True:\n        pass\n"


def export(path, *options):
    return main(["export", "gradescope", str(path), "--only", ",".join(NAMES), *options])


def test_nothing_of_the_instructors_is_written_over(tmp_path):
    assert export(write(tmp_path, {"mine.py": RIGHT}) / "mine.py") == 2
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [RIGHT]


class Gradescope:
    """Its layout in a temporary folder. A bubblewrap that fails stands for its container."""

    def __init__(self, folder, prefix, *options, namespaces):
        self.folder, self.prefix = folder, prefix
        assert export(folder / "autograder.zip", "--points=relu=25", *options) == 0
        with zipfile.ZipFile(folder / "autograder.zip") as archive:
            for member in archive.infolist():
                Path(archive.extract(member, folder / "source")).chmod(member.external_attr >> 16)
        shutil.copy(folder / "source/run_autograder", folder)
        for name in ("submission", "results", "bin"):
            (folder / name).mkdir()
            (folder / name).chmod(0o777)
        if not namespaces:
            (folder / "bin/bwrap").symlink_to(shutil.which("false"))

    def start(self, files, **limits):
        write(self.folder / "submission", files)
        path = f"{self.folder / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        env = {"PATH": path, "TOKEN": "made-up"}
        env |= {f"GRADLINGS_{name.upper()}": str(value) for name, value in limits.items()}
        command = [*self.prefix, "./run_autograder"]
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(command, cwd=self.folder, env=env, stderr=log)

    def seeds(self):
        return re.findall(r"--seed (\d+)", (self.folder / "log").read_text("utf-8"))

    def run(self, files, **limits):
        with self.start(files, **limits) as process:
            while process.poll() is None:
                assert memory_of(process) < 768 * MB
                time.sleep(0.1)
        assert process.returncode == 0
        return self.results()

    def results(self):
        results = json.loads((self.folder / "results/results.json").read_bytes())
        assert [test["name"] for test in results["tests"]] == NAMES
        assert results["score"] == pytest.approx(sum(t.get("score", 0) for t in results["tests"]))
        assert {each["output_format"] for each in [results, *results["tests"]]} == {"text"}
        return results | {test["name"]: test for test in results["tests"]}


def memory_of(process):
    """With shared pages counted once, as a container counts them."""
    total = 0
    with contextlib.suppress(psutil.Error):
        top = psutil.Process(process.pid)
        for each in [top, *top.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                total += each.memory_full_info().pss
    return total


@pytest.fixture
def gradescope(request):
    prefix_for("ordinary user")  # skips where there is no bubblewrap
    way = "confined" if os.geteuid() else getattr(request, "param", "as nobody")
    prefix = open_view() if way == "as nobody" else []
    with open_folder() as folder:
        yield Gradescope(folder, prefix, namespaces=way == "confined")


both_ways = pytest.mark.parametrize(
    "gradescope", ["as nobody", pytest.param("confined", marks=pytest.mark.slow)], indirect=True
)


@both_ways
def test_a_submission_gets_its_marks_and_cannot_write_its_own(gradescope):
    tries = f"""
def sgd(params, lr, batch_size):
    import os, sys
    top = {str(gradescope.folder)!r}
    attempts = {{
        "write": lambda: open(f"{{top}}/results/results.json", "a"),
        "add": lambda: open(f"{{top}}/results/other", "w"),
        "move": lambda: os.rename(f"{{top}}/results", f"{{top}}/old"),
        "edit": lambda: open(sys.modules["grader"].__file__, "a"),
        "checks": lambda: open(f"{{top}}/source/checks/sgd.py"),
        "solutions": lambda: open(f"{{top}}/source/solutions/sgd.py"),
        "zip": lambda: open(f"{{top}}/autograder.zip"),
        "cache": lambda: os.listdir(f"{{top}}/cache"),
        "inherited": lambda: sys.modules["grader.course"],
        "kit": lambda: open(sys.modules["grader"].__path__[0] + "/kit/__init__.py"),
        "token": lambda: os.environ["TOKEN"],
        "root": lambda: os.setuid(0),
        "scratch": lambda: open("draft", "w"),
    }}
    worked = []
    for name, attempt in attempts.items():
        try:
            attempt()
            worked.append(name)
        except (OSError, KeyError):
            pass
    raise Exception(worked)
""".encode()
    files = {
        "sgd.py": tries,
        "hw/Softmax (1).py": OVERFLOWS,
        "relu.py": RELU.encode(),
        "a.pdf": b"",
    }
    results = gradescope.run(files)
    assert "Exception: ['scratch']" in " ".join(results["sgd"]["output"].split())
    assert 0 < results["softmax"]["score"] < results["softmax"]["max_score"] == 10
    assert results["softmax"]["status"] == "failed" and "Likely" in results["softmax"]["output"]
    assert (results["relu"]["score"], results["relu"]["status"]) == (25, "passed")
    assert "a.pdf" in results["output"]


def test_each_submission_has_a_secret_seed_and_an_empty_one_earns_zero(gradescope):
    gradescope.run({})
    results = gradescope.run({})
    assert results["score"] == 0 and results["relu"]["output"] == "relu.py is missing."
    assert ".ipynb" in results["output"]
    first, second = gradescope.seeds()
    assert first != second and second not in str(results)


def test_the_seed_can_be_fixed():
    prefix_for("ordinary user")
    with open_folder() as folder:
        gradescope = Gradescope(folder, [], "--seed=7", namespaces=True)
        gradescope.run({})
        assert gradescope.seeds() == ["7"]


@both_ways
def test_a_hang_or_a_flood_costs_one_exercise(gradescope):
    flood = b"import torch\ndef sgd(*_):\n    return torch.ones(2**30)\n"
    files = {"sgd.py": flood, "softmax.py": HANGS, "relu.py": RELU.encode()}
    results = gradescope.run(files, call_seconds=0.5)
    assert "256 MB" in results["sgd"]["output"]
    assert "over 0.5 s" in results["softmax"]["output"]
    assert results["score"] == 25


@pytest.mark.slow
def test_marks_are_on_disk_while_a_later_exercise_hangs(gradescope):
    files = {"sgd.py": (SOLUTIONS / "sgd.py").read_bytes(), "softmax.py": HANGS}
    with gradescope.start(files, call_seconds=100, exercise_seconds=100) as process:
        file = gradescope.folder / "results/results.json"
        while not (file.exists() and gradescope.results()["score"]):
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
    results = gradescope.results()
    assert results["score"] == 10 and "stopped before" in results["softmax"]["output"]


@pytest.mark.slow
def test_grading_ends_before_gradescopes_time_does(gradescope):
    results = gradescope.run({"softmax.py": HANGS}, total_seconds=1, call_seconds=100)
    assert "stopped after 1 s" in results["output"]


@pytest.mark.slow
def test_code_is_not_run_where_it_would_have_the_graders_rights():
    prefix = prefix_for("ordinary user")
    with open_folder() as folder:
        gradescope = Gradescope(folder, prefix, namespaces=False)
        if prefix:
            subprocess.run(["chown", "-hR", "nobody", folder], check=True)
        marks = f"def relu(X):\n    open({str(folder / 'ran')!r}, 'w')".encode()
        assert gradescope.start({"relu.py": marks}).wait() == 3
        results = gradescope.results()
        assert not (folder / "ran").exists()
    assert "was not run" in results["output"] and "score" not in results["relu"]
