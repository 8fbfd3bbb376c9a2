"""`grade init`, `grade reset`, `grade hint` and `grade stubs` never cost anyone their work."""

import hashlib

from class_downloads import write
from samples import save

from grader.cli import main
from grader.course import find_course
from tools.bank import course


def test_init_adds_only_what_is_missing(workbook):
    exercises = workbook / "exercises"
    save(workbook, relu="mine")
    (exercises / "sgd.py").unlink()
    assert main(["init", str(workbook)]) == 0
    assert (exercises / "relu.py").read_bytes() == b"mine"
    assert (exercises / "sgd.py").read_bytes() == course.stub("sgd")


def test_reset_keeps_every_backup(workbook, capsys):
    exercises = workbook / "exercises"
    attempts = [b"first", "第二\r\n".encode("gbk")]
    for attempt in attempts:
        (exercises / "relu.py").write_bytes(attempt)
        assert main(["reset", "relu", "--dir", str(exercises)]) == 0
    main(["reset", "relu", "--dir", str(exercises)])
    assert (exercises / "relu.py").read_bytes() == course.stub("relu")
    assert [file.read_bytes() for file in sorted(exercises.glob(".backups/*"))] == attempts
    assert "relu.2.py" in capsys.readouterr().out


def test_reset_changes_nothing_without_a_backup(workbook):
    save(workbook, relu="mine")
    (workbook / "exercises" / ".backups").touch()
    assert main(["reset", "relu", "--dir", str(workbook / "exercises")]) == 2
    assert (workbook / "exercises" / "relu.py").read_bytes() == b"mine"


def test_hints_go_on_where_they_were_whatever_becomes_of_the_cache(workbook, tmp_path, run):
    key = hashlib.sha256(bytes(workbook.resolve() / "exercises/relu")).hexdigest()
    write(tmp_path / "old", {key: b"as version 0.1 kept it\n[null,1]"})
    for cache, turn in [(tmp_path / "old", 2), (tmp_path / "empty", 1), (tmp_path / "another", 2)]:
        done = run("grader", "hint", "relu", cwd=workbook, env={"GRADLINGS_CACHE": str(cache)})
        assert f"Hint {turn}/" in done.stdout


def test_init_from_brings_started_files_and_backs_up_what_it_replaces(workbook, tmp_path):
    new = tmp_path / "new"
    save(
        workbook,
        relu="from utils import cut",
        sgd="old = 1",
        tanh=f"# older\n{course.stub('tanh').decode()}",
    )
    write(workbook / "exercises", {"utils/cut.py": b"cut = 1", "data/big.bin": b""})
    main(["init", str(new)])
    save(new, sgd="new = 1")
    for _ in range(2):
        assert main(["init", str(new), "--from", str(workbook)]) == 0
    files = {f.relative_to(new / "exercises").as_posix(): f.read_bytes() for f in new.rglob("*.py")}
    stubs = {f"{name}.py": course.stub(name) for name in course.names}
    assert files == stubs | {
        "relu.py": b"from utils import cut",
        "utils/cut.py": b"cut = 1",
        "sgd.py": b"old = 1",
        ".backups/sgd.1.py": b"new = 1",
    }
    assert main(["init", str(new), "--from", str(tmp_path / "nowhere")]) == 2


def test_a_workbook_finds_the_course_that_it_was_written_from(tmp_path):
    own = write(
        tmp_path / "我的 course", {"course.toml": b'[[chapter]]\nname="a"\nexercises=["relu"]'}
    )
    assert main(["init", str(tmp_path / "new"), "--course", str(own)]) == 0
    assert find_course(above=tmp_path / "new/exercises") == find_course(own)
