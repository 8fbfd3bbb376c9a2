"""An instructor's own course, written as docs/authoring.md says."""

import json
import re

import pytest
from class_downloads import write
from msgspec.structs import replace

from grader import cli
from grader.authoring.export import write_handout
from grader.authoring.verify import Plan, Verifier
from grader.course import find_course
from grader.errors import CourseError
from tools.bank import ROOT

PAGE = (ROOT / "docs" / "authoring.md").read_text("utf-8")
FILES = dict(re.findall(r"```(?:python|toml)\n# (\S+)\n(.*?)```", PAGE, re.DOTALL))
SOLUTION, CHECKS = FILES["solutions/softplus.py"], FILES["checks/softplus.py"]
TEXTBOOK = b"import torch\ndef softplus(X):\n    return torch.log(1 + torch.exp(X))\n"
# As the first release's page had it.
RELEASED_CHECKS = '''
import torch
from torch import Tensor

from grader.kit import Part, Student, expect_close, expect_gradient, tensor

HINTS = ["Start with the formula as it stands.", "What does torch.logaddexp compute?"]

softplus = Part("softplus", banned=["softplus"])


def oracle(X: Tensor) -> Tensor:
    return torch.nn.functional.softplus(X.double(), threshold=50)


@softplus.check("value", basic=True, X=tensor("*"))
def values(student: Student, X: Tensor) -> None:
    """Each entry is log(1 + exp(x))."""
    expect_close(student.softplus(X), oracle(X))


@softplus.check("gradient", X=tensor("*"))
def gradient(student: Student, X: Tensor) -> None:
    """Autograd gives the right gradient."""
    expect_gradient(student.softplus, oracle, X)


@softplus.check("value", X=tensor("*", -1e4, 1e4), always=[{"X": torch.tensor([89.0])}])
def large_values(student: Student, X: Tensor) -> None:
    """It is right up to 10,000 either way."""
    values(student, X)


@softplus.mistake()
def textbook(X: Tensor) -> Tensor:
    """exp overflows above 88, although its log would be small again."""
    return (1 + X.exp()).log()
'''


@pytest.fixture
def own(tmp_path, judge, monkeypatch):
    """own(checks=...) writes the page's course, with these files in place of its own."""

    def own(checks=CHECKS, solution=SOLUTION, examples=20):
        files = FILES | {"checks/softplus.py": checks, "solutions/softplus.py": solution}
        folder = write(
            tmp_path / "my course", {path: text.encode() for path, text in files.items()}
        )
        course = find_course(folder)
        monkeypatch.setattr(
            judge, "options", replace(judge.options, course=course, examples=examples)
        )
        return course

    return own


def problems(judge):
    return "\n".join(Verifier(judge, Plan(judge.options), "softplus").problems())


def graded(judge, code=TEXTBOOK):
    return judge(judge.options.course.task("softplus", {"softplus": code}))


@pytest.mark.parametrize("checks", [CHECKS, RELEASED_CHECKS], ids=["today", "released"])
def test_the_page_verifies_and_seals_beside_a_borrowed_exercise(own, judge, run, tmp_path, checks):
    course = own(checks, examples=None)
    assert problems(judge) == ""
    write_handout(course, handout := tmp_path / "handout", course.names)
    write(
        handout,
        {"exercises/softplus.py": TEXTBOOK, "exercises/relu.py": course.solutions()["relu"]},
    )
    relu, softplus = json.loads(run("grader", "--json", cwd=handout).stdout)["exercises"]
    assert relu["score"] == 10
    assert "Any size may be 1" in (handout / "exercises/README.md").read_text("utf-8")
    assert any("exp overflows" in (check["mistake"] or "") for check in softplus["checks"])


def test_a_new_course_verifies_and_grades(run, tmp_path):
    assert cli.main(["new", "course", str(tmp_path)]) == 0
    with (tmp_path / "course.toml").open("a", encoding="utf-8") as manifest:
        manifest.write("# her own remark\n")
    for command in ("new exercise second", "stubs", "verify second --jobs 1"):
        assert (done := run("grader", *command.split(), cwd=tmp_path)).returncode == 0, done
    assert "# her own remark" in (tmp_path / "course.toml").read_text("utf-8")
    assert run("grader", cwd=tmp_path).stdout.count("to do") == 2


@pytest.mark.parametrize("name", ["cube", "two words", "random", "week1"])
def test_a_new_exercise_overwrites_nothing(tmp_path, name):
    cli.main(["new", "course", str(tmp_path)])
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*") if file.is_file()}
    assert cli.main(["new", "exercise", name, "--course", str(tmp_path)]) == 2
    assert cli.main(["new", "course", str(tmp_path)]) == 2
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.*") if file.is_file()} == before


def test_stubs_are_renewed_but_work_is_kept(own):
    course = own()
    untouched = course.stub("softplus").replace(b"rounded off", b"as it was")
    write(course.folder, {"exercises/softplus.py": untouched, "exercises/relu.py": b"# mine\n"})
    assert cli.main(["stubs", "--course", str(course.folder)]) == 0
    assert (course.folder / "exercises/softplus.py").read_bytes() == course.stub("softplus")
    assert (course.folder / "exercises/relu.py").read_bytes() == b"# mine\n"


