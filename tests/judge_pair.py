"""A confined and an unconfined judge side by side, run as root or as an ordinary user."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import psutil
import pytest

from grader.sandbox import confinement

ROOT = Path(__file__).parents[1]
NOBODY = 65534
USERS = ["root", "ordinary user"]
RELU = (ROOT / "solutions" / "relu.py").read_text(encoding="utf-8")
JUDGES = """
import json, sys, msgspec
from grader.batch.strangers import templates_for
from grader.checking.judge import Judge
from grader.limits import Limits
from grader.options import Options
from grader.sources import Task

options = Options(limits=Limits(call_seconds=1, memory_mb=200))
sandbox = templates_for(options, True, []).__enter__()
judges = {True: Judge(options, sandbox.open_host), False: Judge(options)}
for judge in judges.values():
    judge.warm_up()
for line in sys.stdin:
    confined, name, code = json.loads(line)
    result = judges[confined](Task(name, {name: code.encode()}))
    print(msgspec.json.encode(result, enc_hook=str).decode())
"""
IMPORTS = "import ctypes, os, signal, socket, subprocess, threading, time, psutil, torch\n"


def open_view():
    """A command prefix. In a private view, anyone can pass the folders above Python and us."""
    needed = sorted({ROOT, Path(sys.prefix), Path(sys.base_prefix)})
    above = sorted({folder for path in needed for folder in path.parents})
    closed = [folder for folder in above if not folder.stat().st_mode & 0o001]
    words = [shutil.which("bwrap"), "--dev-bind", "/", "/", "--die-with-parent"]
    for folder in above:
        if any(map(folder.is_relative_to, closed)):
            words += ["--tmpfs" if folder in closed else "--dir", folder]
    for path in needed:
        if any(map(path.is_relative_to, closed)):
            words += ["--ro-bind", path, path]
    return words


@functools.cache
def prefix_for(user):
    """What runs a command as one of USERS. Skips the test if that user cannot confine here."""
    if reason := confinement.obstacle():
        pytest.skip(reason)
    if user == "root" and os.geteuid():
        pytest.skip("the tests are not run as root")
    if user == "root" or os.geteuid():
        return []
    prefix = [*open_view(), "setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    trial = [*prefix, "bwrap", "--unshare-user", "--dev-bind", "/", "/", "true"]
    if subprocess.run(trial, cwd="/", capture_output=True, check=False).returncode:
        pytest.skip("an ordinary user may not make namespaces here")
    return prefix


@contextlib.contextmanager
def open_folder():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other users
        Path(folder).chmod(0o777)
        yield Path(folder)


class Judges:
    def __init__(self, prefix, home):
        self.home = home
        secrets = {"HOME": str(home), "TMPDIR": str(home), "LMS_TOKEN": "made-up"}
        self.process = subprocess.Popen(
            [*prefix, sys.executable, "-u", "-c", JUDGES],
            cwd=home,
            env=os.environ | secrets,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def ask(self, code, confined, name="relu"):
        print(json.dumps([confined, name, code]), file=self.process.stdin, flush=True)

    def grade(self, code, confined, name="relu"):
        self.ask(code, confined, name)
        return json.loads(self.process.stdout.readline())

    def run(self, code, confined):
        """What the code raised when it was imported, or None."""
        result = self.grade(f"{IMPORTS}{textwrap.dedent(code)}\nraise Exception('done')", confined)
        message = result["checks"][0]["message"]
        return None if message.endswith("Exception: done") else message

    def assert_guarded(self, code, error=""):
        assert error in self.run(code, confined=True)
        assert self.run(code, confined=False) is None

    def pid(self):
        self.grade("", confined=False)  # it has started by the time that it answers
        top = psutil.Process(self.process.pid)
        return next(p.pid for p in [top, *top.children()] if p.cmdline()[0] == sys.executable)
