"""Every answer in tests/answers gets the right verdict, and no mistake a wrong name."""

import pytest

from tools import bank
from tools.bank import EXERCISES


@pytest.mark.parametrize("exercise", EXERCISES)
def test_bank(judge, exercise):
    answers = [bank.solution_of(exercise), *bank.answers(exercise)]
    results = {answer.id: judge(answer.task()) for answer in answers}
    assert len(results) == len(answers), "ids must be unique"
    assert [f"{a}: {fault}" for a in answers for fault in bank.faults(a, results[a.id])] == []
    assert [a.id for a in answers if a.named and not bank.named_mistake(results[a.id])] == []


@pytest.mark.parametrize("exercise", EXERCISES)
def test_bank_is_large_enough(exercise):
    rights = [answer.right for answer in bank.answers(exercise)]
    assert rights.count(True) >= 3
    assert rights.count(False) >= 6


def test_nine_in_ten_mistakes_are_named():
    wrong = [answer for name in EXERCISES for answer in bank.answers(name) if not answer.right]
    assert sum(bool(answer.named) for answer in wrong) >= 0.9 * len(wrong)
