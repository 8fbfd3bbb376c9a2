"""`grade class --scheduler`, against a real scheduler and two workers on loopback."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import time

import psutil
import pytest
from class_downloads import OVERFLOWS, RIGHT, ROOT, write

from grader.batch import cluster
from grader.errors import UsageError
from grader.options import Options
from grader.sandbox import confinement
from grader.sources import Task
from tools.bank import course

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
IMPATIENT = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}  # to give up on a killed worker


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return answer


class Site:
    """Each machine is a folder with its own copy of the grader. Only the desk has the course."""

    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        self.desk = folder / "desk"
        shutil.copytree(ROOT / "grader", self.desk / "grader")
        write(self.desk, course.files())
        card = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "scheduler", "--port=0", "--scheduler-file", card)
        eventually(lambda: card.exists() and card.read_bytes().rstrip().endswith(b"}"))
        self.address = json.loads(card.read_bytes())["address"]
        self.client = stack.enter_context(distributed.Client(self.address, set_as_default=False))

    def python(self, home, *words, env=None, **streams):
        env = os.environ | {"PYTHONPATH": str(home)} | IMPATIENT | (env or {})
        command = [sys.executable, "-m", *map(str, words)]
        process = self.stack.enter_context(subprocess.Popen(command, cwd=home, env=env, **streams))
        self.stack.callback(process.kill)
        return process

    def start(self, name, role, *words, env=None):
        shutil.copytree(self.desk / "grader", self.folder / name / "grader")
        module = f"distributed.cli.dask_{role}"
        return self.python(self.folder / name, module, *words, *LOOPBACK, env=env)

    def add_workers(self, *names, env=None):
        words = self.address, "--nthreads=1", "--no-nanny", "--local-directory=."
        workers = [self.start(name, "worker", *words, f"--name={name}", env=env) for name in names]
        self.client.wait_for_workers(len(names), timeout=120)
        return workers

    def grade(self, out, *flags, confined=True):
        words = "class", "class", "--only=softmax", "--seed=0", "--out", out, *flags
        words += () if confined else ("--unconfined",)
        return self.python(self.desk, "grader", *words, stderr=subprocess.PIPE, encoding="utf-8")

    def finish(self, out, *flags, confined=True):
        process = self.grade(out, *flags, confined=confined)
        _, errors = process.communicate(timeout=300)
        return process.returncode, errors

    def outputs(self, out):
        files = [self.desk / out / "grades.csv", *(self.desk / out / "results").iterdir()]
        return {file.name: file.read_bytes() for file in files}


@pytest.fixture
def site(tmp_path):
    with contextlib.ExitStack() as stack:
        site = Site(tmp_path, stack)
        write(site.desk / "class", {"ann/softmax.py": RIGHT, "bo/softmax.py": OVERFLOWS})
        yield site


def family(process):
    return psutil.Process(process.pid).children(recursive=True)


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_the_grades_are_the_local_ones_though_a_worker_is_killed(site):
    confined = confinement.obstacle() is None
    doomed, survivor = site.add_workers("doomed", "survivor")
    exits = b"import os\ndef softmax(X):\n    os._exit(3)\n"
    kinds = [RIGHT, OVERFLOWS, exits, b"from tools import softmax\n"]
    files = {f"s{i}/softmax.py": kinds[i % 4] + f"# {i}\n".encode() for i in range(8)}
    write(site.desk / "class", files | {"s3/tools.py": RIGHT})
    if confined:
        peek = f"def softmax(X):\n    open({str(site.folder / 'scheduler.json')!r})\n"
        write(site.desk / "class", {"peek/softmax.py": peek.encode()})
    remote = site.grade("remote", "--scheduler", site.address, confined=confined)

    def is_midway(dask_scheduler):
        [worker] = [each for each in dask_scheduler.workers.values() if each.name == "doomed"]
        return bool(worker.processing and worker.has_what)

    eventually(lambda: site.client.run_on_scheduler(is_midway))
    orphans = family(doomed)
    doomed.kill()
    assert remote.wait(300) == 0, remote.stderr.read()
    assert site.finish("local", "--jobs=1", confined=confined) == (0, "")
    assert site.outputs("remote") == site.outputs("local")
    scores = {
        name: json.loads(site.outputs("remote")[f"{name}.json"])["score"]
        for name in ("ann", "bo", "s3", "s7")
    }
    assert scores["ann"] == scores["s3"] == 10 > scores["bo"] > scores["s7"] == 0
    assert orphans and eventually(lambda: all(map(is_gone, orphans)))
    assert family(survivor) == []


@pytest.mark.slow
def test_a_worker_with_another_grader_refuses(site):
    site.add_workers("other")
    with (site.folder / "other/grader/kit/expect.py").open("ab") as checks:
        checks.write(b"# edited\n")
    code, errors = site.finish("out", "--scheduler", site.address, confined=False)
    assert code == 2 and "Install the same" in errors


@pytest.mark.slow
def test_a_worker_that_cannot_confine_refuses_unless_told_not_to(site):
    site.add_workers("bare", env={"PATH": str(site.folder)})
    code, errors = site.finish("out", "--scheduler", site.address)
    assert code == 2 and "On the Dask worker" in errors and "--unconfined" in errors
    assert site.finish("out", "--scheduler", site.address, confined=False) == (0, "")
    assert json.loads(site.outputs("out")["ann.json"])["score"] == 10


@pytest.mark.slow
def test_a_cluster_without_workers_is_not_waited_for_for_ever(site, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.2)
    with cluster.cluster_pool(site.address, Options(), confined=False) as submit:
        result = submit(Task("softmax", {"softmax": RIGHT}))
        with pytest.raises(UsageError, match="no workers"):
            result()


@pytest.mark.slow
def test_a_lost_scheduler_gives_no_one_a_mark(site):
    remote = site.grade("out", "--scheduler", site.address)
    eventually(
        lambda: site.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
    )
    site.client.close()
    site.scheduler.kill()
    _, errors = remote.communicate(timeout=300)
    assert remote.returncode == 2 and "scheduler was lost" in errors, errors
    assert not (site.desk / "out").exists()


def test_a_bad_address_is_wrong_usage():
    with pytest.raises(UsageError, match="Cannot reach"):
        cluster.connect("nonsense://127.0.0.1")


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UsageError, match=r"\[cluster\]"):
        cluster.connect("nonsense://127.0.0.1")
