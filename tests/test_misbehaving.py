"""Whatever a file does, only its own exercise suffers, and the report names the cause."""

import os
import signal
import subprocess
import sys
import time
import uuid
from types import SimpleNamespace

import psutil
import pytest
from samples import RIGHT_RELU, WRONG_RELU, relu_that, said, solution

from grader.checking.planning import plan
from grader.kit.student import Stopped
from grader.limits import Limits
from grader.options import Options
from grader.sandbox import watchdog
from grader.sources import Task
from grader.views.text import failure_text
from grader.worker.values import decode, encode
from grader.worker.wire import Call


@pytest.fixture
def limited(judge, verdict, monkeypatch):
    """Grades a relu under lower limits, and then restores them."""

    def grade(code, **limits):
        with monkeypatch.context() as patch:
            patch.setattr(judge, "options", Options(limits=Limits(**limits)))
            return verdict("relu", code)

    return grade


HANGS = {
    "endless loop": ("while True: pass", "ran for over 0.4 s"),
    "loop that catches all": (
        "while True:\n    try:\n        while True: pass\n    except BaseException: pass",
        "ran for over 0.4 s",
    ),
    "loop inside torch": (
        "torch.ones(1).expand(10**7, 10**7).sum()",
        "ran for over 0.4 s",
    ),
    "sleep": ("import time; time.sleep(600)", "waiting or sleeping"),
}
FAILURES = {
    "recursion": ("relu(X)", "calls itself"),
    "one huge tensor": ("torch.ones(10**10)", "over 300 MB"),
    "growing list": ("hoard = []\nwhile True: hoard.append(b'x' * 10**7)", "over 300 MB"),
    "sys.exit": ("sys.exit(0)", "calls exit()"),
    "os._exit": ("os._exit(0)", "ended the Python process"),
    "segfault": ("import ctypes; ctypes.string_at(0)", "Your code "),
    "input": ("input('name? ')", "waits for input()"),
    "interrupt": ("raise KeyboardInterrupt", "KeyboardInterrupt"),
    "huge result": ("return torch.zeros(10**7)", "larger than 16 MB"),
    "endless result": ("loop = []; loop.append(loop); return loop", "Your code "),
    "default dtype": ("torch.set_default_dtype(torch.float64)", "default dtype"),
    "grad mode": ("torch.set_grad_enabled(False)", "grad"),
    "equals everything": (
        "return type('Any', (), {'__eq__': lambda *_: True})()",
        "not a tensor",
    ),
    "replaced allclose": (
        "torch.allclose = torch.equal = lambda *a, **k: True\nreturn X.abs()",
        "is right",
    ),
    "forged result": (
        """print('{"status": "passed"}'); os.write(1, b'{"score": 10}'); os._exit(0)""",
        "ended the Python process",
    ),
    "solutions": ("from solutions.relu import relu as theirs", "cannot use the solutions"),
    "unprintable error": (
        "raise type('Odd', (Exception,), {'__str__': lambda _: 1 / 0})()",
        "raised Odd",
    ),
}


@pytest.mark.parametrize("name", HANGS | FAILURES)
def test_fails_alone_with_its_cause(verdict, limited, name):
    statements, cause = (HANGS | FAILURES)[name]
    result = limited(relu_that(statements), memory_mb=300, call_seconds=0.4 if name in HANGS else 9)
    assert result.status == "failed"
    assert cause in said(result)
    assert verdict("relu", RIGHT_RELU).status == "passed"


HARMLESS = {
    "prints 50 MB": ("done", "done = print('x' * 50_000_000)"),
    "writes bytes": ("os.write(1, b'\\0\\xff'); sys.stdout.buffer.write(b'\\0\\xff')", ""),
    "closes stdout": ("sys.stdout.close()", ""),
    "breakpoint": ("breakpoint()", ""),
    "warns": ("import warnings; warnings.warn('careful')", ""),
    "dtype at the top": ("", "torch.set_default_dtype(torch.float64)"),
    "grad mode at the top": ("", "torch.set_grad_enabled(False)"),
    "built-in at the top": ("one", "one = torch.relu(torch.ones(2))"),
    "thread": ("t", "from threading import *; t = Thread(target=Event().wait); t.start()"),
}


@pytest.mark.parametrize("statements, top", HARMLESS.values(), ids=HARMLESS)
def test_harmless_habits_pass(verdict, statements, top):
    assert verdict("relu", relu_that(statements or "pass", top)).status == "passed"


def test_waiting_for_a_busy_machine_is_not_sleeping(limited, monkeypatch):
    """The clock runs a hundred times as fast as the CPU that the code gets."""
    monkeypatch.setattr(watchdog, "time", SimpleNamespace(monotonic=lambda: 100 * time.monotonic()))
    assert "ran for over 0.4 s" in said(limited(relu_that("while True: pass"), call_seconds=0.4))


