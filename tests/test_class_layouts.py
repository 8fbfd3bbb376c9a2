"""Whose file is it?"""

import pytest
from class_downloads import LAYOUTS, answers, pack, read, write, zipped, zipped_raw

from grader.errors import UsageError
from grader.intake.filenames import safe_stems

A, B, C = b"a = 1\n", b"b = 2\n", b"c = 3\n"


def graded(path):
    return {key: answers(submission) for key, submission in read(path)[0].items()}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("download", ["class", "class.zip"])
@pytest.mark.parametrize("wrapper", ["", "Week 1/", "Downloads/Week 1/"])
def test_namesakes_and_the_empty_handed_are_all_found(tmp_path, layout, download, wrapper):
    expected, files = {}, {"__MACOSX/._x": b"", ".DS_Store": b""}
    for number, uploads in enumerate([{"softmax.py": A}, {"softmax.py": B}, {}]):
        key, packed = pack(layout, number, "张 伟", uploads)
        expected[key] = list(uploads.values())
        files |= {wrapper + name: content for name, content in packed.items()}
    assert graded(write(tmp_path / download, files)) == expected


def test_canvas_names_may_hold_numbers_and_so_may_files(tmp_path):
    files = {
        "doejane_LATE_3143_207797_softmax-1.py": A,
        "team_1_3150_207800_work.zip": zipped({"softmax.py": B}),
        "李明_3151_207801_2027001_1_hw.zip": zipped({"softmax.py": C}),
        "team_2_3152_text.html": b"",
        "roe_3153_207802_text.html": b"",
        "LATE_anon_Xy7Qa_207803_softmax.py": A,
    }
    students, _ = read(write(tmp_path / "class.zip", files))
    assert {key: (answers(s), s.late) for key, s in students.items()} == {
        "doejane_3143": ([A], True),
        "team_1_3150": ([B], False),
        "李明_3151": ([C], False),
        "team_2_3152": ([], False),
        "roe_3153": ([], False),
        "anon_Xy7Qa": ([A], True),
    }


def test_canvas_names_that_all_end_in_a_number(tmp_path):
    files = {"user_1_3001_9001_softmax.py": A, "user_2_3002_9002_a.zip": zipped({"softmax.py": B})}
    assert graded(write(tmp_path / "c.zip", files)) == {"user_1_3001": [A], "user_2_3002": [B]}


def test_the_higher_canvas_attachment_is_the_later(tmp_path):
    files = {
        "doe_31_998_softmax-7.py": A,
        "doe_31_1002_softmax-0b5e7c1a-93f2-4d6e-8a41-5c2f9e7d3b10.py": B,
    }
    doe = read(write(tmp_path / "class.zip", files))[0]["doe_31"]
    assert answers(doe) == [B]
    assert "not the earlier softmax-7.py" in doe.notes[0]


def test_a_canvas_zip_unpacked_in_place_is_still_its_owners(tmp_path):
    files = {"doe_31_998_a.zip": zipped({"softmax.py": A}), "doe_31_998_a/softmax.py": A}
    assert graded(write(tmp_path / "class", files)) == {"doe_31": [A]}


def test_moodle_flat_and_in_folders(tmp_path):
    files = {
        "Ann Lee_11_assignsubmission_file_softmax.py": A,
        "Ann Lee_12_assignsubmission_file_/softmax.py": B,
        "Bo_2_13_assignsubmission_file/softmax.py": C,
        "Bo_2_13_assignsubmission_onlinetext/onlinetext.html": b"",
    }
    expected = {"Ann Lee_11": [A], "Ann Lee_12": [B], "Bo_2_13": [C]}
    assert graded(write(tmp_path / "class.zip", files)) == expected


def test_blackboard_takes_each_file_from_its_last_attempt(tmp_path):
    files = {
        "HW_1_j_doe_attempt_2027-01-01-09-00-00_softmax.py": A,
        "HW_1_j_doe_attempt_2027-01-01-09-00-00_sgd.py": C,
        "HW_1_j_doe_attempt_2027-01-02-08-00-00_softmax.py": B,
        "HW_1_li_poging_2027-01-02-08-00-00_softmax.py": A,
    }
    students, _ = read(write(tmp_path / "class.zip", files), ["sgd", "softmax"])
    assert list(students) == ["j_doe", "li"]
    assert (answers(students["j_doe"]), answers(students["j_doe"], "sgd")) == ([B], [C])


def test_each_section_may_have_its_own_download(tmp_path):
    files = {
        "one.zip": zipped({"a_31_901_softmax.py": A, "b_32_902_softmax.py": B}),
        "two/c_33_903_softmax.py": C,
        "two/a_31_904_softmax-1.py": C,
        "emailed/softmax.py": A,
    }
    expected = {"a_31": [C], "b_32": [B], "c_33": [C], "emailed": [A]}
    assert graded(write(tmp_path / "class", files)) == expected


