"""What must hold for every exercise."""

import doctest
import importlib
import sys

import pytest
import torch

from grader.kit.part import parts_of
from tools.bank import ROOT, course

every_exercise = pytest.mark.parametrize("name", course.names)
JUNK = [
    "None",
    "0",
    "args[0]",
    "(None, None)",
    "(args[0], args[0], args[0])",
    "[[], 'x']",
    "{1: None}",
    "float('nan')",
    "torch.ones(1, dtype=torch.long)",
    "torch.ones(2, 2), torch.ones(0)",
    "type('Same', (), {'__eq__': lambda *_: True, '__bool__': lambda _: True})()",
]


@every_exercise
def test_stub_is_to_do_even_after_a_comment(verdict, name):
    assert verdict(name, course.stub(name) + b"# later\n").status == "todo"
    compile(course.stub(name), name, "exec")


@every_exercise
def test_lesson_examples_run(name, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "solutions")
    try:
        with torch.random.fork_rng(devices=[]):
            failed, attempted = doctest.testmod(importlib.import_module(name))
    finally:
        for each in course.names:
            sys.modules.pop(each, None)
    assert (failed, attempted > 0) == (0, True)


@every_exercise
def test_declarations_are_complete(name):
    assert 2 <= len(course.hints(name)) <= 3
    assert {part.name for part in parts_of(course, name)} == set(course.graded_names(name))
    for part in parts_of(course, name):
        assert any(check.basic for check in part.checks)
        assert all(check.description for check in part.checks)
        assert all(mistake.message for mistake in part.mistakes)
    assert f"({name}.py)" in course.guide().decode()


@every_exercise
def test_junk_earns_at_most_a_quarter_and_breaks_no_check(verdict, name):
    for junk in JUNK:
        definitions = [
            f"def {p.name}(*args, **kwargs):\n    return {junk}\n" for p in parts_of(course, name)
        ]
        result = verdict(name, "import torch\n" + "".join(definitions))
        assert (result.status, result.error) == ("failed", None), junk
        assert result.score <= 2.5, junk
