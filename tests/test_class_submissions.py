"""Which of a student's files is graded, and what are they told of the rest?"""

import stat
import zipfile

import pytest
from class_downloads import LAYOUTS, answers, pack, read, write, zipped

from grader.errors import UsageError
from grader.intake import archives, unpacking
from tools.bank import course

A, B = b"a = 1\n", b"b = 2\n"


@pytest.fixture(params=["class", "class.zip"])
def hand_in(request, tmp_path):
    def hand_in(files, **limits):
        everyone = {f"ann/{name}": content for name, content in files.items()}
        path = write(tmp_path / request.param, everyone | {"bo/softmax.py": B})
        students, _ = read(path, **limits)
        assert (answers(students["bo"]), students["bo"].notes) == ([B], [])
        return students["ann"]

    return hand_in


@pytest.mark.parametrize(
    "name",
    [
        *["Softmax.py", "SOFTMAX.PY", "softmax (1).py", "softmax（2）.py", "softmax copy 2.py"],
        *["softmax - 副本.py", "softmax.py.txt", "softmax.py-1.txt", "softmax.py.py"],
        "hw/week 1/exercises/softmax.py",
    ],
)
def test_an_exercise_is_found_by_name(hand_in, name):
    ann = hand_in({name: A})
    assert (answers(ann), ann.notes) == ([A], [])


@pytest.mark.parametrize(
    "folder",
    [
        *["solutions", "Solutions (1)", "grader/checks", "tests", ".venv/lib", "venv", ".git"],
        *["__MACOSX", "exercises/.backups", "exercises/.ipynb_checkpoints", "lib/site-packages"],
    ],
)
def test_what_is_not_their_work_is_never_graded(hand_in, folder):
    ann = hand_in({f"hw/{folder}/softmax.py": A, "hw.zip": zipped({f"{folder}/softmax.py": A})})
    assert answers(ann) == []
    assert ann.notes[0] == "No exercise file was found."


def test_an_environment_is_known_under_any_name(hand_in):
    ann = hand_in({"torch2/pyvenv.cfg": b"", "torch2/x/softmax.py": A})
    assert (answers(ann), ann.notes[1]) == ([], "Never graded: torch2/.")


def test_a_whole_workbook_needs_no_note(hand_in):
    workbook = {"exercises/softmax.py": A, "exercises/sgd.py": B, "solutions/softmax.py": B}
    ann = hand_in({"a.zip": zipped({"b.zip": zipped(workbook | {"Makefile": b""})})})
    assert (answers(ann), ann.notes) == ([A], [])


def test_each_file_that_was_not_understood_is_listed(hand_in):
    ann = hand_in({"scan.pdf": b"", "my_softmax.py": A})
    assert ann.notes[1].endswith("not graded: my_softmax.py, scan.pdf.")


def test_two_different_answers_are_both_kept_and_reported(hand_in):
    ann = hand_in({"softmax.py": A, "softmax (1).py": B})
    assert sorted(answers(ann)) == [A, B]
    assert "softmax (1).py or softmax.py" in ann.notes[0]


def test_a_copy_or_a_stub_is_no_second_answer(hand_in):
    files = {"softmax.py": A, "b/softmax.py": A, "exercises/softmax.py": course.stub("softmax")}
    assert answers(hand_in(files)) == [A]


def test_the_workbooks_file_is_preferred_and_the_other_is_named(hand_in):
    ann = hand_in({"exercises/softmax.py": A, "scratch/softmax.py": B})
    assert answers(ann) == [A]
    assert ann.notes == ["Used exercises/softmax.py, not scratch/softmax.py."]


def test_helpers_and_ungraded_exercises_can_be_imported(hand_in):
    code = b"import torch, my_tools\nfrom exercises.sgd import sgd\nimport ReLU\n"
    files = {"softmax.py": code, "my_tools (1).py": A, "sgd.py": B, "ReLU.py": A, "x/torch.py": A}
    (version,) = hand_in(files).versions["softmax"]
    assert version.task.files == {"softmax": code, "my_tools": A, "sgd": B, "ReLU": A}


