"""`grade verify` holds for our own course: solutions, lessons, mistakes and the bank of answers."""

import pytest

from grader.authoring.verify import Plan, Verifier
from tools import bank
from tools.bank import EXERCISES


@pytest.mark.parametrize("exercise", EXERCISES)
def test_bank(judge, exercise):
    assert list(Verifier(judge, Plan(judge.options), exercise).problems()) == []


@pytest.mark.parametrize("exercise", EXERCISES)
def test_bank_is_large_enough(exercise):
    answers = bank.answers(exercise)
    assert len({answer.id for answer in answers}) == len(answers)
    assert sum(answer.right for answer in answers) >= 3
    assert sum(not answer.right for answer in answers) >= 6
