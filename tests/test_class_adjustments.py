"""The instructor's decisions, and the feedback that goes back."""

import ast
import io

import nbformat
import pytest
from class_downloads import (
    OVERFLOWS,
    as_written,
    judge_with,
    pack,
    rows,
    run,
    snapshot,
    text,
    unzipped,
    worth,
    write,
    zipped,
)

from grader.cli import main
from grader.errors import UsageError

HEADER = "student,exercise,score,days_late,comment\n"
EXPORT = """\
Student,ID,SIS User ID,Section,HW (8)
"Muñoz, José",31,0071,A,
"Li, Bo",32,0072,A,
"Li, Bo",33,0073,A,
"Wu, Cy",34,0074,A,
"""
FILES = {
    "muñozjosé_LATE_31_901_sgd.py": worth(5),
    "muñozjosé_LATE_31_902_softmax.py": worth(10),
    "libo_32_903_sgd.py": worth(10),
    "libo_33_904_sgd.py": worth(10),
}


@pytest.fixture
def adjust(tmp_path, monkeypatch):
    judge_with(monkeypatch, as_written)
    download, out = write(tmp_path / "c.zip", FILES), tmp_path / "out"
    write(tmp_path, {"export.csv": EXPORT.encode()})

    def adjust(lines=None, encoding="utf-8"):
        """Each student's total, by id."""
        if lines is not None:
            write(out, {"adjustments.csv": lines.encode(encoding)})
        terms = {"points": "sgd=20", "late_penalty": 50, "gradebook": tmp_path / "export.csv"}
        run(download, out, ["sgd", "softmax"], **terms)
        totals = {row["id"]: row["total"] for row in rows(out / "grades.csv")}
        assert totals == {row["ID"]: row["HW (8)"] for row in rows(out / "gradebook.csv")}
        return totals

    return adjust


@pytest.mark.parametrize(
    "who", ["muñozjosé_31", "31", "0071", "71", '"Muñoz, José"', "jose munoz", " MUÑOZJOSÉ "]
)
def test_a_student_may_be_named_in_any_way(adjust, who):
    assert adjust(f"{HEADER}{who},,,0,\n")["31"] == "20"


@pytest.mark.parametrize(
    ("lines", "encoding"),
    [
        (f'{HEADER}31,sgd,12.5,,"Très bien, <b>José</b>"\n31,,,0,\n', "utf-8-sig"),
        (
            "Week 1;;;;\r\nStudent;Exercise;Score;Days late;Comment\r\n;;;;\r\n"
            "Muñoz, José;SGD;12,5;0;Très bien, <b>José</b>\r\n",
            "cp1252",
        ),
        (
            "score\tstudent\tcomment\texercise\tdays_late\n"
            "12.50\t31\tTrès bien, <b>José</b>\tsgd\t0",
            "utf-16",
        ),
    ],
)
def test_a_decision_reaches_every_output_and_lasts(adjust, tmp_path, capsys, lines, encoding):
    out = tmp_path / "out"
    assert adjust() == {"31": "10", "32": "20", "33": "20", "34": ""}
    assert text(out / "adjustments.csv") == f"\ufeff{HEADER}"
    assert adjust(lines, encoding)["31"] == "22.5"
    assert "Muñoz, José (muñozjosé_31): 10 -> 22.5 (sgd 10 -> 12.5)" in capsys.readouterr().out
    assert adjust()["31"] == "22.5" and "->" not in capsys.readouterr().out
    assert (out / "adjustments.csv").read_bytes() == lines.encode(encoding)
    for page in ("report.html", "feedback/muñozjosé_31.html"):
        assert "Très bien, &lt;b&gt;José" in text(out / page) and "22.5 of 30" in text(out / page)
    assert "Très bien" in rows(out / "grades.csv")[2]["notes"]
    assert "Très bien" not in text(out / "feedback/libo_32.html")


