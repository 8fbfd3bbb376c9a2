"""`grade class` from end to end."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from class_downloads import (
    OVERFLOWS,
    RIGHT,
    ROOT,
    as_written,
    judge_with,
    rows,
    run,
    snapshot,
    text,
    unzipped,
    worth,
    write,
    zipped,
)

from grader import sources
from grader.classroom import grading, pages
from grader.classroom.outputs import open_outputs
from grader.errors import UsageError
from grader.messages import Message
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


def passes(task):
    return ExerciseResult(task.name, "passed", 10)


def test_what_to_teach_again_is_grouped_by_mistake_and_by_behaviour(tmp_path, monkeypatch):
    def failure(name="values", mistake=None, got=None):
        message = Message("It is `wrong`.")
        check = CheckResult(name, "value", "failed", Message("Adds up."), message, "f(1)", got=got)
        check.mistake, check.mistake_id = mistake, mistake and mistake.id
        return check

    def factor(number):
        return failure(mistake=Message("Always {factor} times `x`.", factor=number))

    failures = {
        **{"ann": [factor(2), failure("more", got="1")], "bo": [factor(2)], "cy": [factor(0.5)]},
        **{name: [failure(got="7")] for name in ("di", "ed", "flo", "gus")},
        **{name: [failure(got=name)] for name in ("hal", "ivy")},
        **{name: [failure("file_runs", Message("Save it."))] for name in ("jo", "kim")},
    }

    def fails(task):
        return ExerciseResult(task.name, "failed", checks=failures[task.files["softmax"].decode()])

    judge_with(monkeypatch, fails)
    run(write(tmp_path / "c", {f"{n}/softmax.py": n.encode() for n in failures}), tmp_path / "out")
    section = text(tmp_path / "out/report.html").split('id="mistakes"')[1].split("</table>")[0]
    alike, named, loners = lessons = section.split("<tr>")[2:]
    who = [" ".join(re.findall(r">(\w+)</a>", lesson)) for lesson in lessons]
    assert who == ["di ed flo gus", "ann bo cy", "hal ivy"]
    assert "<pre>7</pre>" in alike and "their own way" in loners
    assert "Always 2 times <code>x</code>." in named and "For 1: Always 0.5" in named


def test_feedback_says_what_each_failure_and_the_skipped_checks_cost(tmp_path, monkeypatch):
    checks = [
        CheckResult("a", "value", "passed", points=1.5, max_points=2),
        CheckResult("b", "value", "failed", message=Message("Use `<b>`."), max_points=3),
        CheckResult("c", "value", "skipped", max_points=5),
    ]
    notes = [Message("Line 3 was passed over.")]
    judge_with(
        monkeypatch, lambda t: ExerciseResult(t.name, "failed", 1.5, 10, checks, notes=notes)
    )
    run(write(tmp_path / "c", {"a_31_901_softmax.py": RIGHT}), tmp_path / "o", points="softmax=20")
    page = text(tmp_path / "o/feedback/a_31.html")
    assert "<code>&lt;b&gt;</code>" in page and "`" not in page
    for each in (page, unzipped(tmp_path / "o/feedback.zip")["a_31_901_softmax.py"].decode()):
        for said in (
            "3 of 20",
            "holds back 1 ",
            "cost 6 of the 20",
            "not run",
            "cost 10 of the 20",
            *notes,
        ):
            assert said in each


def test_a_zero_from_loading_has_a_note_and_advice(tmp_path):
    files = {"ann/softmax.py": b"def softmax(X:\n", "bo/scan.pdf": b"", "di/softmax.py": OVERFLOWS}
    files["cy/softmax.py"] = b"from mine import f\ndef softmax(X):\n    return f(X)\n"
    run(write(tmp_path / "c", files), tmp_path / "out")
    notes = {row["student"]: row["notes"] for row in rows(tmp_path / "out/grades.csv")}
    assert "SyntaxError" in notes["ann"] and "No code was found for softmax" in notes["bo"]
    assert "'mine'" in notes["cy"] and notes["di"] == ""
    advised = [name for name in notes if ".ipynb" in text(tmp_path / f"out/feedback/{name}.html")]
    assert advised == ["ann", "bo", "cy"]


@pytest.mark.parametrize(
    ("module", "function", "total"),
    [
        (grading, "Submission", ""),
        (grading, "screen", ""),
        (pages, "feedback_page", "7"),
        (pages, "student_section", "7"),
    ],
)
def test_whatever_goes_wrong_with_one_touches_no_other(
    tmp_path, monkeypatch, module, function, total
):
    real, calls = getattr(module, function), []

    def breaks_once(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            raise RecursionError
        return real(*arguments)

    monkeypatch.setattr(module, function, breaks_once)
    judge_with(monkeypatch, as_written)
    files = {f"{name}/softmax.py": worth(7) for name in ("ann", "bo", "cy")}
    assert run(write(tmp_path / "c", files), tmp_path / "out") == 3
    grades = [(row["total"], bool(row["notes"])) for row in rows(tmp_path / "out/grades.csv")]
    assert grades == [("7", False), (total, True), ("7", False)]


def test_names_need_no_locale_that_can_spell_them(tmp_path):
    write(tmp_path / "c.zip", {"José/a.pdf": b"", "张伟/softmax.py": b"def softmax(:"})
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "grader", "class", "c.zip", "--out=out", "--only=softmax"]
    for _ in range(2):
        subprocess.run(command, cwd=tmp_path, env=env, check=True)
    assert sorted(file.stem for file in tmp_path.glob("out/*/*.html")) == ["José", "张伟"]


def test_the_seed_is_secret_and_kept_with_the_other_terms(tmp_path, monkeypatch):
    used = []

    def grade(tasks, options, **_):
        used.append((options.seed, options.examples, options.course.folder))
        return map(as_written, tasks)

    monkeypatch.setattr("grader.classroom.run.grade", grade)
    own = write(tmp_path / "own", {"course.toml": b'[[chapter]]\nname="a"\nexercises=["softmax"]'})
    path = write(tmp_path / "c", {"ann_LATE_31_901_softmax.py": worth(5)})
    terms = {"points": "softmax=40", "late_penalty": 10, "examples": 7, "course": own}
    run(path, tmp_path / "one", seed=None, **terms)
    run(path, tmp_path / "one", [], seed=None)
    run(path, tmp_path / "two", seed=None)
    run(path, tmp_path / "two", seed=5)
    run(path, tmp_path / "two", seed=None)
    seed = used[0][0]
    assert used[0] == used[1] == (seed, 7, own) and 2**32 < used[2][0] != seed
    assert used[3][0] == used[4][0] == 5
    assert rows(tmp_path / "one/grades.csv")[0]["total"] == "18"
    returned = [*unzipped(tmp_path / "one/feedback.zip").values()]
    for content in (*returned, *snapshot(tmp_path / "one/feedback").values()):
        assert str(seed).encode() not in content and b"seed" not in content


def test_each_edit_by_hand_is_kept_once(tmp_path, monkeypatch, capsys):
    judge_with(monkeypatch, as_written)
    out, path = tmp_path / "out", tmp_path / "c"
    run(write(path, {"ann/softmax.py": worth(5), "bo/softmax.py": worth(5)}), out)
    edits = {"grades.csv": b"mine", "feedback/ann.html": b"Good!", "feedback/bo.html": b"Bye"}
    shutil.rmtree(path / "bo")
    write(out, edits)
    run(path, out)
    assert "adjustments.csv" in capsys.readouterr().out
    run(write(path, {"ann/softmax.py": worth(6)}), out)
    assert "by hand" not in capsys.readouterr().out
    write(out, {"grades.csv": b"again"})
    run(path, out)
    kept = {f"1/{name}": content for name, content in edits.items()} | {"2/grades.csv": b"again"}
    assert snapshot(out / "edited") == kept


def test_a_second_run_on_the_same_folder_is_refused(tmp_path):
    path = write(tmp_path / "c", {"ann/a.pdf": b""})
    with open_outputs(tmp_path / "out", inputs=[]), pytest.raises(UsageError, match="Another"):
        run(path, tmp_path / "out")
    assert run(path, tmp_path / "out") == 0


def test_results_of_the_first_release_are_taken_over_without_loss(tmp_path, monkeypatch, capsys):
    """It gave Ann 10 and Bo 0 of 10, in a column of 20 points. Bo's has since been regraded."""
    shutil.unpack_archive(ROOT / "tests/data/results-0.1.0.zip", tmp_path)
    out, export = tmp_path / "results", tmp_path / "export.csv"
    export.write_bytes((out / "gradebook.csv").read_bytes().replace(b"3,0", b"3,6"))
    before = {name: content for name, content in snapshot(out).items() if name[0] != "."}
    judge_with(monkeypatch, lambda task: ExerciseResult(task.name, "failed", 5))
    assert run(tmp_path / "c", out, [], seed=None, gradebook=export, assignment="Week 1") == 0
    assert snapshot(out / "edited/1") == before
    assert [row["Week 1 (8)"] for row in rows(out / "gradebook.csv")] == ["20", "10", "6", ""]
    assert "Lee, Ann (leeann_31): 10 -> 5" in capsys.readouterr().out
    assert json.loads(text(out / "results/libo_32.json"))["seed"] > 2**32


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
        *["adjustments.csv", "feedback.zip", "ledger.json"],
        *["previous/feedback/ann.html", "previous/results/ann.json", "previous/gradebook.csv"],
    }


