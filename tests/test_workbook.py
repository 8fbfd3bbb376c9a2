"""`grade init`, `grade reset`, `grade hint` and `grade stubs` never cost anyone their work."""

from samples import NAIVE_SOFTMAX, save

from grader.cli import main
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


def test_hints_start_from_the_mistake_and_come_one_at_a_time(workbook, run):
    save(workbook, softmax=NAIVE_SOFTMAX)
    said = [" ".join(run("grader", "hint", "softmax", cwd=workbook).stdout.split()) for _ in "123"]
    first, second, *_ = course.hints("softmax")
    assert ["exp overflows" in text for text in said] == [True, False, False]
    assert [first in text for text in said] == [False, True, False]
    assert [second in text for text in said] == [False, False, True]
