"""`grade class` from end to end."""

import html
import json
from pathlib import Path

import pytest
from class_downloads import OVERFLOWS, RIGHT, rows, run, write, zipped

from grader import sources
from grader.classroom import run as classroom
from grader.errors import UsageError
from grader.results import CheckResult, ExerciseResult

HOSTILE = "<img src=x onerror=alert(1)>"
RAISES = f"""\
def softmax(X):
    print("</script>{HOSTILE}")
    raise ValueError("<!--{HOSTILE}\\x1b[2J")
""".encode()


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    files = {
        "annabel_31_901_softmax.py": RIGHT,
        "boris_LATE_32_902_softmax.py": OVERFLOWS,
        "张伟_33_903_softmax.py": OVERFLOWS,
        f"{HOSTILE}_34_904_softmax.py": RAISES,
        f"{HOSTILE}_34_905_{HOSTILE}.pdf": b"",
        "doubt_35_906_a.zip": zipped({"softmax.py": RIGHT, "softmax (1).py": OVERFLOWS}),
        "either_36_907_a.zip": zipped({"softmax.py": RIGHT, "softmax (1).py": RIGHT + b"# new\n"}),
        f"{HOSTILE}.txt": b"",
    }
    export = folder / "export.csv"
    people = "".join(f"Person {id},{id},A,\n" for id in range(31, 38))
    export.write_text(
        f"Student,ID,Section,HW (8)\nPoints Possible,,,20\n{people}", encoding="utf-8"
    )
    assert run(write(folder / "class.zip", files), folder / "out", gradebook=export) == 0
    return folder / "out"


def text(path):
    return path.read_text(encoding="utf-8")


def test_every_output_gives_the_same_marks(out):
    grades = {row["id"]: row for row in rows(out / "grades.csv")}
    book = {row["ID"]: row["HW (8)"] for row in rows(out / "gradebook.csv")}
    score = json.loads(text(out / "results/boris_32.json"))["score"]
    assert 0 < score < 10
    assert (float(grades["32"]["total"]), float(book["32"])) == (score, 2 * score)
    assert (grades["32"]["late"], grades["31"]["late"], book["31"]) == ("yes", "", "20")
    assert (grades["37"]["notes"], book["37"]) == ("Handed in nothing.", "")


def test_of_two_answers_neither_is_guessed(out):
    grades = {row["student"]: row for row in rows(out / "grades.csv")}
    assert grades["doubt"]["softmax"] == grades["doubt"]["total"] == ""
    assert "10 with a.zip/softmax.py" in grades["doubt"]["notes"]
    assert grades["either"]["total"] == "10"


def test_the_report_names_who_made_the_commonest_mistake(out):
    checks = json.loads(text(out / "results/boris_32.json"))["exercises"][0]["checks"]
    mistake = next(check["mistake"] for check in checks if check["mistake"])
    section = text(out / "report.html").split('id="mistakes"')[1].split("</table>")[0]
    row = next(row for row in html.unescape(section).split("<tr>") if mistake in row)
    assert "boris" in row and "张伟" in row and "annabel" not in row


def test_only_the_report_holds_the_solution_or_other_students(out):
    line = sources.without_docstrings(RIGHT).strip().splitlines()[-1].strip()
    report = html.unescape(text(out / "report.html"))
    assert line in report.split('id="solution/softmax"')[1].split("</template>")[0]
    feedback = html.unescape(text(out / "feedback/boris_32.html"))
    assert "boris" in feedback
    assert not any(secret in feedback for secret in [line, "annabel", "张伟"])


def test_html_from_a_student_stays_text(out):
    (feedback,) = (out / "feedback").glob("*_34.html")
    for page in map(text, [feedback, out / "report.html"]):
        assert "&lt;/script&gt;&lt;img src=x" in page and "&lt;!--&lt;img" in page
        assert not any(markup in page for markup in ["<img", "<!--", "\x1b"])


def judge_with(monkeypatch, verdict):
    def grade(tasks, **_):
        return (verdict(task) for task in tasks)

    monkeypatch.setattr(classroom, "grade", grade)


def passes(task):
    return ExerciseResult(task.name, "passed", 10)


