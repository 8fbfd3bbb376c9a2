"""What a report looks like in a terminal."""

from rich.cells import cell_len

from grader.messages import Message
from grader.results import CheckResult
from grader.views.text import WIDTH, failure_text, report_text


def failure(name, **fields):
    return CheckResult(name, "value", "failed", **fields)


def test_wide_characters_wrap_by_the_columns_that_they_take():
    text = failure_text(failure("values", message=Message("错" * 100), printed="宽" * 100))
    assert max(map(cell_len, text.splitlines())) <= WIDTH
    assert text.count("错") == 100


def test_each_failure_says_what_it_cost():
    checks = [failure("a", points=0.5, max_points=2), failure("b", max_points=1), failure("c")]
    text = report_text("relu", checks)
    assert "the check a (1.5 points lost)" in text
    assert "b (1 point lost), c failed" in text
