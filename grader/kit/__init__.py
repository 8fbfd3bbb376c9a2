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
    showing,
)
from grader.kit.inputs import Draw, labels, number, one_of, size, tensor
from grader.kit.part import Part
from grader.kit.student import Reference, Student
from grader.messages import Message
from grader.worker.values import Code

__all__ = [
    "Code",
    "Draw",
    "Message",
    "Part",
    "Reference",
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
    "number",
    "one_of",
    "showing",
    "size",
    "tensor",
]
