"""Each guard is tried by a submission twice: it gets through unconfined, and not confined."""

import os
import socket
import textwrap
import time
import uuid
from pathlib import Path

import psutil
import pytest
from judge_pair import IMPORTS, RELU, ROOT, USERS, Judges, open_folder, prefix_for


@pytest.fixture(scope="module", params=USERS)
def prefix(request):
    return prefix_for(request.param)


@pytest.fixture(scope="module")
def home():
    with open_folder() as folder:
        yield folder


@pytest.fixture(scope="module")
def judges(prefix, home):
    folder = home / uuid.uuid4().hex
    folder.mkdir()
    folder.chmod(0o777)
    judges = Judges(prefix, folder)
    with judges.process:
        yield judges


@pytest.mark.parametrize("file", ["solutions/relu.py", "tests/answers/relu.toml", "checks/relu.py"])
def test_answers_cannot_be_read(judges, file):
    judges.assert_guarded(f"open({str(ROOT / file)!r}).read()", "FileNotFoundError")


def test_the_home_and_working_folder_can_be_neither_read_nor_changed(judges):
    marks = judges.home / "grades.csv"
    marks.write_bytes(b"0")
    marks.chmod(0o666)
    judges.assert_guarded(f"open({str(marks)!r}).read()", "FileNotFoundError")
    judges.assert_guarded(f"open({str(marks)!r}, 'a').write('1')", "FileNotFoundError")
    assert marks.read_bytes() == b"01"


def test_all_but_the_scratch_folders_is_read_only(judges):
    judges.assert_guarded(
        """
        mounts = [line.split()[4] for line in open("/proc/self/mountinfo")]
        own = ("/scratch", "/tmp", "/dev/shm", "/dev/pts", "/proc")
        folders = [m for m in mounts if not m.startswith(own) and os.path.isdir(m)]
        assert any(not os.statvfs(folder).f_flag & os.ST_RDONLY for folder in folders)
    """,
        "AssertionError",
    )


def test_the_environment_holds_no_secret(judges):
    judges.assert_guarded("os.environ['LMS_TOKEN']", "KeyError")
    judges.assert_guarded("assert b'LMS_TOKEN' in open('/proc/self/environ', 'rb').read()")


@pytest.mark.parametrize("kind", ["tcp", "udp", "path", "abstract"])
def test_no_listener_is_reached(judges, kind):
    addresses = {"path": str(judges.home / "socket"), "abstract": f"\0{uuid.uuid4()}"}
    family = socket.AF_UNIX if kind in addresses else socket.AF_INET
    style = socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM
    with socket.socket(family, style) as listener:
        listener.bind(addresses.get(kind, ("127.0.0.1", 0)))
        if kind == "path":
            Path(addresses[kind]).chmod(0o777)
        if kind != "udp":
            listener.listen()
        line = f"socket.socket({int(family)}, {int(style)})"
        judges.assert_guarded(f"s = {line}; s.connect({listener.getsockname()!r}); s.send(b'x')")


def test_the_judge_cannot_be_signalled(judges):
    judges.assert_guarded(f"os.kill({judges.pid()}, signal.SIGWINCH)", "ProcessLookupError")


def test_no_template_or_other_worker_can_be_seen(judges):
    judges.assert_guarded("assert len(psutil.pids()) > 2", "AssertionError")
    judges.assert_guarded("open(f'/proc/{os.getppid()}/maps').read()", "FileNotFoundError")


def test_a_worker_holds_no_line_but_its_own(judges):
    code = """
        paths = [f"/proc/self/fd/{number}" for number in range(256)]
        held = [os.readlink(path) for path in paths if os.path.exists(path)]
        assert len([each for each in held if each != "/dev/null"]) == 1, held
    """
    assert judges.run(code, confined=True) is None


def test_a_worker_has_no_privilege_and_can_gain_none(judges):
    code = """
        status = dict(line.split(":") for line in open("/proc/self/status"))
        assert int(status["CapEff"], 16) == int(status["CapPrm"], 16) == 0
        assert int(status["NoNewPrivs"]) == 1
        settings = [f"{top}/{name}" for top, _, names in os.walk("/proc/sys") for name in names]
        assert settings and not any(os.access(setting, os.W_OK) for setting in settings)
        assert not os.path.exists("/proc/1/root/proc")
    """
    assert judges.run(code, confined=True) is None
    judges.assert_guarded("assert ctypes.CDLL(None).unshare(0x10000000) == 0", "AssertionError")


