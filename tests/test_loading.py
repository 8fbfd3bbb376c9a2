"""Only what the graded code needs can fail it, and what it needs runs as in Python."""

import json

import pytest
from samples import RIGHT_RELU, said

from grader.checking.planning import plan
from grader.checking.unreadable import loading_trouble
from grader.intake.finding import Source, Work
from grader.intake.notebooks import as_script
from grader.limits import Limits
from grader.options import Options
from grader.worker.runner import Runner
from grader.worker.values import decode
from grader.worker.wire import Call
from tools.bank import course


def task_of(code, name="relu", **helpers):
    """`utils__cut=` is utils/cut.py, and a list of cells is a notebook."""
    if isinstance(code, list):
        cells = [{"cell_type": "code", "source": cell, "metadata": {}} for cell in code]
        script = as_script(json.dumps({"nbformat": 4, "metadata": {}, "cells": cells}).encode())
        files = [Source("", "", "week.ipynb", 0, script)]
    else:
        files = [Source(name, "", f"{name}.py", 0, code.encode())]
    for path, text in helpers.items():
        folder, _, module = path.replace("__", "/").replace("init", "__init__").rpartition("/")
        files.append(Source(module, folder and f"{folder}/", f"{module}.py", 0, text.encode()))
    [version] = Work(course, files).versions(name)
    return version.task


def outcome(code, **helpers):
    """What `relu(None)` returns, or else what it raised and where."""
    runner = Runner()
    reply = runner(plan(task_of(code, **helpers), [], course.names)[0])
    if not reply.raised:
        reply = runner(Call("return relu(None)", ["relu"], {}, [], "cpu", 0))
    return f"{reply.raised} at {reply.location}" if reply.raised else decode(reply.value)


NEEDS = "def relu(X):\n    return {}\n"
SET_UPS = {
    "item": ("T = {}\nT['a'] = 7", "T['a']"),
    "method": ("T = []\nT.append(7)", "T[0]"),
    "method whose result is kept": ("T = [7, 1]\nlast = T.pop()", "T[-1]"),
    "loop": ("n = 0\nfor i in range(7):\n    n += 1", "n"),
    "comprehension": ("T = []\n[T.append(7) for _ in 'a']", "T[0]"),
    "alias": ("T = {}\nU = T\nU['a'] = 7", "T['a']"),
    "alias in a loop": ("A, B = [], []\nfor each in (A, B):\n    each.append(7)", "B[0]"),
    "alias that adds": ("T = []\nU = T\nU += [7]", "T[0]"),
    "argument": ("T = []\ndef fill(t):\n    t.append(7)\n    return 1\nok = fill(T)", "T[0]"),
    "library": ("import torch\nT = torch.ones(1)\ntorch.nn.init.constant_(T, 7)", "int(T)"),
    "global": ("def set_up():\n    global K\n    K = 7\nset_up()", "K"),
    "two calls deep": (
        "T = []\ndef a():\n    t = T\n    t.append(7)\ndef b():\n    a()\nb()",
        "T[0]",
    ),
    "decorator": ("T = []\ndef add(f):\n    T.append(f)\n@add\ndef f():\n    return 7", "T[0]()"),
    "subclass": (
        "T = []\nclass A:\n    def __init_subclass__(c):\n        T.append(7)\nclass B(A): pass",
        "T[0]",
    ),
    "class attribute": ("class C: pass\nC.k = 3\nsetattr(C, 'j', 4)", "C.k + C.j"),
    "added method": (
        "def add_to(c):\n    return lambda f: setattr(c, f.__name__, f)\nclass C: pass\n"
        "@add_to(C)\ndef k(self):\n    return 7",
        "C().k()",
    ),
    "object": ("class C:\n    def fit(s):\n        s.k = 7\nc = C()\nc.fit()", "c.k"),
    "redefined": ("K = 1\nJ = K + 2\nK = 4", "J + K"),
    "name reused by a loop": ("import math\nfor math in range(3): pass", "math.floor(7.5)"),
    "star": ("from math import *", "floor(7.5)"),
    "star that fails": ("from d2l_absent import *\nK = 7", "K"),
    "one of two imports fails": ("import d2l_absent, math", "math.floor(7.5)"),
    "fallback": ("try:\n    from d2l_absent import K\nexcept ImportError:\n    K = 7", "K"),
    "replacement fails": ("K = 7\nK = d2l.try_gpu()", "K"),
    "one line": ("é = 'é'; 1 / 0; K = 7; input()", "K"),
    "globals": ("globals()['K'] = 7", "K"),
    "eval": ("K = 7", "eval('K')"),
    "seed": (
        "import random\nrandom.seed(5)\nK = random.random()",
        "7 * (K == random.Random(5).random())",
    ),
    "future": ("from __future__ import annotations\ndef f(x: Nothing):\n    return 7", "f(0)"),
    "only under main": ("if __name__ == '__main__':\n    if 1:\n        K = 7\n    exit()", "K"),
    "not under main": ("K = 7\nif __name__ == '__main__':\n    K = max = 1", "max(K, 0)"),
    "magic in a block": ("if 1:\n    !pip install d2l\nK = 7", "K"),
    "timed line": ("%time K = 7", "K"),
    "broken neighbour": ("def f(:\n    pass\nprint(f(\nK = 7\n@x\ndef g():\n", "K"),
}