def test_an_edit_to_the_course_is_not_answered_from_the_cache(own, run):
    folder = write(own().folder, {"exercises/softplus.py": TEXTBOOK})
    assert run("grader", "softplus", "--examples=10", cwd=folder).returncode == 1
    write(folder, {"checks/softplus.py": CHECKS.replace("-1e4, 1e4", "-9, 9").encode()})
    assert run("grader", "softplus", "--examples=10", cwd=folder).returncode == 0


@pytest.mark.parametrize(
    "old, new, said",
    [
        ("HINTS =", "import nowhere\nHINTS =", "softplus.py, line 5: import nowhere"),
        ("HINTS =", "HINTS = =", "SyntaxError"),
        ('Part("softplus"', 'Part("softpuls"', "one Part for each function"),
        ("basic=True, ", "", "no check with basic=True"),
        ('tensor("*", -1e4', 'tensor("n+1", -1e4', "'n+1' is no size"),
        ("    values(student, reference, X)", "    1 / 0", "ZeroDivisionError"),
        ("reference.softplus(X))", "X)", "fails its own check values"),
        ("logaddexp(X, torch", "logaddexp(Y, torch", "stands there 0 times"),
    ],
)
def test_a_broken_course_is_told_to_its_author_and_is_no_zero(own, judge, old, new, said):
    own(CHECKS.replace(old, new))
    result = graded(judge)
    assert (result.status, result.score) == ("error", None)
    assert said in result.error and "Traceback" not in result.error


@pytest.mark.parametrize(
    "checks, solution, said",
    [
        (
            CHECKS.replace("(1 + X.exp()).log()", "torch.logaddexp(X, X * 0)"),
            SOLUTION,
            "passes every",
        ),
        (
            CHECKS + CHECKS[CHECKS.index("softplus.mistake") :].replace("88", "89"),
            SOLUTION,
            "as itself",
        ),
        (CHECKS, SOLUTION.replace("0.6931", "0.7"), "An example in a docstring is wrong"),
    ],
    ids=["harmless mistake", "twin mistakes", "doctest"],
)
def test_verify_finds(own, judge, checks, solution, said):
    own(checks, solution)
    assert said in problems(judge)


HELPER = "\ndef oracle(X):\n    return X.clamp(min=0) + (-X.abs()).exp().log1p()\n"


@pytest.mark.parametrize(
    "checks, said",
    [
        (
            CHECKS.replace("reference.softplus(X))", "oracle(X.double()))") + HELPER,
            "oracle in checks",
        ),
        (
            "import torch\n"
            + CHECKS.replace("reference.softplus(X))", "torch.logaddexp(X, torch.zeros_like(X)))"),
            "holds the code",
        ),
        (
            CHECKS.replace(
                "    values(student, reference, X)", "    reference.softplus(student.softplus(X))"
            ),
            "depends on the student's results",
        ),
        (
            CHECKS.replace('points=3, X=tensor("*", -1e4, 1e4)', "X=lambda draw: draw.rng").replace(
                "    values(student, reference, X)",
                "    student.softplus(1.0 * reference.softplus.upstream((2,)))",
            ),
            "not plain data",
        ),
    ],
    ids=["a helper", "in a check", "reference", "inputs"],
)
def test_what_cannot_be_sealed_is_refused(own, tmp_path, checks, said):
    with pytest.raises(CourseError, match=said):
        write_handout(own(checks), tmp_path / "handout", ["softplus"])
    assert not (tmp_path / "handout").exists()


def test_a_module_with_modes_and_buffers(own, judge):
    """The probe of docs/kit.md."""
    [probe] = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/kit.md").read_text("utf-8"), re.DOTALL
    )
    solution = '''
import torch
class RunningMean(torch.nn.Module):
    def __init__(self, d):
        """Keep a buffer `mean`."""
        super().__init__()
        self.register_buffer("mean", torch.zeros(d))
    def forward(self, X):
        """Subtract it. In training, first move it halfway to the batch's mean."""
        if self.training:
            self.mean = (self.mean + X.mean(0)) / 2
        return X - self.mean
'''
    checks = f'''
from grader.kit import Part, expect_close, tensor
HINTS = ["Look up register_buffer."]
part = Part("RunningMean")
{probe}
@part.check("value", basic=True, X=tensor("2<=n d"), later=tensor("m d"))
def modes(student, reference, X, later):
    """Only training moves the mean."""
    right = reference.run(trained_and_evaluated, X, later)
    expect_close(student.run(trained_and_evaluated, X, later), right)
part.mistake("Evaluation moves it too.", edit={{"self.training": "True"}})
'''
    own(checks, solution)
    assert problems(judge) == ""
    no_buffer = solution.replace('register_buffer("mean", torch.zeros(d))', "mean = torch.zeros(d)")
    assert [check.name for check in graded(judge, no_buffer.encode()).failures] == ["device"]
