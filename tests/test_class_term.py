"""A term, as an instructor lives it: nothing decided is lost, and no wrong mark is written."""

import csv
import re

import pytest
from class_downloads import judge_with, rows, unzipped, write

from grader.cli import main
from grader.results import ExerciseResult

SOLUTION = '''"""Doubling."""


def double(X):
    """Return twice X."""
    return {factor} * X
'''
CHECKS = '''\
from grader.kit import Part, expect_close, tensor

HINTS = ["Add it to itself."]
double = Part("double")


@double.check("value", basic=True, X=tensor("n", 1, 9))
def values(student, X):
    """Each entry is doubled."""
    expect_close(student.double(X), {factor} * X.double())
'''
NAMES = {31: "Lee, Ann", 32: "Li, Bo", 33: "Muñoz, José", 34: "Wu, Cy", 35: "Ng, Di"}


def exercise(factor):
    """Its files differ in length too, or Python might take them for those it has compiled."""
    files = {"solutions/double.py": SOLUTION, "checks/double.py": CHECKS}
    return {
        name: f"{text.format(factor=factor)}{'#' * factor}".encode() for name, text in files.items()
    }


class School:
    """An LMS: it packs a download and an export, and takes a filled gradebook and feedback."""

    def __init__(self, folder):
        self.folder = folder
        self.work, self.late = {}, set()
        self.grades, self.quiz = dict.fromkeys(NAMES, ""), dict.fromkeys(NAMES, "1")

    def export(self):
        code = {id: f"def double(X):\n    return {n} * X\n".encode() for id, n in self.work.items()}
        write(self.folder / "class.zip", {self.file_of(id): code[id] for id in code})
        with (self.folder / "export.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(self.table())

    def totals_returned(self):
        files = unzipped(self.folder / "out/feedback.zip")
        return {
            int(re.fullmatch(self.RETURNED, name)[1]): re.search(rb"([\d.]+) of 20 points", page)[1]
            for name, page in files.items()
        }


class Canvas(School):
    RETURNED = r"[^_]+_(\d+)_9\1_double\.py"

    def file_of(self, id):
        name = re.sub(r"\W", "", NAMES[id].lower())
        return f"{name}{'_LATE' * (id in self.late)}_{id}_9{id}_double.py"

    def table(self):
        yield "Student", "ID", "Section", "Quiz (7)", "Week 1 (8)"
        yield "Points Possible", "", "", "5.00", "100.00"
        yield from ((name, id, "A", self.quiz[id], self.grades[id]) for id, name in NAMES.items())

    def take(self):
        for row in rows(self.folder / "out/gradebook.csv")[1:]:
            id = int(row["ID"])
            self.grades[id] = row["Week 1 (8)"] and f"{float(row['Week 1 (8)']):.2f}"
            self.quiz[id] = row.get("Quiz (7)", self.quiz[id])


class Moodle(School):
    RETURNED = r"[^_]+_(\d+)_assignsubmission_file/feedback\.html"

    def file_of(self, id):
        return f"{NAMES[id]}_{id}_assignsubmission_file/double.py"

    def table(self):
        yield "Identifier", "Full name", "Status", "Grade", "Maximum Grade"
        for id, name in NAMES.items():
            status = "Submitted for grading" + " - 3 hours 5 mins late" * (id in self.late)
            yield f"Participant {id}", name, status, self.grades[id], "100.00"

    def take(self):
        for row in rows(self.folder / "out/gradebook.csv"):
            grade = row["Grade"] and f"{float(row['Grade']):.2f}"
            self.grades[int(row["Identifier"].split()[1])] = grade


@pytest.fixture(params=["with a stand-in judge", pytest.param("really", marks=pytest.mark.slow)])
def grade(request, tmp_path, monkeypatch, capsys, run):
    """Runs `grade class` in the course's folder, and returns what it said."""
    monkeypatch.chdir(tmp_path)

    def verdict(task):
        factor = task.files["double"].split()[-3].decode()
        is_right = f"{factor} * X" in (tmp_path / "checks/double.py").read_text("utf-8")
        return ExerciseResult("double", *(("passed", 10) if is_right else ("failed", 0)))

    def grade(*options):
        words = ["class", "class.zip", "--out=out", "--gradebook=export.csv", *options]
        if request.param == "really":
            done = run("grader", *words, "--assignment=Week 1", cwd=tmp_path)
            assert done.returncode == 0, done.stderr
            return done.stdout
        judge_with(monkeypatch, verdict)
        assert main([*words, "--assignment=Week 1"]) == 0
        return capsys.readouterr().out

    return grade


@pytest.mark.parametrize("lms", [Canvas, Moodle])
def test_a_term(tmp_path, grade, lms):
    manifest = b'[[chapter]]\nname = "week"\nexercises = ["double"]\n'
    write(tmp_path, {"course.toml": manifest} | exercise(factor=3))  # which is the author's fault
    school = lms(tmp_path)

    def marks_after(*options):
        school.export()
        said = grade(*options)
        school.quiz[31] += "0"  # which changes between the export and the import
        quiz = dict(school.quiz)
        school.take()
        assert school.quiz == quiz
        return [float(each) if each else None for each in school.grades.values()], said

    school.work = {31: 2, 32: 3, 33: 2}
    assert marks_after("--points=double=20", "--late-penalty=25")[0] == [0, 100, 0, None, None]

    decisions = "Ann Lee,double,18,,Seen in office hours\n35,,,0,\n"
    with (tmp_path / "out/adjustments.csv").open("a", encoding="utf-8") as file:
        file.write(decisions)
    school.grades[32] = "70.00"  # a regrade in the LMS
    marks, said = marks_after()
    assert marks == [90, 70, 0, None, None]
    assert "0 -> 18" in said and "Li, Bo: 70.00 is left" in said

    school.work |= {34: 2, 35: 2}
    school.late = {34, 35}
    write(tmp_path, {"out/grades.csv": b"edited by hand"})
    assert marks_after()[0] == [90, 70, 0, 0, 0]

    write(tmp_path, exercise(factor=2))
    marks, said = marks_after()
    assert marks == [90, 70, 100, 75, 100]
    assert re.findall(r"(\d+)\): (\d+) -> (\d+)", said) == [
        ("32", "20", "0"),
        ("33", "0", "20"),
        ("35", "0", "20"),
        ("34", "0", "15"),
    ]

    assert marks_after("--replace-grades")[0] == [90, 0, 100, 75, 100]
    assert school.totals_returned() == {31: b"18", 32: b"0", 33: b"20", 34: b"15", 35: b"20"}
    seen = [b"office hours" in page for page in unzipped(tmp_path / "out/feedback.zip").values()]
    assert seen == [True, False, False, False, False]
    assert (tmp_path / "out/edited/1/grades.csv").read_bytes() == b"edited by hand"
    assert (tmp_path / "out/adjustments.csv").read_text("utf-8").endswith(decisions)
