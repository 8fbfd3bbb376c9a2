"""Spreadsheets, in and out."""

import csv
import io
import re

import pytest
from class_downloads import as_written, judge_with, rows, run, unzipped, worth, write

from grader.classroom.spreadsheets import as_text
from grader.errors import UsageError
from grader.results import ExerciseResult

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Week 1 (8),Final Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,50.00,(read only)
"张, 伟",31,007,zw1,一班,-1.00,,80
"张, 伟",32,008,zw2,一班,4.00,12.00,70
=1+1,33,009,eq,一班,3.00,EX,60
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,\
Last modified (submission),Last modified (grade),Feedback comments
Participant 31,Ann Lee,a@example.org,Submitted,,100.00,Yes,-,-,
Participant 32,Bo Li,b@example.org,Submitted,,100.00,Yes,-,-,Well done
"""
NAMES = ["sgd", "softmax"]


def table(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.fixture
def fill(tmp_path, monkeypatch):
    def verdict(task):
        is_broken = task.files[task.name] == worth(None)
        return ExerciseResult(task.name, "error", None) if is_broken else as_written(task)

    judge_with(monkeypatch, verdict)

    def fill(text, scores, assignment=None, encoding="utf-8", **changes):
        """The filled rows, and the rows of grades.csv. `scores` is by the start of a path."""
        path, out = tmp_path / "export.csv", tmp_path / "out"
        path.write_bytes(text.encode(encoding))
        files = {
            f"{start}{name}.py": worth(score)
            for start, both in scores.items()
            for name, score in zip(NAMES, both, strict=True)
        }
        download = write(tmp_path / "class.zip", files)
        run(download, out, NAMES, gradebook=path, assignment=assignment, **changes)
        return table((out / "gradebook.csv").read_bytes()), rows(out / "grades.csv")

    return fill


def on_canvas(id, name="张伟"):
    return f"{name}_{id}_9{id}_"


def on_moodle(id, name):
    return f"{name}_{id}_assignsubmission_file/"


def resaved(text, delimiter):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([*table(text.encode()), ["", "", ""]])
    return out.getvalue()


@pytest.mark.parametrize(
    ("delimiter", "encoding"), [(",", "utf-8"), (";", "utf-8-sig"), (",", "gbk"), ("\t", "utf-16")]
)
def test_canvas_gets_only_who_they_are_and_this_assignment(fill, delimiter, encoding):
    filled, grades = fill(
        resaved(CANVAS, delimiter), {on_canvas("31"): [10, 6.5]}, "week 1", encoding
    )
    expected = table(CANVAS.replace("-1.00,,", "-1.00,41.25,").replace("=1+1", "'=1+1").encode())
    assert filled == [[*row[:5], row[6]] for row in expected]
    assert [(row["student"], row["total"]) for row in grades] == [
        ("张, 伟", "16.5"),
        ("张, 伟", ""),
        ("'=1+1", ""),
    ]


@pytest.mark.parametrize(
    ("replace", "cell", "note"), [(False, "12.00", "has 12.00"), (True, "50", "Replaces 12.00")]
)
def test_grades_already_there_are_replaced_only_when_asked(fill, replace, cell, note):
    scores = {on_canvas("31"): [10, None], on_canvas("32"): [10, 10], on_canvas("33"): [0, 0]}
    filled, grades = fill(
        CANVAS, scores | {on_canvas("99"): [1, 1]}, "Week 1 (8)", replace_grades=replace
    )
    assert [row[-1] for row in filled[3:]] == ["", cell, "EX"]
    for row, words in zip(grades, ["broke", note, "Excused", "Not entered"], strict=True):
        assert words in row["notes"]


def test_a_cell_is_ours_only_while_it_holds_what_we_last_wrote(fill):
    def cell_after(exported, score):
        export = f"Student,ID,Section,HW (8)\nLi,31,A,{exported}\n"
        return fill(export, {on_canvas("31", "li"): [score, 0]})[0][1][-1]

    assert cell_after("", 5) == "5"
    assert cell_after("5.00", 6) == "6"
    assert cell_after("5.00", 7) == "7"  # the same export again
    assert cell_after("7.00", 8) == "8"
    assert cell_after("5.00", 9) == "5.00"  # regraded, to what we once gave
    assert cell_after("5.00", 5) == "5.00"
    assert cell_after("5.00", 4) == "5.00"  # agreeing with it did not make it ours


TEAMS = """\
Identifier,Full name,Status,Group,Grade,Maximum Grade
Participant 5,Ann Lee,,Team A/1,,20.00
Participant 6,Bo Li,,Team A/1,,20.00
Participant 7,Cy Wu,,Team B,,20.00
Participant 8,Di Ng,,Team B,,20.00
Participant 10,Ed Ho,,Default group,,20.00
Participant 11,Flo Oz,,Team C,,20.00
"""
BY_TEAMS = {
    on_moodle(7, "Team A1"): [10, 10],
    on_moodle(9, "Team B"): [1, 2],
    "Default group_assignsubmission_file/": [2, 2],
}


@pytest.mark.parametrize("header", ["Status,Group,Grade", "Status,Gruppe,Bewertung"])
def test_a_moodle_teams_mark_and_feedback_go_to_its_members(fill, tmp_path, header):
    filled, grades = fill(TEAMS.replace("Status,Group,Grade", header), BY_TEAMS)
    assert [row[4] for row in filled[1:]] == ["20", "20", "3", "3", "4", ""]
    assert {row["id"]: row["total"] for row in grades}["7"] == "3"
    returned = unzipped(tmp_path / "out/feedback.zip")
    totals = {
        name.split("_")[1]: page.split(b"<b>")[1].split()[0] for name, page in returned.items()
    }
    # 7 could mean Team A or Cy, by Moodle's version. 9 is Team B.
    assert totals == {"5": b"20", "6": b"20", "8": b"3", "9": b"3", "10": b"4"}


def test_a_moodle_team_without_known_members_is_entered_for_no_one(fill, tmp_path):
    bare = io.StringIO()
    csv.writer(bare).writerows([*row[:3], *row[4:]] for row in table(TEAMS.encode()))
    filled, grades = fill(bare.getvalue(), BY_TEAMS)
    assert {row[3] for row in filled[1:]} == {""}
    assert "its participant 7 is Cy Wu" in grades[1]["notes"]
    assert not any("_7_" in name for name in unzipped(tmp_path / "out/feedback.zip"))


def test_a_canvas_groups_mark_goes_to_the_members_that_are_known(fill, tmp_path):
    export = "Student,ID,Section,HW (8)\nAnn,31,A,\nBo,32,A,\nCy,33,A,\n"
    scores = {on_canvas("32", "teama"): [10, 5]}
    filled, grades = fill(export, scores)
    assert [row[-1] for row in filled[1:]] == ["", "15", ""] and "--groups" in grades[0]["notes"]
    roster = b"name,canvas_user_id,group_name\nAnn,31,Team A\nBo,32,Team A\nCy,33,Team B\n"
    filled, _ = fill(export, scores, groups=write(tmp_path, {"g.csv": roster}) / "g.csv")
    assert [row[-1] for row in filled[1:]] == ["15", "15", ""]
    assert list(unzipped(tmp_path / "out/feedback.zip")) == ["teama_32_932_sgd.py"]


@pytest.mark.parametrize(
    ("status", "grade"),
    [
        ("Submitted for grading - 2 days 3 hours late -  - ", "70"),
        ("Submitted for grading - 2 days late", "80"),
        ("Submitted for grading - 1 min 5 secs late - Graded", "90"),
        ("Submitted for grading - 1 year 2 days late", "0"),
        ("Submitted for grading - Extension granted until: 8 January 2027", "100"),
        ("Draft (not submitted) - Assignment is overdue by: 2 days", "100"),
    ],
)
def test_moodle_says_how_late(fill, status, grade):
    text = MOODLE.replace("Submitted", status, 1)
    assert fill(text, {on_moodle(31, "Ann Lee"): [10, 10]}, late_penalty=10)[0][1][4] == grade


def test_a_status_that_cannot_be_read_is_no_pardon(fill):
    text = (
        "ID,Name,Status,Bewertung,Bestwertung\nT31,Jo,Abgegeben - 2 Tage später,,20\nT32,Al,Ja,,20"
    )
    scores = {on_moodle(31, "Jo"): [10, 10], on_moodle(32, "Al"): [10, 10]}
    filled, grades = fill(text, scores, late_penalty=10)
    assert [row[3] for row in filled[1:]] == ["", "20"] and "days_late" in grades[1]["notes"]


@pytest.mark.parametrize(
    ("text", "assignment", "last_row"),
    [
        ("Student,ID,Section,HW (8)\nLi,31,A,\n", None, ["Li", "31", "A", "15"]),
        ("Student,ID,Section\nLi,31,A\n", "HW", ["Li", "31", "A", "15"]),
        ("LastName,FirstName,ID,Section,HW\nLi,Bo,31,A\n", "HW", ["Li", "Bo", "31", "A", "15"]),
        ("学生;ID;班级;作业 (8)\n满分;;;10,00\n李;31;A;\n", "作业", ["李", "31", "A", "7,5"]),
        (
            'Student,ID,Section,HW (8)\nPoints,,,"1,000.00"\nLi,31,A,',
            None,
            ["Li", "31", "A", "750"],
        ),
    ],
)
def test_other_shapes_of_canvas_export(fill, text, assignment, last_row):
    assert fill(text, {on_canvas("31"): [10, 5]}, assignment)[0][-1] == last_row


def test_folders_match_by_any_id_but_never_by_a_shared_name(fill):
    filled, grades = fill(CANVAS, {"ZW1/": [10, 0], "张, 伟/": [10, 10]}, "Week 1")
    assert [row[-1] for row in filled[3:5]] == ["25", "12.00"]
    assert grades[1]["notes"].startswith("Not entered")


def test_moodle_gets_a_grade_and_a_comment_unless_one_is_written(fill):
    scores = {on_moodle(31, "Lee Ann"): [10, 5], on_moodle(32, "Bo Li"): [0, 0]}
    assert [[row[4], *row[8:]] for row in fill(MOODLE, scores)[0][1:]] == [
        ["75", "-", "Gradlings: sgd 10/10, softmax 5/10"],
        ["0", "-", "Well done"],
    ]


@pytest.mark.parametrize(
    ("text", "encoding", "grade"),
    [
        ("标识符,姓名,状态,成绩,最高成绩,可改\n参与者31,李,已提交,,30.00,是\n", "gbk", "22.5"),
        ("識別碼,全名,狀態,成績,最高成績\n參與者31,陳大文,已繳交,,30.00\n", "big5", "22.5"),
        ("Номер;Имя;Статус;Оценка;Максимум\nУчастник31;Иванов Иван;;;30,00\n", "cp1251", "22,5"),
        (
            "ID;Name;Status;Bewertung;Bestwertung\nTeilnehmer/in31;Jörg;;;30,00\n",
            "cp1252",
            "22,5",
        ),
    ],
)
def test_moodle_in_other_languages(fill, text, encoding, grade):
    name = re.search("31[,;](.*?)[,;]", text)[1]
    row = fill(text, {on_moodle(31, name): [10, 5]}, encoding=encoding)[0][1]
    assert (row[1], row[3]) == (name, grade)


@pytest.mark.parametrize(
    ("text", "assignment", "cause"),
    [
        (CANVAS, None, r"--assignment: 'Quiz \(7\)', 'Week 1 \(8\)'"),
        (CANVAS, "Week 2", "No columns are called 'Week 2'"),
        (CANVAS.replace("Quiz", "Week 1"), "Week 1", "2 columns"),
        (CANVAS, "Final Score", "not an assignment"),
        (CANVAS, "SIS User ID", "not an assignment"),
        (CANVAS.replace(",31,", ",41,"), "Week 1", "No one in this Canvas gradebook"),
        (MOODLE.replace("Maximum Grade", "Scale"), None, "graded on a scale"),
        (MOODLE.replace("100.00", "n/a", 1), None, "same number in every row"),
        ("PK\x03\x04", None, "CSV UTF-8"),
        ("", None, "neither"),
        ("name,mark,note\nLi,A,\n", None, "neither"),
        ('Student,ID,Section\n"Li,31,A\n', None, "not valid CSV"),
    ],
)
def test_a_gradebook_that_cannot_be_filled_names_the_cause(fill, text, assignment, cause):
    with pytest.raises(UsageError, match=cause):
        fill(text, {on_canvas("31"): [10, 10]}, assignment)


@pytest.mark.parametrize("cell", ["=A1", "+A1", "-1+A1", "@SUM(A1)", " =A1", "\t=A1", "\r=A1"])
def test_a_formula_stays_text(cell):
    assert as_text(cell) == f"'{cell}"


def test_grades_csv_opens_in_excel(tmp_path, monkeypatch):
    judge_with(monkeypatch, as_written)
    files = {"张伟_LATE_31_901_sgd.py": worth(6.5), "=cmd()_32_902_b;=A1": b""}
    run(write(tmp_path / "c.zip", files), tmp_path / "out", ["sgd"])
    data = (tmp_path / "out/grades.csv").read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")
    header, formula, late = table(data)
    assert header == ["student", "id", "sgd", "total", "late", "notes"]
    assert late == ["张伟", "31", "6.5", "6.5", "yes", ""]
    assert formula[0] == "'=cmd()" and "b;'=A1" in formula[-1]
