"""`grade export`: the handout as a student uses it, and the zip as Gradescope runs it."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import psutil
import pytest
from class_downloads import OVERFLOWS, RIGHT, write
from judge_pair import RELU, ROOT, open_folder, open_view, prefix_for

from grader.authoring.export import export
from grader.errors import UsageError
from grader.limits import MB
from tools.bank import course

NAMES = ["sgd", "softmax", "relu"]
SOLVED = {file.name: file.read_bytes() for file in (ROOT / "solutions").glob("*.py")}
HANGS = b"def softmax(X):\n    while True:\n        pass\n"
needs_make = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")


@pytest.fixture
def handout(tmp_path):
    assert export("handout", tmp_path / "handout", NAMES) == 0
    return tmp_path / "handout"


def make(folder, *words):
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    command = ["make", *words]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)


def test_neither_export_holds_an_answer(handout, tmp_path):
    export("gradescope", tmp_path / "a.zip", NAMES)
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path / "autograder")
    for folder in (handout, tmp_path / "autograder"):
        paths = list(folder.rglob("*"))
        assert not {"solutions", "tests", "tools", ".git", "__pycache__"} & {p.name for p in paths}
        contents = [path.read_bytes() for path in paths if path.is_file()]
        for name in NAMES:
            stub = course.stub(name).splitlines()
            answer = [line for line in SOLVED[f"{name}.py"].splitlines() if line not in stub]
            assert not any(all(line in content for line in answer) for content in contents)
    stubs = {file.stem: file.read_bytes() for file in handout.glob("exercises/*.py")}
    assert stubs == {name: course.stub(name) for name in NAMES}


@needs_make
def test_make_grade_works_in_a_handout(handout):
    write(handout, {"exercises/softmax.py": RIGHT, ".venv/has-core": b""})
    borrowed = f"BIN={Path(sys.executable).parent}"
    done = make(handout, "grade", borrowed)
    assert done.returncode == 0 and "1 of 3 passed" in done.stdout
    listed = make(handout, "help").stdout
    assert "make hint" in listed and "make test" not in listed and "make diff" not in listed


@needs_make
@pytest.mark.slow
def test_a_handout_installs_itself_and_can_export_without_a_checkout(handout, tmp_path):
    write(handout, {"exercises/softmax.py": RIGHT})
    done = make(handout, "grade", f"PYTHON={sys.executable}")
    assert done.returncode == 0 and "1 of 3 passed" in done.stdout, done.stderr
    python = handout / ".venv/bin/python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", handout], check=True)
    words = "-m", "grader", "export", "handout", "again", "--only=relu"
    subprocess.run([python, *words], cwd=tmp_path, check=True)
    assert (tmp_path / "again/Makefile").read_bytes() == (handout / "Makefile").read_bytes()


def test_an_exercise_that_is_only_imported_comes_as_an_ungraded_stub(tmp_path, monkeypatch):
    stubs = {"relu.stub": b"from sgd import sgd\n", "sgd.stub": b"# sgd\n", "softmax.stub": b""}
    monkeypatch.setattr(course, "STUBS", write(tmp_path / "stubs", stubs))
    export("handout", tmp_path / "out", ["relu"])
    assert {file.name for file in tmp_path.glob("out/exercises/*.py")} == {"relu.py", "sgd.py"}
    assert course.assigned(tmp_path / "out/exercises") == ["relu"]


@pytest.mark.parametrize(
    ("what", "path"), [("handout", ""), ("handout", "mine.py"), ("gradescope", "mine.py")]
)
def test_nothing_of_the_instructors_is_written_over_or_handed_out(tmp_path, what, path):
    write(tmp_path, {"mine.py": RIGHT})
    with pytest.raises(UsageError):
        export(what, tmp_path / path, NAMES)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [RIGHT]


class Gradescope:
    """Its layout in a temporary folder. A bubblewrap that fails stands for its container."""

    def __init__(self, folder, prefix, *, namespaces):
        self.folder, self.prefix = folder, prefix
        export("gradescope", folder / "autograder.zip", NAMES)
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
        return subprocess.Popen([*self.prefix, "./run_autograder"], cwd=self.folder, env=env)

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
def test_a_submission_gets_its_marks_and_cannot_write_its_own(gradescope, verdict):
    tries = f"""
import os
top = {str(gradescope.folder)!r}
attempts = {{
    "write": lambda: open(f"{{top}}/results/results.json", "a"),
    "add": lambda: open(f"{{top}}/results/other", "w"),
    "move": lambda: os.rename(f"{{top}}/results", f"{{top}}/old"),
    "edit": lambda: open(f"{{top}}/source/grader/views/text.py", "a"),
    "checks": lambda: open(f"{{top}}/source/grader/checks/sgd.py"),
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
    assert results["softmax"]["score"] == verdict("softmax", OVERFLOWS).score
    assert results["softmax"]["status"] == "failed" and "Likely" in results["softmax"]["output"]
    assert (results["relu"]["score"], results["relu"]["status"]) == (10, "passed")
    assert "a.pdf" in results["output"]


def test_an_empty_submission_earns_zero(gradescope):
    results = gradescope.run({})
    assert results["score"] == 0 and results["relu"]["output"] == "relu.py is missing."


@both_ways
def test_a_hang_or_a_flood_costs_one_exercise(gradescope):
    flood = b"import torch\nheld = [torch.ones(2**22) for _ in range(1000)]\n"
    files = {"sgd.py": flood, "softmax.py": HANGS, "relu.py": RELU.encode()}
    results = gradescope.run(files, call_seconds=0.5)
    assert "256 MB" in results["sgd"]["output"] and "over 0.5 s" in results["softmax"]["output"]
    assert results["score"] == 10


@pytest.mark.slow
def test_marks_are_on_disk_while_a_later_exercise_hangs(gradescope):
    files = {"sgd.py": SOLVED["sgd.py"], "softmax.py": HANGS}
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
        marks = f"open({str(folder / 'ran')!r}, 'w')".encode()
        assert gradescope.start({"relu.py": marks}).wait() == 3
        results = gradescope.results()
        assert not (folder / "ran").exists()
    assert "was not run" in results["output"] and "score" not in results["relu"]