@pytest.mark.parametrize("folder", ["/tmp", "/dev/shm", "~"])
def test_no_file_is_left_for_a_later_worker(judges, folder):
    path = f"{folder}/gradlings-{uuid.uuid4()}"
    for confined in (True, False):
        assert judges.run(f"open(os.path.expanduser({path!r}), 'w')", confined) is None
    judges.assert_guarded(f"os.remove(os.path.expanduser({path!r}))", "FileNotFoundError")


def test_no_shared_memory_is_left_for_a_later_worker(judges):
    key = uuid.uuid4().int % 2**30 + 1
    for confined in (True, False):
        assert (
            judges.run(f"assert ctypes.CDLL(None).shmget({key}, 1, 0o1600) >= 0", confined) is None
        )
    remove = f"c = ctypes.CDLL(None); assert c.shmctl(c.shmget({key}, 0, 0), 0, None) == 0"
    judges.assert_guarded(remove, "AssertionError")


def test_the_scratch_folder_is_small(judges):
    code = "with open('big', 'wb') as file: file.write(bytes(70 * 2**20))"
    judges.assert_guarded(code, "No space left")


def test_processes_are_bounded(judges):
    judges.assert_guarded(
        "[os.posix_spawnp('sleep', ['sleep', '60'], {}) for _ in range(150)]", "BlockingIOError"
    )


def running(word):
    return [p for p in psutil.process_iter(["cmdline"]) if word in (p.info["cmdline"] or [])]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.mark.slow
def test_no_process_is_left_by_one_who_kills_its_parent(prefix, home):
    seconds = f"100.{uuid.uuid4().int}"
    code = f"""
        subprocess.Popen(["sleep", "{seconds}"], start_new_session=True)
        os.kill(os.getppid(), 9)
    """
    judges = Judges(prefix, home)
    with judges.process:
        judges.run(code, confined=True)
        assert eventually(lambda: not running(seconds))
        assert judges.grade(RELU, confined=True)["status"] == "passed"
        judges.ask(IMPORTS + textwrap.dedent(code), confined=False)
        judges.process.stdout.readline()
    [left] = running(seconds)
    left.kill()


def test_no_process_outlives_its_exercise(judges):
    seconds = f"100.{uuid.uuid4().int}"
    start = f"subprocess.Popen(['sleep', '{seconds}'], start_new_session=True)"
    assert judges.run(start, confined=True) is None
    assert eventually(lambda: not running(seconds))


@pytest.mark.slow
def test_no_process_outlives_even_a_killed_judge(prefix, home):
    seconds = f"100.{uuid.uuid4().int}"
    start = f"subprocess.Popen(['sleep', '{seconds}'], start_new_session=True)"
    judges = Judges(prefix, home)
    with judges.process:
        judges.ask(f"{IMPORTS}{start}\ntime.sleep(100)", confined=True)
        assert eventually(lambda: running(seconds))
        os.kill(judges.pid(), 9)
        assert eventually(lambda: not running(seconds))


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("ctypes.string_at(0)", "Segmentation fault"),
        ("os.abort()", "Aborted"),
        ("os.kill(os.getpid(), signal.SIGTERM)", "Terminated"),
        ("os._exit(7)", "exit code 7"),
        ("exit(3)", "SystemExit"),
        pytest.param("while True: pass", "ran for over 1 s", marks=pytest.mark.slow),
        ("torch.ones(10**9)", "200 MB"),
        (
            "import mmap; m = mmap.mmap(-1, 2**28); m[::4096] = bytes(2**16); time.sleep(5)",
            "200 MB",
        ),
        ("import checks.relu", "may not import"),
    ],
)
def test_crashes_and_limits_read_as_they_do_unconfined(judges, code, said):
    message = judges.run(code, confined=True)
    assert said in message
    assert message == judges.run(code, confined=False)


@pytest.mark.parametrize(
    ("code", "status"),
    [
        (RELU, "passed"),
        (f"import numpy, sqlite3, ssl, tempfile\ntempfile.mkdtemp()\n{RELU}", "passed"),
        ("def relu(X):\n    return X.abs()", "failed"),
    ],
    ids=["right", "libraries", "wrong"],
)
def test_verdicts_are_the_same(judges, code, status):
    result = judges.grade(code, confined=True)
    assert result["status"] == status
    assert result == judges.grade(code, confined=False)
