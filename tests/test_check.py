"""`grade check` and `grade diff`, as a user runs them."""

import json

import pytest
from samples import NAIVE_SOFTMAX, RIGHT_RELU, WRONG_RELU, relu_that, save, solution

from tools import bank
from tools.bank import EXERCISES, ROOT


@pytest.fixture
def grade(run, workbook):
    return lambda *words, env=None: run("grader", *words, cwd=workbook, env=env)


def test_a_fresh_workbook_is_a_list_of_things_to_do(grade):
    done = grade()
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("to do") == len(EXERCISES)
    assert f"{EXERCISES[0]}.py" in done.stdout


@pytest.mark.parametrize(
    "words, code, text",
    [
        ("--strict", 1, "to do"),
        ("check relu", 1, "0 of 1 passed"),
        ("exercises/relu.py sgd.py", 1, "0 of 2 passed"),
        ("counting", 1, "0 of 3 passed"),
        ("sofmax", 2, "Did you mean softmax?"),
        ("homework.py", 2, "no file homework.py"),
        ("--dir nowhere", 2, "no folder nowhere"),
        ("--seed -1", 2, "--seed"),
        ("hint counting", 2, "Name one exercise"),
        ("diff", 0, "nothing to compare"),
    ],
)
def test_exit_codes(grade, words, code, text):
    done = grade(*words.split())
    assert done.returncode == code
    assert text in done.stdout + done.stderr


def test_an_absent_device_is_an_error(grade):
    present = json.loads(grade("--json").stdout)["device"]
    absent = "mps" if present == "cuda" else "cuda"
    done = grade("--device", absent)
    assert (done.returncode, f"no {absent} device" in done.stderr) == (2, True)


def test_a_bad_limit_is_an_error(grade):
    done = grade(env={"GRADLINGS_CALL_SECONDS": "soon"})
    assert (done.returncode, "GRADLINGS_CALL_SECONDS" in done.stderr) == (2, True)


def test_json_is_alone_on_standard_output(grade, workbook):
    save(workbook, softmax=NAIVE_SOFTMAX, relu=relu_that("print('hi'); os.write(1, b'hi')"))
    (workbook / "exercises" / "sgd.py").unlink()
    done = grade("sgd", "softmax", "relu", "tanh", "--json", "--device=cpu")
    report = json.loads(done.stdout)
    assert done.returncode == 1
    assert [report[key] for key in ("format", "device", "seed", "max_score")] == [1, "cpu", 0, 40]
    assert [e["status"] for e in report["exercises"]] == ["missing", "failed", "passed", "todo"]
    assert report["score"] == 10 + report["exercises"][1]["score"]
    failure = next(c for c in report["exercises"][1]["checks"] if c["status"] == "failed")
    assert "softmax(torch.tensor(" in failure["example"]
    assert "exp overflows" in failure["mistake"]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "cp1252", "ascii"])
def test_the_report_reads_well_on_any_console(grade, workbook, encoding):
    save(workbook, relu=relu_that("print('你好 🙂 [red]')\nreturn 1 / 0"))
    done = grade(env={"PYTHONIOENCODING": encoding})
    assert (done.returncode, done.stderr) == (1, "")
    assert "relu.py, line 5: return 1 / 0" in done.stdout
    assert "[red]" in done.stdout
    assert "\x1b" not in done.stdout
    assert "grader" not in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 80


def test_the_same_files_and_seed_give_the_same_report(grade, workbook):
    names = ["data_iter", "sgd", "softmax", "cross_entropy", "divisors"]
    save(
        workbook, **{name: [a for a in bank.answers(name) if not a.right][0].code for name in names}
    )

    def results(*words, **env):
        return json.loads(grade(*words, "--json", "--no-cache", env=env).stdout)["exercises"]

    usual = results(*names, "--jobs=1", PYTHONHASHSEED="1")
    assert {result["status"] for result in usual} == {"failed"}
    assert results(*names, "--jobs=2", CI="true", PYTHONHASHSEED="2") == usual
    assert results(*names[-2:], GRADLINGS_WORKERS="spawn") == usual[-2:]
    assert results(*names, "--seed=1") != usual


def test_spawned_workers_survive_hangs_and_crashes(grade, workbook):
    save(
        workbook,
        sgd="import os\ndef sgd(*args):\n    os._exit(7)\n",
        softmax="def softmax(X):\n    while True: pass\n",
        relu=RIGHT_RELU,
    )
    env = {"GRADLINGS_WORKERS": "spawn", "GRADLINGS_CALL_SECONDS": "1"}
    output = grade("sgd", "softmax", "relu", "--json", "--no-cache", "--jobs=2", env=env).stdout
    assert [result["score"] for result in json.loads(output)["exercises"]] == [0, 0, 10]
    assert "exit code 7" in output
    assert "ran for over 1 s" in output


def test_the_checks_cannot_be_imported(grade, workbook):
    save(workbook, relu="from grader.bundled.checks.relu import oracle as relu\n")
    assert "may not import grader.bundled" in grade("relu", "--json").stdout


def test_a_students_own_modules_do_not_shadow_the_graders(run, workbook):
    save(workbook, relu="import random\n" + RIGHT_RELU, test="1 / 0", torch="1 / 0")
    assert run("grader", "relu", "--no-cache", cwd=workbook).returncode == 0


def test_the_working_folder_is_not_on_the_path(grade, workbook):
    """`grade` never had it there. A helper in it would be imported, but not watched."""
    (workbook / "random.py").write_text("1 / 0", "utf-8")
    (workbook / "on_top.py").write_text(RIGHT_RELU, "utf-8")
    save(workbook, relu="from on_top import relu\n")
    done = grade("relu")
    assert (done.returncode, "ModuleNotFoundError" in done.stdout) == (1, True)


def test_a_file_of_any_name_is_graded_in_an_ascii_locale(grade, workbook):
    save(workbook, relu=WRONG_RELU)
    (workbook / "é 作业.py").write_text(f"%matplotlib inline\n{RIGHT_RELU}", "utf-8")
    done = grade("é 作业.py", env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert (done.returncode, done.stderr) == (0, "")
    assert "é 作业.py, line 1: %matplotlib inline" in " ".join(done.stdout.split())


def test_a_plain_script_needs_no_notebook_library(grade, workbook):
    save(workbook, homework=RIGHT_RELU)
    done = grade("relu", "--no-cache", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (done.returncode, "IPython" in done.stderr, "nbformat" in done.stderr) == (
        0,
        False,
        False,
    )


def test_two_files_that_disagree_get_no_mark_until_one_is_named(grade, workbook):
    save(workbook, first=RIGHT_RELU, second=WRONG_RELU)
    done = grade("relu")
    assert (done.returncode, "10 with first.py" in done.stdout) == (1, True)
    assert grade("exercises/first.py").returncode == 0


def test_diff_shows_code_and_behaviour(grade, workbook):
    lesson = solution("data_iter").replace("len(features)", "len(labels)")
    save(workbook, relu=WRONG_RELU, data_iter=lesson)
    done = grade("diff", "--solutions", ROOT / "solutions")
    alike, different = done.stdout.split("relu.py", 1)
    assert done.returncode == 1
    assert "-     order = torch.randperm(len(labels))" in alike
    assert "They behave alike" in alike
    assert "Minibatches" not in alike
    assert "They behave differently" in different
    assert "print(relu(torch.tensor(" in different
