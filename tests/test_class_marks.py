"""However work is handed in and downloaded, it earns what `grade check` gives it."""

import json
import tomllib

import pytest
from class_downloads import LAYOUTS, ROOT, SOLUTIONS, pack, rows, run, write, zipped, zipped_raw

from grader.batch.grading import grade
from grader.intake.workbooks import Files
from grader.options import Options
from tools.bank import course

CORE = ["data_iter", "sgd", "closed_form", "softmax", "cross_entropy", "relu", "mlp_forward"]
NAMES = ["张 伟", "Ann Lee", "Ann Lee", "=José", "team_7", "O'Neil & Co", "li"]


def under(folder, files):
    return {folder + name: content for name, content in files.items()}


def renamed(pattern):
    return lambda files: {pattern(name[:-3]): content for name, content in files.items()}


def workbook(files):
    finished = {f"{name}.py": (SOLUTIONS / f"{name}.py").read_bytes() for name in CORE}
    others = ["solutions/", "grader/checks/", "tests/", ".venv/lib/", ".git/", "__MACOSX/"]
    others += ["exercises/.backups/", "exercises/.ipynb_checkpoints/"]
    decoys = {folder + name: code for folder in others for name, code in finished.items()}
    return decoys | under("exercises/", files) | {"README.md": b""}


def from_windows(files):
    return zipped_raw({f"作业\\{name}".encode("gbk"): code for name, code in files.items()})


# Each way of handing in, and whether the files can be read from it.
HABITS = [
    (lambda files: files | {"scan.pdf": b"%PDF"}, True),
    (lambda files: {"2027001_hw.zip": zipped(under("Desktop/hw/", workbook(files)))}, True),
    (lambda files: {"a.zip": zipped({"exercises.zip": zipped(files)})}, True),
    (lambda files: {"作业.zip": from_windows(files)}, True),
    (renamed(lambda name: f"{name} (1).py"), True),
    (renamed(lambda name: f"{name}.py.txt"), True),
    (renamed(lambda name: f"{name.title() if name in CORE else name}.py"), True),
    (lambda files: files | {"same.zip": zipped(files)}, True),
    (lambda files: {"work.zip": zipped(files)[:-40]}, False),
    (lambda files: {"work.zip": zipped(workbook({}))}, False),
    (renamed(lambda name: f"{name}.docx"), False),
    (lambda files: {}, False),
]


def choices(name, variety):
    bank = tomllib.loads((ROOT / f"tests/answers/{name}.toml").read_text(encoding="utf-8"))
    codes = [answer["code"].encode() for answer in bank["answer"]]
    odd = [course.stub(name), b"def (", b"\xff\xfe\x00", b"#" * 2**21, None]
    return [f"from own_{name} import {name}\n".encode(), *codes[-variety:], *odd]


def write_work(folder, names, number, options):
    turns = {name: number + (i + 1) * (number // len(HABITS) + i) for i, name in enumerate(names)}
    picked = {name: options[name][turn % len(options[name])] for name, turn in turns.items()}
    files = {f"{name}.py": code for name, code in picked.items() if code is not None}
    helpers = {f"own_{name}.py": (SOLUTIONS / f"{name}.py").read_bytes() for name in names}
    files |= {f: code for f, code in helpers.items() if f[:-3].encode() in b"".join(files.values())}
    habit, readable = HABITS[number % len(HABITS)]
    folder.mkdir(parents=True)
    write(folder, files if readable else {})
    return habit(files)


@pytest.mark.parametrize(
    ("size", "names", "variety"),
    [(12, ["softmax", "relu"], 1), pytest.param(300, CORE, 100, marks=pytest.mark.slow)],
)
def test_a_class_gets_the_marks_of_grade_check(tmp_path, size, names, variety):
    options, names = Options(), course.select(names)
    bank = {name: choices(name, variety) for name in names}
    uploads = [write_work(tmp_path / f"work/{i}", names, i, bank) for i in range(size)]
    folders = [Files(tmp_path / f"work/{i}", options.limits) for i in range(size)]
    tasks = (folder.task(name) for folder in folders for name in names)
    verdicts = [(result.status, result.score) for result in grade(tasks, options)]
    assert {"passed", "failed", "todo", "missing"} == {status for status, _ in verdicts}

    for layout in LAYOUTS:
        packed = [pack(layout, i, NAMES[i % len(NAMES)], uploads[i]) for i in range(size)]
        files = {name: content for _, files in packed for name, content in files.items()}
        path = write(tmp_path / (layout if layout == "folders" else f"{layout}.zip"), files)
        out = tmp_path / "out"  # shared, so that its cache spares grading the same bytes again
        assert run(path, out, names=names) == 0

        reports = [json.loads((out / f"results/{key}.json").read_bytes()) for key, _ in packed]
        assert [(e["status"], e["score"]) for r in reports for e in r["exercises"]] == verdicts
        totals = [float(row["total"]) for row in rows(out / "grades.csv")]
        assert sorted(totals) == sorted(report["score"] for report in reports)
        assert len(list((out / "feedback").iterdir())) == size