@pytest.mark.parametrize("set_up, value", SET_UPS.values(), ids=SET_UPS)
def test_set_up_runs_as_in_python(set_up, value):
    assert outcome(f"{set_up}\n{NEEDS.format(value)}") == 7
    if "__future__" not in set_up:
        assert outcome(f"{NEEDS.format(value)}{set_up}\n") == 7


SEVEN = NEEDS.format(7)
DEFINITIONS = {
    "twice": NEEDS.format(1) + SEVEN,
    "on top of the first": NEEDS.format(3) + "old = relu\n" + NEEDS.format("old(X) + 4"),
    "wrapped": NEEDS.format(3) + "relu = (lambda f: lambda X: f(X) + 4)(relu)",
    "replaced": NEEDS.format(1) + "def better(X):\n    return 7\nrelu = better",
    "name used again": SEVEN + "relu = relu(0)\nfor relu in range(3): pass\nrelu = 1 / 2",
    "method of that name": SEVEN + "@d2l.add_to_class(Net)\ndef relu(self, X):\n    return 1",
    "under main": "if __name__ == '__main__':\n    def relu(X):\n        return 7\n    input()",
    "lambda": ["relu = lambda X: 7"],
    "nbconvert": f"get_ipython().run_cell_magic('time', '', {SEVEN!r})",
    "Colab": "# Commented out IPython magic to ensure Python compatibility.\n"
    "# %%time\n# def relu(X):\n#     return 7\n",
    "cell that writes a file": [f"%%writefile relu.py\n{SEVEN}"],
    "cell that is no Python": [SEVEN, f"%%bash\n{NEEDS.format(1)}"],
    "indented cell": ["  def relu(X):\n      return 7"],
    "open string in a cell": ['"""', SEVEN, '"""'],
    "broken later try": [SEVEN, "def relu(X)\n    return 1"],
    "long sum": NEEDS.format("7" + " + 0" * 1500),
}


@pytest.mark.parametrize("code", DEFINITIONS.values(), ids=DEFINITIONS)
def test_the_last_definition_counts(code):
    assert outcome(code) == 7


HELPERS = {
    "circle": {
        "a": "import b\nK = 7\ndef f():\n    return b.g()",
        "b": "import a\ng = lambda: a.K",
    },
    "try-out": {"a": "def f():\n    return 7\nwhile True: pass"},
    "package": {
        "a__init": "from .b import f",
        "a__b": "from . import c\nf = c.g",
        "a__c": "g = lambda: 7",
    },
    "no __init__": {"a": "import p.q.r\nf = p.q.r.g", "p__q__r": "def g():\n    return 7"},
    "star": {"a": "from b import *\nf = lambda: K", "b": "K = 7\ninput()"},
    "filled elsewhere": {"a": "T = []\nimport b\nf = lambda: T[0]", "b": "import a\na.T.append(7)"},
    "configured": {
        "a": "from b import f, configure\nconfigure(7)",
        "b": "def configure(k):\n    global K\n    K = k\nf = lambda: K",
    },
}


@pytest.mark.parametrize("files", HELPERS.values(), ids=HELPERS)
def test_helpers_work_as_in_python(files):
    assert outcome("import a\n" + NEEDS.format("a.f()"), **files) == 7
    assert outcome("def relu(X):\n    from a import f\n    return f()", **files) == 7