def test_mistakes_that_differ_only_in_a_number_are_one(tmp_path, monkeypatch):
    said = {
        "ann": ["Always 0.5 times the right one.", "Always 2 times the right one."],
        "bo": ["Always 2 times the right one."],
        "cy": ["Always -1.2e-05 times the right one."],
        "di": ["You force float32."],
        "ed": ["You force float64."],
    }

    def fails(task):
        mistakes = said[task.files["softmax"].decode()]
        checks = [CheckResult("a", "value", "failed", mistake=each) for each in mistakes]
        return ExerciseResult(task.name, "failed", checks=checks)

    judge_with(monkeypatch, fails)
    run(write(tmp_path / "c", {f"{n}/softmax.py": n.encode() for n in said}), tmp_path / "out")
    section = text(tmp_path / "out/report.html").split('id="mistakes"')[1].split("</table>")[0]
    factor, *others = section.split("<tr>")[2:]
    assert ">3</td>" in factor and "Always 2 or 0.5 or -1.2e-05 times the right one." in factor
    assert len(others) == 2


def snapshot(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_fault_of_the_grader_is_no_zero(tmp_path, monkeypatch, capsys):
    judge_with(monkeypatch, lambda task: ExerciseResult(task.name, "error", None, error="Oracle"))
    write(tmp_path, {"c/ann/softmax.py": RIGHT, "g.csv": b"Student,ID,Section,A (1)\nann,1,A,\n"})
    assert run(tmp_path / "c", tmp_path / "out", gradebook=tmp_path / "g.csv") == 3
    (row,) = rows(tmp_path / "out/grades.csv")
    assert row["softmax"] == row["total"] == rows(tmp_path / "out/gradebook.csv")[0]["A (1)"] == ""
    assert "grader itself broke" in row["notes"]
    assert "grader itself broke" in capsys.readouterr().out
    assert "Oracle" in text(tmp_path / "out/report.html")
    assert "Oracle" not in text(tmp_path / "out/feedback/ann.html")


def test_outputs_of_another_class_are_moved_aside(tmp_path, monkeypatch):
    judge_with(monkeypatch, passes)
    out = write(tmp_path / "out", {"feedback/mine.html": b"by the instructor"})
    write(tmp_path, {"g.csv": b"Student,ID,Section,A (1)\nann,1,A,\n"})
    run(write(tmp_path / "a", {"ann/softmax.py": RIGHT}), out, gradebook=tmp_path / "g.csv")
    run(write(tmp_path / "b", {"bo/softmax.py": RIGHT}), out)
    assert {name for name in snapshot(out) if not name.startswith(".")} == {
        *["grades.csv", "report.html", "feedback/bo.html", "results/bo.json", "feedback/mine.html"],
        *["previous/feedback/ann.html", "previous/results/ann.json", "previous/gradebook.csv"],
    }


@pytest.mark.parametrize("stop", [KeyboardInterrupt, UsageError])
@pytest.mark.parametrize("at", [RIGHT, OVERFLOWS], ids=["first", "second"])
def test_a_stopped_run_leaves_the_outputs_whole(tmp_path, monkeypatch, stop, at):
    path = write(tmp_path / "c", {"ann/softmax.py": RIGHT, "bo/softmax.py": OVERFLOWS})
    judge_with(monkeypatch, passes)
    run(path, tmp_path / "out")
    before = snapshot(tmp_path / "out")

    def stops(task):
        if task.files["softmax"] == at:
            raise stop
        return passes(task)

    judge_with(monkeypatch, stops)
    with pytest.raises(stop):
        run(path, tmp_path / "out")
    assert snapshot(tmp_path / "out") == before


def test_late_work_is_all_that_a_second_run_grades(tmp_path):
    log = tmp_path / "log"

    def hand_in(name):
        code = f"with open({str(log)!r}, 'a') as log: log.write('{name} ')\n".encode() + OVERFLOWS
        log.write_bytes(b"")
        run(write(tmp_path / "c", {f"{name}/softmax.py": code}), tmp_path / "c/out")
        return set(text(log).split())

    assert hand_in("ann") == {"ann"}
    assert hand_in("bo") == {"bo"}
    assert [row["student"] for row in rows(tmp_path / "c/out/grades.csv")] == ["ann", "bo"]


@pytest.mark.parametrize(
    ("out", "changes", "cause"),
    [
        ("c", {}, "written over"),
        ("grades.csv", {}, "must be a folder"),
        (".", {"gradebook": Path("grades.csv")}, "written over"),
        ("out", {"gradebook": Path("absent.csv")}, "Cannot read"),
        ("out", {"assignment": "HW"}, "add --gradebook"),
    ],
)
def test_bad_usage_changes_nothing(tmp_path, monkeypatch, out, changes, cause):
    files = {"c/ann/softmax.py": RIGHT, "grades.csv": b"mine"}
    monkeypatch.chdir(write(tmp_path, files))
    with pytest.raises(UsageError, match=cause):
        run(Path("c"), Path(out), **changes)
    assert snapshot(tmp_path) == files