def encrypted():
    data = bytearray(zipped({"softmax.py": A}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


def link():
    info = zipfile.ZipInfo("softmax.py")
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped({info: b"../bo/softmax.py"})


def nested(times):
    return zipped({"a.zip": nested(times - 1)} if times else {"softmax.py": A})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"softmax.py": A})[:-30], "damaged"),
        (zipped({"softmax.py": A}, zipfile.ZIP_STORED).replace(A, B), "damaged"),
        (b"", "damaged"),
        (encrypted(), "password"),
        (link(), "never followed"),
        (zipped({"../../softmax.py": A}), "leads out"),
        (zipped({"softmax.py": A}, zipfile.ZIP_BZIP2), "another method"),
        (zipped({"bomb.zip": bytes(3 * 2**20)}), "GRADLINGS_ARCHIVE_MB"),
        (nested(20), "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "zip",
)
def test_a_bad_zip_costs_only_its_owner(hand_in, content, cause):
    ann = hand_in({"work.zip": content}, archive_mb=2)
    assert answers(ann) == []
    assert cause in ann.notes[1]


def test_large_files_are_not_unpacked_past_the_limit(hand_in):
    files = {"softmax.py": b"#" * 2**22, "data.bin": bytes(2**22)}
    (code,) = answers(hand_in({"work.zip": zipped(files)}, archive_mb=8))
    assert len(code) == 2**20 + 1


def class_of(sizes, layout, path):
    """Each student hands in a zip of this many kB."""
    files = {}
    for number, size in enumerate(sizes):
        work = zipped({"softmax.py": A, "data.bin": bytes(size * 1024)}, zipfile.ZIP_STORED)
        own = {f"{number}.zip": work} if layout == "zips" else None
        files |= own or pack(layout, number, "Ann", {"work.zip": work})[1]
    return write(path, files)


@pytest.mark.parametrize("layout", [*LAYOUTS, "zips"])
def test_a_class_past_the_limit_is_refused_before_any_grading(tmp_path, layout):
    assert len(read(class_of([200] * 5, layout, tmp_path / "a.zip"), archive_mb=1)[0]) == 5
    path = class_of([200] * 6, layout, tmp_path / "b.zip")
    with pytest.raises(UsageError, match="over 1 MB.*GRADLINGS_ARCHIVE_MB"):
        read(path, archive_mb=1)


@pytest.mark.parametrize("layout", [*LAYOUTS, "zips"])
def test_oversized_zips_take_nothing_of_the_limit_on_the_class(tmp_path, layout):
    students, _ = read(class_of([900, 900, 2000, 200], layout, tmp_path / "a.zip"), archive_mb=1)
    assert [answers(student) for student in students.values()] == [[], [], [], [A]]
    assert all("0.25 MB" in student.notes[1] for student in list(students.values())[:3])


def test_a_flood_of_files_does_not_hide_the_exercises(hand_in, monkeypatch):
    monkeypatch.setattr(unpacking, "MOST_FILES", 10)
    ann = hand_in({f"data/{i}.png": b"" for i in range(20)} | {"exercises/softmax.py": A})
    assert answers(ann) == [A]
    assert "Only the first 10 files" in ann.notes[0]


def test_a_zip_with_a_huge_index_is_not_opened(hand_in, monkeypatch):
    monkeypatch.setattr(archives, "LONGEST_INDEX", 1000)
    ann = hand_in({"work.zip": zipped({f"{i}.png": b"" for i in range(50)})})
    assert "too many files" in ann.notes[1]


def test_links_on_disk_are_not_followed(tmp_path):
    write(tmp_path, {"elsewhere/softmax.py": A, "class/ann/a.pdf": b""})
    try:
        (tmp_path / "class/ann/softmax.py").symlink_to(tmp_path / "elsewhere/softmax.py")
        (tmp_path / "class/ann/exercises").symlink_to(tmp_path / "elsewhere")
        (tmp_path / "class/bo").symlink_to(tmp_path / "elsewhere")
    except OSError:
        pytest.skip("this account may not make links")
    students, _ = read(tmp_path / "class")
    assert {key: answers(s) for key, s in students.items()} == {"ann": [], "bo": []}
    assert "never followed" in students["bo"].notes[1]