def test_plain_names_are_not_mistaken_for_canvas(tmp_path):
    files = {
        "li_2027_1_a/softmax.py": A,
        "wu/IMG_2027_1200_1.jpg": b"",
        "wu/IMG_2028_13_1.jpg": b"",
        "wu/ch_3_4_linear.py": b"",
        "wu/ch_4_1_classes.py": b"",
    }
    assert graded(write(tmp_path / "class", files)) == {"li_2027_1_a": [A], "wu": []}


@pytest.mark.parametrize("inner", ["", "exercises/", "hw/exercises/"])
def test_a_class_of_one_is_not_taken_for_a_wrapper(tmp_path, inner):
    files = {f"ann/{inner}softmax.py": A, "ann/report/a.pdf": b"", "ann/solutions/softmax.py": B}
    assert graded(write(tmp_path / "class", files)) == {"ann": [A]}


def test_a_stray_exercise_does_not_make_a_wrapped_class_one_student(tmp_path):
    files = {f"week/s{i}/softmax.py": A for i in range(5)} | {"week/softmax.py": B}
    students, strays = read(write(tmp_path / "class.zip", files))
    assert (len(students), strays) == (5, ["softmax.py"])


def test_zips_named_by_a_rule_of_the_course_are_not_one_canvas_student(tmp_path):
    names = ["hw_1_2027001_li", "hw_1_2027002_wu", "hw_1_2027003_xu"]
    files = {f"{name}.zip": zipped({"softmax.py": A}) for name in names}
    assert graded(write(tmp_path / "class", files)) == {name: [A] for name in names}


def test_a_zip_may_stand_for_a_student_and_other_files_are_listed(tmp_path):
    files = {"li/softmax.py": A, "li.zip": zipped({"softmax.py": B}), "wu.rar": b"", "x.pdf": b""}
    students, strays = read(write(tmp_path / "class", files))
    assert {key: answers(s) for key, s in students.items()} == {"li": [A], "li (2)": [B], "wu": []}
    assert strays == ["x.pdf"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *[("张伟", "gbk"), ("李", "gbk"), ("王誠", "gbk"), ("张伟", "utf-8")],
        *[("José Müller", "cp437"), ("Иванов Иван", "cp866"), ("陳大文", "big5")],
    ],
)
def test_names_without_the_utf8_flag_and_with_backslashes(tmp_path, name, encoding):
    path = tmp_path / "class.zip"
    path.write_bytes(zipped_raw({f"{name}\\exercises\\softmax.py".encode(encoding): A}))
    assert graded(path) == {name: [A]}


def test_gradescopes_export_gives_each_submitter_the_files(tmp_path):
    metadata = """---
submission_11:
  :submitters:
  - :name: Ann Lee
    :sid: '007'
    :email: ann@example.org
  - :name: Bo Li
    :sid:
    :email: bo@example.org
  :created_at: 2027-01-02 03:04:05.000000000 Z
  :results: !ruby/hash:ActiveSupport::HashWithIndifferentAccess
    score: 1.0
...
submission_12:
  :submitters:
  - :name: 张伟
    :sid: 12
"""
    files = {"submission_11/softmax.py": A, "submission_12/softmax.py": B, "submission_13/x": C}
    files["submission_metadata.yml"] = metadata.encode()
    path = write(tmp_path / "c.zip", {f"assignment_5_export/{n}": c for n, c in files.items()})
    assert graded(path) == {
        "Ann Lee_007": [A],
        "Bo Li_bo@example.org": [A],
        "张伟_12": [B],
        "submission_13": [],
    }
    assert read(path)[1] == []


def test_output_names_are_distinct_and_valid_everywhere():
    labels = ["Ann", "ann", "a:b", "a_b", "a?b", "CON", "nul.x", "..", "é", "e\u0301", "长" * 200]
    stems = safe_stems(labels)
    assert (stems[0], stems[3], stems[5], stems[6], stems[7]) == (
        "Ann",
        "a_b",
        "_CON",
        "_nul.x",
        "_",
    )
    assert len({stem.casefold() for stem in stems}) == len(labels)
    assert stems[9] != "e\u0301"
    assert all(len(stem.encode()) < 200 and not set(stem) & set(":?") for stem in stems)


@pytest.mark.parametrize("out", ["out", "graded/week 1"])
def test_results_inside_the_download_are_not_a_student(tmp_path, out):
    files = {"ann/softmax.py": A, "bo/softmax.py": B, f"{out}/grades.csv": b"", "old/.written": b""}
    students, strays = read(write(tmp_path, files), out=tmp_path / out)
    assert list(students) == ["ann", "bo"]
    assert strays == ["old (the results of an earlier run)"]


@pytest.mark.parametrize(
    ("files", "target", "cause"),
    [
        ({}, "absent", "There is no folder or zip"),
        ({"c.zip": zipped({"a/softmax.py": A})[:-9]}, "c.zip", "damaged"),
        ({"c.zip": zipped({})}, "c.zip", "Found no students"),
        ({"me/softmax.py": A}, "me", "grade check --dir"),
        ({"me/exercises/softmax.py": A, "me/solutions/softmax.py": B}, "me", "grade check --dir"),
    ],
)
def test_what_is_not_a_class_is_refused(tmp_path, files, target, cause):
    with pytest.raises(UsageError, match=cause):
        read(write(tmp_path, files) / target)