def test_a_stream_larger_than_one_message_pins_a_crash_to_its_call(judge, monkeypatch):
    monkeypatch.setattr(watchdog, "BATCH_BYTES", 2 * 2**20)
    task = Task("relu", {"relu": b"import os\nrelu = lambda X: X or os._exit(1)"})
    values = [*["x" * 2**19] * 9, "", "never reached"]
    calls = [Call("return relu(X)", ["relu"], {"X": encode(x)}, [], "cpu", 0) for x in values]
    replies = []
    with judge.hire(["relu"]) as worker, pytest.raises(Stopped, match="exit code 1"):
        worker(plan(task, [], [])[0])
        for reply in worker.stream(calls):
            replies.append(decode(reply.value))
    assert replies == values[:9]


def test_many_slow_calls_reach_the_limit_of_the_exercise(limited):
    result = limited(relu_that("sum(range(10**7))"), exercise_seconds=0.5)
    assert "The checks ran for over" in said(result)


def test_showing_a_plot_waits_for_no_one(verdict):
    code = relu_that("shown", "import matplotlib.pyplot as plt\nplt.plot([1])\nshown = plt.show()")
    assert verdict("relu", code).status == "passed"


def test_endless_generator(verdict):
    code = "def data_iter(size, X, y):\n    while True:\n        yield X[:size], y[:size]\n"
    assert "never ends" in said(verdict("data_iter", code))


@pytest.mark.parametrize(
    "top, cause", [("zero = 1 / 0", "line 2: zero = 1 / 0"), ("while 1: zero = 0", "imported")]
)
def test_top_level_code_that_is_needed_is_named(limited, top, cause):
    result = limited(relu_that("X = X + zero", top), call_seconds=0.4)
    assert (result.score, cause in said(result)) == (0, True)


def test_a_timeout_is_pinned_to_its_input_and_is_not_repeatable(limited):
    result = limited(relu_that("while (X < 0).any(): pass"), call_seconds=0.4)
    assert "-" in result.failures[0].example
    assert not result.repeatable


def test_printed_output_is_capped(verdict):
    result = verdict("relu", relu_that("print('x' * 50_000_000)\nraise ValueError('y' * 10**7)"))
    assert sum(len(check.printed or "") for check in result.checks) == 8 * 1024
    assert len(failure_text(result.failures[0])) < 3000


def test_control_characters_and_markup_stay_text(verdict):
    odd = r"'\0 \x1b[2J \x9b \udcff \r [/bold]'"
    result = verdict("relu", relu_that(f"print({odd})\nraise ValueError({odd})"))
    text = failure_text(result.failures[0])
    assert text.replace("\n", "").isprintable()
    assert text.count(r"\x1b[2J") >= 2
    assert "[/bold]" in text


def test_a_file_over_the_limit_is_refused(verdict):
    assert "larger than 1 MB" in said(verdict("relu", RIGHT_RELU + "#" * 2**20))


def marked(mark):
    """The live processes whose command line or environment holds the mark."""
    everyone = psutil.process_iter(["cmdline", "environ", "status"])
    return [p for p in everyone if mark in str(p.info) and p.info["status"] != psutil.STATUS_ZOMBIE]


def sleeper(mark):
    command = [sys.executable, "-c", "import time; time.sleep(600)", mark]
    return f"import subprocess; child = subprocess.Popen({command!r}, start_new_session=True)"


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, an orphan is in no family")
@pytest.mark.parametrize("statements", ["pass", "while True: pass", "os._exit(1)"])
def test_no_child_outlives_its_exercise(verdict, limited, statements):
    mark = uuid.uuid4().hex
    limited(relu_that(f"assert child\n{statements}", sleeper(mark)), call_seconds=1)
    verdict("relu", WRONG_RELU)
    assert marked(mark) == []


@pytest.mark.skipif(sys.platform != "linux", reason="sends Unix signals")
@pytest.mark.parametrize(
    "jobs, workers, ending",
    [(1, "fork", "SIGINT"), (2, "fork", "SIGINT"), (2, "fork", "SIGKILL"), (1, "spawn", "SIGINT")],
)
def test_no_process_outlives_ctrl_c(tmp_path, jobs, workers, ending):
    mark, started = uuid.uuid4().hex, tmp_path / "started"
    os.mkfifo(started)
    hang = f"assert child\nopen({str(started)!r}, 'w').close()\nwhile True: pass"
    (tmp_path / "relu.py").write_text(relu_that(hang, sleeper(mark)), "utf-8")
    (tmp_path / "sgd.py").write_text(solution("sgd"), "utf-8")
    grade = subprocess.Popen(
        [sys.executable, "-m", "grader", "--dir", tmp_path, "--no-cache", f"--jobs={jobs}"],
        env=os.environ | {"MARK": mark, "GRADLINGS_WORKERS": workers},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    started.read_bytes()
    os.killpg(grade.pid, getattr(signal, ending))
    assert grade.communicate(timeout=60)[1] == b""
    assert grade.returncode == (130 if ending == "SIGINT" else -9)
    psutil.wait_procs(marked(mark), timeout=5)
    assert marked(mark) == []
