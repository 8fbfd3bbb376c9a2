"""What must hold for every exercise."""

import pytest
import torch

from grader.checking.parts import parts_of
from grader.checking.transcript import transcript_of
from grader.checking.trial import digest_of
from grader.kit.show import literal
from grader.options import Options
from grader.worker.values import decode, encode, tensors_in
from tools.bank import course

every_exercise = pytest.mark.parametrize("name", course.names)
ALL_TRAINING = {"train_linreg", "train_softmax", "train_mlp"}
WHOLE_DOMAIN = {"count_trees"}  # each of its 100 inputs is an explicit case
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
def test_the_stub_is_lean_and_has_its_place(name):
    stub = course.stub(name).decode()
    assert ">>> " in stub
    assert "contiguous" not in stub, "the house rules stand in the course guide"
    assert 2 <= len(course.hints(name)) <= 3
    assert f"({name}.py)" in course.guide().decode()


def groups_of(part, marks=None):
    groups = transcript_of(Options(), part).groups
    return {group.check: group.cases for group in groups if group.marks == (marks or group.check)}


@every_exercise
def test_each_function_meets_hundreds_of_drawn_cases(judge, name):
    judge.warm_up()
    for part in parts_of(course, name):
        drawn = {c: [x for x in xs if x.ordinal is not None] for c, xs in groups_of(part).items()}
        assert [c.name for c in part.checks if c.inputs and len(drawn[c.name]) < 10] == [
            c.name for c in part.checks if c.inputs and c.cases == 0
        ]
        if part.name not in ALL_TRAINING | WHOLE_DOMAIN:
            cases = [case for own in drawn.values() for case in own]
            assert len(cases) >= 300, part.name
            assert len({tuple(map(digest_of, case.calls)) for case in cases}) >= 200, part.name
            assert max(len(drawn[c.name]) for c in part.checks if c.basic) >= 100, part.name


@every_exercise
def test_each_property_of_tensors_is_tried_on_the_device(judge, name):
    judge.warm_up()
    for part in parts_of(course, name):
        own, moved = groups_of(part), groups_of(part, "device")
        for check in (check for check in part.checks if check.kind != "contract"):
            arguments = [
                decode(a) for call in own[check.name][0].calls for a in call.arguments.values()
            ]
            if tensors_in(arguments):
                assert len(moved.get(check.name, [])) >= min(10, len(own[check.name])), check.name


@every_exercise
def test_printed_inputs_are_exact(judge, name):
    judge.warm_up()
    for part in parts_of(course, name):
        for group in transcript_of(Options(), part).groups:
            for tensor in tensors_in(group.cases[0].inputs):
                pasted = eval(literal(tensor), {"torch": torch})
                assert encode(pasted.contiguous()) == encode(tensor.contiguous()), group.check
                assert pasted.is_contiguous() == tensor.is_contiguous(), group.check


@every_exercise
def test_junk_earns_at_most_a_quarter_and_breaks_no_check(verdict, name):
    for junk in JUNK:
        definitions = [
            f"def {p.name}(*args, **kwargs):\n    return {junk}\n" for p in parts_of(course, name)
        ]
        result = verdict(name, "import torch\n" + "".join(definitions))
        assert (result.status, result.error) == ("failed", None), junk
        assert result.score <= 2.5, junk
