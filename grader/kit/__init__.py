"""What a check is written with. docs/authoring.md walks through it."""

from grader.kit.expect import (
    expect,
    expect_close,
    expect_equal,
    expect_gradient,
    expect_tensor,
    expect_tuple,
    if_too_slow,
    naming,
)
from grader.kit.inputs import Draw, labels, one_of, size, tensor
from grader.kit.part import Part
from grader.kit.student import Student
from grader.worker.values import Code

__all__ = [
    "Code",
    "Draw",
    "Part",
    "Student",
    "expect",
    "expect_close",
    "expect_equal",
    "expect_gradient",
    "expect_tensor",
    "expect_tuple",
    "if_too_slow",
    "labels",
    "naming",
    "one_of",
    "size",
    "tensor",
]
