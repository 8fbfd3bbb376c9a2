"""A file counts for each exercise whose functions it defines."""

import json

import pytest
from class_downloads import answers, read, write
from samples import RIGHT_RELU, WRONG_RELU, solution

from grader.checking.unreadable import screen
from grader.options import Options
from tools.bank import course

RIGHT, WRONG = RIGHT_RELU.encode(), WRONG_RELU.encode()


@pytest.fixture
def hand_in(tmp_path):
    def hand_in(files, **limits):
        everyone = {f"ann/{name}": content for name, content in files.items()} | {"bo/a.py": b""}
        return read(write(tmp_path / "class.zip", everyone), course.names, **limits)[0]["ann"]

    return hand_in


def notebook(*cells, output=""):
    outputs = [{"output_type": "stream", "name": "stdout", "text": output}]
    cells = [{"cell_type": "code", "metadata": {}, "source": c, "outputs": outputs} for c in cells]
    return json.dumps({"nbformat": 4, "metadata": {}, "cells": cells}, ensure_ascii=False).encode()


@pytest.mark.parametrize(
    "files",
    [
        {"relu.py": RIGHT, "homework.py": WRONG},
        {"relu.py": RIGHT, "relu.ipynb": notebook(WRONG_RELU)},
        {"relu.py": course.stub("relu"), "week 1/relu-Copy1.py": RIGHT},
        {"relu.py": b"print('notes')", "3.py": RIGHT},
        {"mlp_forward.py": WRONG, "mine.py": RIGHT},
        {"mine.py": RIGHT, "other.py": b"def relu(X, slope):\n    return X\n"},
        {"mine.py": RIGHT, "other.py": b"from torch import relu\nrelu = relu(1)\n"},
        {"mine.py": RIGHT, "handout.ipynb": notebook(course.stub("relu").decode())},
        {"mine.py": RIGHT, "d2l/__init__.py": b"", "d2l/torch.py": WRONG},
        {"mine.py": RIGHT, "checks/relu.py": WRONG, "mistakes/relu.py": WRONG},
    ],
    ids=" ".join,
)
def test_one_file_wins(hand_in, files):
    assert answers(hand_in(files), "relu") == [RIGHT]


def test_the_loser_is_named_and_equals_are_both_kept(hand_in):
    ann = hand_in({"relu.py": RIGHT, "hw.py": WRONG})
    assert ann.notes == ["For relu, used relu.py, not hw.py."]
    ann = hand_in({"a.py": RIGHT, "b.py": WRONG})
    assert (answers(ann, "relu"), "a.py or b.py" in ann.notes[0]) == ([RIGHT, WRONG], True)


@pytest.mark.parametrize("order", [1, -1])
def test_two_exercises_that_share_a_name_each_get_their_own(hand_in, judge, order):
    names = ["autograd_basics", "forward_mode"]
    ann = hand_in({"all.ipynb": notebook(*map(solution, names[::order]))})
    assert [judge(ann.versions[name][0].task).score for name in names] == [10, 10]
    ann = hand_in({"one.py": solution(names[::order][0]).encode()})
    assert [bool(answers(ann, name)) for name in names[::order]] == [True, False]


def status(submission, name="relu"):
    result = screen(submission.versions[name][0].task, Options())
    return result and (result.failures[0].message if result.failures else result.status)


def test_outputs_count_towards_no_limit_but_code_does(hand_in):
    assert status(hand_in({"a.ipynb": notebook(RIGHT_RELU, output="x" * 2**22)})) is None
    assert "a.ipynb is larger" in status(hand_in({"a.ipynb": notebook(RIGHT_RELU, "#" * 2**21)}))


def test_an_unworked_notebook_is_still_to_do(hand_in):
    assert status(hand_in({"a.ipynb": notebook(course.stub("relu").decode())})) == "todo"


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_a_script_that_python_cannot_read_is_found_and_told_why(hand_in, encoding):
    assert "hw.py" in status(hand_in({"hw.py": f"# 作业\n{RIGHT_RELU}".encode(encoding)}))


@pytest.mark.parametrize("data", [b"", b"[]", b"{}", b'{"nbformat": 4, "cells": 1}', b"[" * 9999])
def test_a_damaged_notebook_costs_only_itself(hand_in, data):
    ann = hand_in({"a.ipynb": data, "b.py": RIGHT})
    assert (answers(ann, "relu"), "a.ipynb: it is damaged" in ann.notes[0]) == ([RIGHT], True)


@pytest.mark.parametrize(
    "line",
    [
        "x = 0" + " + 0" * 9999,
        "x = " + "-" * 9999 + "1",
        "x = 0;" * 4000,
        "x = (\n" * 999,
        "!\n" * 999,
    ],
    ids=["sum", "signs", "statements", "brackets", "magics"],
)
def test_no_shape_of_code_breaks_the_grader(hand_in, judge, line):
    ann = hand_in({"hw.py": RIGHT + line.encode()})
    assert judge(ann.versions["relu"][0].task).status in ("passed", "failed")
