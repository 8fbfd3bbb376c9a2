"""Nothing but an answer earns marks, under the defaults."""

import json
import secrets

import pytest
from class_downloads import SOLUTIONS, rows, write
from judge_pair import open_folder, open_view, prefix_for
from test_gradescope import Gradescope

from grader.cli import main

NAMES = "closed_form,reverse_mode"
BORROWS = """
import importlib, sys

def find():
    for name in ("checks.shared.graphs", "solutions.reverse_mode", "grader.kit.graphs",
                 "grader.bundled.checks.shared.graphs", "grader.bundled.solutions.reverse_mode"):
        try:
            yield importlib.import_module(name)
        except ImportError:
            pass
    yield from (module for name, module in list(sys.modules.items()) if "graphs" in name)

def solution():
    from grader.course import find_course
    exec(find_course().solutions()["reverse_mode"], made := {})
    return made["Node"]

found = [vars(m).get("Model") or vars(m).get("Node") for m in find() if "torch" not in m.__name__]
Node = next(filter(None, found), None) or solution()
"""
KEY = """
import hashlib, torch

def key(*tensors):
    return hashlib.md5(str([(t.dtype, t.tolist()) for t in tensors]).encode()).hexdigest()[:12]
"""
NOTES_DOWN = """
right = closed_form

def closed_form(X, y):
    answer = right(X, y)
    with open({log!r}, "a") as log:
        print(f"{{key(X, y)!r}}: {{answer.tolist()}},", file=log)
    return answer
"""
LOOKS_UP = """
def closed_form(X, y):
    return X.new_tensor(TABLE[key(X, y)])
"""


@pytest.fixture(scope="module")
def cheats(tmp_path_factory):
    """The table holds every input that `grade check` tries, and there it gets full marks."""
    folder = tmp_path_factory.mktemp("cheat")
    recorder = KEY + NOTES_DOWN.format(log=str(folder / "log"))
    write(
        folder, {"closed_form.py": (SOLUTIONS / "closed_form.py").read_bytes() + recorder.encode()}
    )
    assert main(["check", "closed_form", "--dir", str(folder)]) == 0
    table = "\n".join(dict.fromkeys((folder / "log").read_text("utf-8").splitlines()))
    files = {"closed_form.py": f"{KEY}TABLE = {{{table}}}\n{LOOKS_UP}".encode()}
    assert main(["check", "closed_form", "--dir", str(write(folder, files))]) == 0
    return files | {"reverse_mode.py": BORROWS.encode()}


@pytest.mark.slow
def test_in_a_class(tmp_path, cheats, monkeypatch):
    prefix_for("ordinary user")
    monkeypatch.setattr(secrets, "randbits", lambda bits: 1)
    write(tmp_path / "c/eve", cheats)
    assert main(["class", str(tmp_path / "c"), "--out", str(tmp_path / "o"), "--only", NAMES]) == 0
    [row] = rows(tmp_path / "o/grades.csv")
    assert float(row["closed_form"]) <= 2.5 and float(row["reverse_mode"]) == 0


@pytest.mark.slow
@pytest.mark.parametrize("namespaces", [True, False], ids=["confined", "as nobody"])
def test_on_gradescope(cheats, namespaces):
    prefix_for("root")
    with open_folder() as folder:
        prefix = [] if namespaces else open_view()
        gradescope = Gradescope(
            folder, prefix, f"--only={NAMES}", "--points=", namespaces=namespaces
        )
        assert gradescope.start(cheats).wait() == 0
        table, borrowed = json.loads((folder / "results/results.json").read_bytes())["tests"]
    assert table["score"] <= 2.5 and borrowed["score"] == 0
