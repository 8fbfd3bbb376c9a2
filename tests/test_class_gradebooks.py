"""Spreadsheets, in and out."""

import csv
import io

import pytest

from grader.classroom.gradebooks import read_gradebook
from grader.classroom.marks import Marks
from grader.classroom.spreadsheets import as_text, grades_csv
from grader.errors import UsageError
from grader.intake.layouts import Owner
from grader.intake.roster import Student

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
def fill(tmp_path):
    def fill(text, scores, assignment=None, encoding="utf-8"):
        """The filled rows, the notes, and the ids of the absent."""
        path = tmp_path / "export.csv"
        path.write_bytes(text.encode(encoding))
        book = read_gradebook(path, assignment)
        book.match([Student(owner.label, owner, []) for owner in scores])
        notes = [book.fill(Marks("", "", s, [], key=o.label), NAMES) for o, s in scores.items()]
        return table(book.to_csv()), notes, [person.id for person in book.absent()]

    return fill


def on_canvas(id):
    return Owner("Canvas", "张伟", id)


def resaved(text, delimiter):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([*table(text.encode()), ["", "", ""]])
    return out.getvalue()


@pytest.mark.parametrize(
    ("delimiter", "encoding"), [(",", "utf-8"), (";", "utf-8-sig"), (",", "gbk"), ("\t", "utf-16")]
)
def test_canvas_is_scaled_and_otherwise_unchanged(fill, delimiter, encoding):
    text = resaved(CANVAS, delimiter)
    rows, notes, absent = fill(text, {on_canvas("31"): [10, 6.5]}, "week 1", encoding)
    expected = table(CANVAS.replace("-1.00,,", "-1.00,41.25,").replace("=1+1", "'=1+1").encode())
    assert (rows, notes, absent) == (expected, [None], ["32", "33"])


def test_grades_already_there_are_not_lost_silently(fill):
    scores = {on_canvas("31"): [10, None], on_canvas("32"): [10, 10], on_canvas("33"): [0, 0]}
    rows, notes, _ = fill(CANVAS, scores | {on_canvas("99"): [1, 1]}, "Week 1 (8)")
    assert [row[6] for row in rows[3:]] == ["", "50", "EX"]
    assert [note and note.split()[0] for note in notes] == [None, "Replaces", "Excused", "Not"]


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
    scores = {Owner("folder", "ZW1"): [10, 0], Owner("folder", "张, 伟"): [10, 10]}
    rows, notes, _ = fill(CANVAS, scores, "Week 1")
    assert [row[6] for row in rows[3:5]] == ["25", "12.00"]
    assert notes[1].startswith("Not entered")


def test_moodle_gets_a_grade_and_a_comment_unless_one_is_written(fill):
    scores = {Owner("Moodle", "Ann Lee", "31"): [10, 5], Owner("Moodle", "Bo Li", "32"): [0, 0]}
    rows, _, _ = fill(MOODLE, scores)
    assert [[row[4], *row[8:]] for row in rows[1:]] == [
        ["75", "-", "Gradlings: sgd 10/10, softmax 5/10"],
        ["0", "-", "Well done"],
    ]


@pytest.mark.parametrize(
    ("text", "encoding", "grade"),
    [
        ("标识符,姓名,状态,成绩,最高成绩,可改\n参与者31,李,已提交,,30.00,是\n", "gbk", "22.5"),
        (
            "ID;Name;Status;Bewertung;Bestwertung\nTeilnehmer/in31;Jörg;;30;30,00\n",
            "cp1252",
            "22,5",
        ),
    ],
)
def test_moodle_in_other_languages(fill, text, encoding, grade):
    rows, _, _ = fill(text, {Owner("Moodle", "", "31"): [10, 5]}, encoding=encoding)
    assert rows[1][3] == grade
    assert rows[1][1] in ("李", "Jörg")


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


def test_grades_csv_opens_in_excel():
    everyone = [
        Marks("张伟", "31", [10, 6.5], [], late=True),
        Marks("=cmd()", "@x", [10, None], ["+a.pdf", "b;=A1"]),
    ]
    data = grades_csv(NAMES, everyone)
    assert data.startswith(b"\xef\xbb\xbf")
    assert table(data) == [
        ["student", "id", "sgd", "softmax", "total", "late", "notes"],
        ["张伟", "31", "10", "6.5", "16.5", "yes", ""],
        ["'=cmd()", "'@x", "10", "", "", "", "'+a.pdf b;'=A1"],
    ]