@pytest.mark.parametrize("stop", [KeyboardInterrupt, UsageError])
@pytest.mark.parametrize("at", [RIGHT, OVERFLOWS], ids=["first", "second"])
def test_a_stopped_run_leaves_the_outputs_whole(tmp_path, monkeypatch, stop, at):
    path = write(tmp_path / "c", {"ann/softmax.py": RIGHT, "bo/softmax.py": OVERFLOWS})
    judge_with(monkeypatch, passes)
    run(path, tmp_path / "out")
    before = snapshot(tmp_path / "out")
    del before[".written"]

    def stops(task):
        if task.files["softmax"] == at:
            raise stop
        return passes(task)

    judge_with(monkeypatch, stops)
    with pytest.raises(stop):
        run(path, tmp_path / "out")
    assert {n: c for n, c in snapshot(tmp_path / "out").items() if n != ".written"} == before


def test_late_work_is_all_that_a_second_run_grades(tmp_path):
    log = tmp_path / "log"

    def hand_in(name):
        code = f"def softmax(X):\n    open({str(log)!r}, 'a').write('{name} ')\n".encode()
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
        ("out", {"points": "softmax=-1"}, "NAME=NUMBER"),
        ("out", {"points": "softmax"}, "NAME=NUMBER"),
        ("out", {"points": "sofmax=3"}, "Did you mean softmax"),
        ("out", {"points": "relu=3"}, "--only leaves out"),
        ("out", {"points": "softmax=0"}, "worth nothing"),
    ],
)
def test_bad_usage_changes_nothing(tmp_path, monkeypatch, out, changes, cause):
    files = {"c/ann/softmax.py": RIGHT, "grades.csv": b"mine"}
    monkeypatch.chdir(write(tmp_path, files))
    with pytest.raises(UsageError, match=cause):
        run(Path("c"), Path(out), **changes)
    assert snapshot(tmp_path) == files and not Path("out").exists()
