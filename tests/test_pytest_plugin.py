"""`pytest exercises/softmax.py` runs the same checks as `grade check`."""

import subprocess
import sys
from xml.etree import ElementTree

from samples import MLP_ON_RELU, NAIVE_SOFTMAX, RIGHT_RELU, WRONG_RELU, relu_that, save

from grader.pytest_plugin import plain_imports
from tools import bank
from tools.bank import EXERCISES, ROOT


def outcomes(run, *words, cwd, report):
    """The failure message or None, by (exercise, check)."""
    run("pytest", *words, f"--junitxml={report}", "-p", "no:cacheprovider", cwd=cwd)
    return {
        (case.get("classname").split(".")[-1], case.get("name")): next(
            (f"{problem.tag}: {problem.text}" for problem in case), None
        )
        for case in ElementTree.parse(report).iter("testcase")
    }


def test_the_solutions_pass(run, tmp_path):
    items = outcomes(run, "solutions", cwd=ROOT, report=tmp_path / "report.xml")
    assert {exercise for exercise, _ in items} == set(EXERCISES)
    assert {item: problem for item, problem in items.items() if problem} == {}


def test_honest_answers_pass_as_they_do_under_grade(run, workbook, tmp_path):
    save(workbook, **{n: [a for a in bank.answers(n) if a.right][-1].code for n in EXERCISES})
    items = outcomes(run, "exercises", cwd=workbook, report=tmp_path / "report.xml")
    assert {exercise for exercise, _ in items} == set(EXERCISES)
    assert {item: problem for item, problem in items.items() if problem} == {}


def test_each_file_fails_for_its_own_reason(run, workbook, tmp_path, verdict):
    save(
        workbook,
        softmax=NAIVE_SOFTMAX,
        relu=WRONG_RELU,
        mlp_forward=MLP_ON_RELU,
        sgd="def sgd(:",
        linreg="import sys\nsys.exit()",
    )
    files = [f"{name}.py" for name in ("softmax", "mlp_forward", "sgd", "linreg", "tanh")]
    items = outcomes(run, *files, cwd=workbook / "exercises", report=tmp_path / "report.xml")
    under_grade = {c.name: c.status == "passed" for c in verdict("softmax", NAIVE_SOFTMAX).checks}
    assert {check: not p for (name, check), p in items.items() if name == "softmax"} == under_grade
    assert "Fix relu first" in items["mlp_forward", "values"]
    assert "SyntaxError" in items["sgd", "file_runs"]
    assert "SystemExit" in items["linreg", "file_runs"]
    assert "not started" in items["tanh", "file_runs"]


def test_one_check_of_an_unstarted_exercise_fails(run, workbook):
    done = run("pytest", "exercises/softmax.py", "-k", "dtype", cwd=workbook)
    assert (done.returncode, "1 failed" in done.stdout) == (1, True)


def debug(workbook, commands, *words):
    command = [sys.executable, "-m", "pytest", "exercises/relu.py", "-x", *words]
    done = subprocess.run(
        command, cwd=workbook, input=commands, capture_output=True, check=False, timeout=120
    )
    return done.stdout


def test_breakpoint_stops_in_the_students_code(workbook):
    save(workbook, relu=relu_that("secret = 6 * 7\nbreakpoint()"))
    assert b"42000" in debug(workbook, b"p secret * 1000\nq\n")


def test_pdb_opens_at_the_students_line(workbook):
    save(workbook, relu=relu_that("secret = 6 * 7\nX.reshape(-1, -1)"))
    assert b"42000" in debug(workbook, b"p secret * 1000\nq\n", "--pdb")


def test_pytests_private_rewrite_hook_is_still_set_aside(pytestconfig):
    hook = pytestconfig.pluginmanager.rewrite_hook
    with plain_imports(pytestconfig):
        assert hook not in sys.meta_path
    assert hook in sys.meta_path


def test_pytests_summary_line_is_the_problem(run, workbook):
    """It is set through `reprcrash`, which is private."""
    save(workbook, relu=relu_that("1 / 0"))
    done = run("pytest", "exercises/relu.py", "-x", cwd=workbook, env={"COLUMNS": "200"})
    assert " - Your code raised ZeroDivisionError" in done.stdout


def test_other_projects_are_left_alone(run, tmp_path):
    (tmp_path / "exercises").mkdir()
    save(tmp_path, relu=RIGHT_RELU)
    test = "import sys\ndef test_light():\n    assert not {'torch', 'rich'} & set(sys.modules)\n"
    (tmp_path / "test_theirs.py").write_text(test, "utf-8")
    done = run("pytest", "-q", cwd=tmp_path)
    assert (done.returncode, "1 passed in" in done.stdout) == (0, True)