def test_someone_who_handed_in_nothing_gets_only_a_mark_that_is_set(adjust):
    assert adjust(f"{HEADER}Cy Wu,,,3,Ill\n")["34"] == ""
    assert adjust(f"{HEADER}Cy Wu,sgd,15,,By email\n")["34"] == "15"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Nobody,sgd,1,,", "'Nobody' is no one's"),
        (",sgd,1,,", "'' is no one's"),
        ("Bo Li,sgd,1,,", "'libo_32' or 'libo_33'"),
        ("31,sgd,21,,", "from 0 to 20"),
        ("31,softmax,-1,,", "from 0 to 10"),
        ("31,softmax,nan,,", "from 0 to 10"),
        ("31,relu,1,,", "not one of sgd, softmax"),
        ("31,,1,,", "one exercise"),
        ("31,,,-2,", "days_late"),
        ("32,sgd,4,,", "an earlier line"),
        ("31,sgd,7,5,,Good", "in no column"),
    ],
)
def test_a_faulty_row_is_named_before_anything_changes(adjust, tmp_path, line, cause):
    adjust()
    lines = f'{HEADER}32,sgd,3,,"two\nlines"\n\n{line}\n'
    before = snapshot(tmp_path / "out") | {"adjustments.csv": lines.encode()}
    with pytest.raises(UsageError, match=f"adjustments.csv, line 5: .*{cause}"):
        adjust(lines)
    assert snapshot(tmp_path / "out") == before


def test_a_member_has_their_teams_decisions_and_keeps_their_own(tmp_path, monkeypatch):
    judge_with(monkeypatch, as_written)
    files = {
        "c/Team A_7_assignsubmission_file/softmax.py": worth(5),
        "w.csv": b"Identifier,Full name,Group,Grade\nP 1,Ann,Team A,\nP 2,Bo,Team A,\n",
        "out/adjustments.csv": f"{HEADER}Bo,softmax,2,,Absent\nTeam A,softmax,8,,Neat\n".encode(),
    }
    run(write(tmp_path, files) / "c", tmp_path / "out", gradebook=tmp_path / "w.csv")
    assert [row["Grade"] for row in rows(tmp_path / "out/gradebook.csv")] == ["8", "2"]
    pages = unzipped(tmp_path / "out/feedback.zip")
    said = {name.split("_")[0]: (b"Neat" in p, b"Absent" in p) for name, p in pages.items()}
    assert said == {"Team A": (True, False), "Ann": (True, False), "Bo": (True, True)}


def test_what_canvas_returns_opens_as_the_file_that_was_handed_in(tmp_path, monkeypatch, capsys):
    judge_with(monkeypatch, as_written)
    files = {
        "team_1_3001_9001_softmax.py": worth(4),
        "b_3002_9002_hw.ipynb": b"",
        "c_LATE_3003_9003_hw.zip": zipped({"softmax.py": worth(4)}),
        "c_LATE_3003_9004_scan.pdf": b"",
        "d_3004_9005_scan.pdf": b"",
        "e_3005_text.html": b"",
    }
    write(tmp_path / "out", {"adjustments.csv": f'{HEADER}3001,,,,"a\nimport os"'.encode()})
    run(write(tmp_path / "c.zip", files), tmp_path / "out")
    returned = unzipped(tmp_path / "out/feedback.zip")
    script = returned.pop("team1_3001_9001_softmax.py")
    assert ast.parse(script).body == [] and b"4 of 10" in script
    notebook = nbformat.reads(returned.pop("b_3002_9002_hw.ipynb"), 4)
    nbformat.validate(notebook)
    assert "0 of 10" in notebook.cells[0].source
    assert b"4 of 10" in unzipped(io.BytesIO(returned.pop("c_3003_9003_hw.zip")))["feedback.html"]
    assert list(returned) == ["d_3004_9005_scan.pdf.html"]
    assert "by hand: e_3005" in capsys.readouterr().out


def test_diff_finds_a_student_in_a_download(tmp_path, capsys):
    files = pack("moodle", 1, "José Muñoz", {"week 1.py": OVERFLOWS})[1]
    files |= pack("canvas", 2, "Bo Li", {"softmax.py": b"# Bo's"})[1]
    words = ["diff", "--dir", str(write(tmp_path / "c.zip", files)), "--unconfined", "--student"]
    assert main([*words, "munoz jose"]) == 1
    said = capsys.readouterr().out
    assert "- José Muñoz_3001: week 1.py" in said and "-     return X.exp() /" in said
    assert "behave differently" in said and "Bo's" not in said
    assert main([*words, "Cy"]) == 2
    assert "boli_3002" in capsys.readouterr().err