@pytest.mark.parametrize(
    "code, helpers, cause",
    [
        ("import absent as a\n" + NEEDS.format("a.k"), {}, "'absent' at relu.py, line 1: import"),
        ("from absent import *\n" + NEEDS.format("k"), {}, "'absent' at relu.py, line 1"),
        ("import absent\nK = absent.k\n" + NEEDS.format("K"), {}, "'absent' at relu.py, line 1"),
        (
            "T = {}\nT[0] = open('no.txt')\n" + NEEDS.format("T[0]"),
            {},
            "'no.txt' at relu.py, line 2",
        ),
        ("K = （1）\n" + NEEDS.format("K"), {}, "retype it. at relu.py, line 1"),
        ("import absent\n@absent.f\n" + SEVEN, {}, "'absent' at relu.py, line 1"),
        ("from a import K\n" + NEEDS.format("K"), {"a": "K = 1 / 0"}, "zero at a.py, line 1"),
        ("from sgd import sgd\n" + NEEDS.format("sgd"), {}, "imports sgd.py, which is missing"),
        (["K = 0", "\n" + NEEDS.format("1 / K")], {}, "week.ipynb, cell 2, line 3: return 1 / K"),
        ("import absent\n" + NEEDS.format("typo or absent"), {}, "'typo' is not defined"),
    ],
)
def test_what_is_needed_and_fails_is_the_failure(code, helpers, cause):
    assert cause in outcome(code, **helpers)


TRY_OUTS = [
    *["import d2l_absent", "%matplotlib inline", "!pip install d2l", "pip install d2l", "relu?"],
    *["input()", "exit()", "while True: pass", "X = torch.ones(1).cuda()", "grader.check(relu)"],
    *[">>> relu(X)", "print(T, K)", "for X in data: relu(X.to(device)).backward()"],
    *["train(relu, K, device)", "d2l.train_ch3(net, relu, K)", "net = Net(); net.fit(relu)"],
]


@pytest.mark.parametrize("line", TRY_OUTS)
def test_a_try_out_is_not_run_and_gets_a_note(line):
    code = (
        "import torch\nK = 0\nT = {}\ndevice = torch.device('cpu')\n"
        f"def relu(X):\n    return X.to(device).clamp(min=T.get(1, K))\n{line}\n"
        "def train(net, k, device):\n    net.to(device)\n"
    )
    request, [note] = plan(task_of(code), [], course.names)
    assert [step.line for step in request.modules["relu"].steps] == [1, 2, 3, 4, 5]
    assert note.endswith(f"relu.py, line 7: {line}")


def test_the_solutions_need_no_note():
    tasks = [task_of(course.solutions()[name].decode(), name) for name in course.names]
    assert [
        note for task in tasks for note in plan(task, [], course.names)[1] if "import" not in note
    ] == []


@pytest.mark.parametrize("ending", ["while True: pass", "import os; os._exit(3)"])
def test_a_step_that_may_matter_and_never_ends_is_dropped(judge, monkeypatch, ending):
    monkeypatch.setattr(judge, "options", Options(limits=Limits(call_seconds=0.5)))
    helper = f"T = [0]\ndef train(t):\n    {ending}\ntrain(T)\n"
    result = judge(task_of("from a import T\n" + RIGHT_RELU.replace("=0", "=T[0]"), a=helper))
    assert (result.score, result.repeatable, loading_trouble(result)) == (10, False, None)
    assert result.notes[0].endswith("a.py, line 4: train(T)")


def test_a_function_that_python_cannot_read_costs_only_itself(judge):
    code = course.solutions()["derivatives"].decode().replace("def d_sum(", "def d_sum((")
    result = judge(task_of(code, "derivatives"))
    assert (result.score, "SyntaxError" in said(result)) == (8, True)


@pytest.mark.parametrize("code", ["import absent\n" + NEEDS.format("absent.f(X)"), "def relu(:"])
def test_a_zero_from_loading_can_be_told_from_a_wrong_answer(judge, code):
    assert "Error" in loading_trouble(judge(task_of(code)))
    assert (
        loading_trouble(
            judge(task_of("from absent import *\nimport torch\n" + NEEDS.format("torch.e")))
        )
        is None
    )


def test_a_star_import_may_bring_the_whole_answer(judge):
    own = b"def relu(X):\n    return X.clamp(min=FLOOR)\nFLOOR = 0\n"
    task = judge.options.course.task("relu", {"relu": b"from own import *\n", "own": own})
    assert judge(task).status == "passed"
