"""A remembered result never outlives anything that could change it."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from samples import MLP_ON_RELU, RIGHT_RELU, WRONG_RELU

from grader import cache as caching
from grader.batch.grading import grade
from grader.cache import Cache, key_of
from grader.limits import Limits
from grader.options import Options
from grader.results import ExerciseResult
from grader.sources import task_for

FILES = {"mlp_forward": MLP_ON_RELU.encode(), "relu": b"import helper\n", "helper": b"", "sgd": b""}
PASSED = ExerciseResult("relu", "passed", 10)


def key(options=None, **changed):
    files = {name: data for name, data in (FILES | changed).items() if data is not None}
    return key_of(task_for("mlp_forward", files), options or Options())


def test_each_input_has_its_own_key():
    keys = [
        key(),
        key(mlp_forward=MLP_ON_RELU.encode() + b" "),
        key(relu=b"import helper # !\n"),
        key(helper=b"x = 1"),
        key(helper=None),
        key(Options(seed=1)),
        key(Options(device="cuda")),
        key(Options(limits=Limits(call_seconds=4))),
    ]
    assert len(set(keys)) == len(keys)


def test_a_file_that_is_not_imported_changes_nothing():
    assert key(sgd=b"x = 1") == key()


@pytest.mark.parametrize("changed", ["grader/kit/expect.py", "site/torch/version.py"])
def test_a_new_grader_or_torch_has_its_own_key(tmp_path, monkeypatch, changed):
    shutil.copytree(caching.GRADER, tmp_path / "grader", ignore=shutil.ignore_patterns("*.pyc"))
    (version := tmp_path / "site/torch/version.py").parent.mkdir(parents=True)
    shutil.copy(caching.torch_version_file(), version)
    monkeypatch.setattr(caching, "GRADER", tmp_path / "grader")
    monkeypatch.setattr(caching, "torch_version_file", lambda: version)
    for name in ("installation", "grader_hash"):  # as in a new process
        monkeypatch.setattr(caching, name, getattr(caching, name).__wrapped__)
    before = key()
    assert key() == before
    with (tmp_path / changed).open("ab") as file:
        file.write(b"# changed\n")
    assert key() != before


def test_installing_into_any_folder_on_the_path_has_its_own_key(tmp_path, monkeypatch):
    monkeypatch.setattr(caching, "installation", caching.installation.__wrapped__)
    monkeypatch.syspath_prepend(tmp_path)
    before = key()
    (tmp_path / "notes.txt").touch()
    assert key() == before
    (tmp_path / "d2l-1.0.dist-info").mkdir()
    assert key() != before


def test_a_timeout_is_not_remembered(tmp_path):
    Cache(tmp_path).put("key", ExerciseResult("relu", "failed", repeatable=False))
    assert Cache(tmp_path).get("key") is None


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:99], lambda data: data.replace(b":10", b":11")]
)
def test_a_damaged_entry_is_ignored(tmp_path, damage):
    cache = Cache(tmp_path)
    cache.put("key", PASSED)
    assert cache.get("key") == PASSED
    cache.store.close()
    (tmp_path / "cache.db").write_bytes(damage((tmp_path / "cache.db").read_bytes()))
    assert Cache(tmp_path).get("key") is None


def test_grading_needs_no_cache_that_can_be_written(tmp_path):
    (tmp_path / "a file").touch()
    task = task_for("relu", {"relu": RIGHT_RELU.encode()})
    [result] = grade([task], Options(), cache=Cache(tmp_path / "a file"))
    assert result.status == "passed"


def test_writers_at_once_do_no_harm(tmp_path):
    def put_and_get(_):
        Cache(tmp_path).put("key", PASSED)
        return Cache(tmp_path).get("key")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(put_and_get, range(100))) == [PASSED] * 100


def test_only_a_changed_file_needs_torch(tmp_path, run):
    def check(*words):
        done = run("grader", "--dir", tmp_path, *words, env={"PYTHONPROFILEIMPORTTIME": "1"})
        return done.returncode, "torch._C" in done.stderr

    (tmp_path / "relu.py").write_text(f"{RIGHT_RELU}# {tmp_path.name}", "utf-8")
    assert [check(), check(), check("--no-cache")] == [(0, True), (0, False), (0, True)]
    (tmp_path / "relu.py").write_text(f"{WRONG_RELU}# {tmp_path.name}", "utf-8")
    assert [check(), check()] == [(1, True), (1, False)]
