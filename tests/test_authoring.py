"""Follows docs/authoring.md in a copy of the project."""

import json
import re
import shutil

from tools.bank import ROOT


def test_adding_an_exercise(run, workbook):
    for folder in ("grader", "solutions"):
        shutil.copytree(ROOT / folder, workbook / folder)
    page = (ROOT / "docs" / "authoring.md").read_text("utf-8")
    for path, code in re.findall(r"```python\n# (\S+)\n(.*?)```", page, re.DOTALL):
        (workbook / path).write_text(code, "utf-8")
    course = workbook / "grader" / "course.py"
    listing = course.read_text("utf-8").replace('"tanh",', '"tanh", "softplus",')
    course.write_text(listing, "utf-8")

    for command in re.findall(r"^grade (.*)", page, re.MULTILINE):
        done = run("grader", *command.split(), cwd=workbook)
        assert done.returncode == 0, done
    assert "1 of 1 passed" in done.stdout

    stub = workbook / "exercises" / "softplus.py"
    textbook = stub.read_text("utf-8").replace(
        "raise NotImplementedError", "return torch.log(1 + torch.exp(X))"
    )
    stub.write_text(textbook, "utf-8")
    [result] = json.loads(run("grader", "softplus", "--json", cwd=workbook).stdout)["exercises"]
    assert any("exp overflows" in (check["mistake"] or "") for check in result["checks"])
