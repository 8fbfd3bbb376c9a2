"""What numerical_gradient and jacobian have in common: both take central differences."""

from typing import Any

import torch
from torch import Tensor

from grader.kit import Code, Part, Reference, Student, expect_close, one_of

LARGE_STEP = one_of(0.5, 0.25, 0.5, 1.0, 0.125, 2, 0.75)
SMALL_STEP = one_of(0.01, 0.001, 0.003, 0.1, 0.05)
WAVES = "x.cumsum(-1).sin()"


def expect_differences(got: Any, right: Tensor, x: Tensor, h: float) -> None:
    # No f adds up more than these terms, and dividing by h magnifies their rounding.
    terms = 5 + float(((x.abs() + h) ** 3 + 1).sum())
    rounding = 3 * torch.finfo(x.dtype).eps * terms / h
    expect_close(got, right, slack=rounding)


def add_shared_checks(part: Part, *, f: Any, x: Any, waves: Code, constant: Code) -> None:
    def compare(student: Student, reference: Reference, f: Code, x: Tensor, h: float) -> None:
        got, right = (getattr(each, part.name)(f, x, h) for each in (student, reference))
        expect_differences(got, right, x, h)

    small = [
        {"f": waves, "x": torch.tensor([0.0, 1e-9, -1.0]), "h": 0.003},
        {"f": waves, "x": torch.tensor([1.0, 2.0]), "h": 0.001},
        {"f": waves, "x": torch.tensor([1.0, 2.0]), "h": 1e-6},  # for its float64 replay
    ]

    @part.check("value", points=1.5, cases=60, x=x, f=f, h=SMALL_STEP, always=small)
    def small_steps(student: Student, reference: Reference, **call: Any) -> None:
        """It is right for small steps too."""
        compare(student, reference, **call)

    @part.check("value", points=0.25, cases=10, x=x, f=constant, h=LARGE_STEP)
    def constant_f(student: Student, reference: Reference, **call: Any) -> None:
        """If f ignores x, every slope is 0."""
        compare(student, reference, **call)

    part.mistake(
        "You step to one side only. A central difference goes from x - h to x + h.",
        edit=[{"x - step": "x", "(2 * h)": "h"}, {"x + step": "x", "(2 * h)": "h"}],
    )
    part.mistake(
        "One of your two points is x itself. Going back by h from x + h does not reach x - h.",
        edit=[{"x - step": "x"}, {"x + step": "x"}],
    )
    part.mistake("You divide by h, but your two points are 2 h apart.", edit={"(2 * h)": "h"})
    part.mistake(
        "`/ 2 * h` divides by 2 and then multiplies by h. The divisor needs brackets.",
        edit={"(2 * h)": "2 * h"},
    )
    part.mistake("You have the rise, but do not divide it by the run.", edit={" / (2 * h)": ""})
    part.mistake(
        "You step h / 2 to each side, where the contract steps h.",
        edit={"steps = ": "h = h / 2\nsteps = "},
    )
    part.mistake(
        "You step by 1, and not by h. e is 1 at one entry, so the step is h * e.",
        edit={"h * torch.eye": "torch.eye"},
    )
    part.mistake(
        "You use a small step of your own, not the h that you are given.",
        edit={"steps = ": [f"h = 1e-{digits}\nsteps = " for digits in (3, 2, 4, 5, 6)]},
    )
    part.mistake(
        "An entry stays at x - h after its turn, so later slopes are taken at the wrong point.",
        edit={"f(x - step)": "f(x := x - step)"},
    )
    part.mistake(
        "The earlier entries move too. Does e go back to all zeros before each turn?",
        edit={"x.device)": "x.device).cumsum(0)"},
    )
    part.mistake(
        "Both calls of f see the same numbers. Are your two points one tensor under two names, or "
        "do you change a copy that f never gets?",
        edit={"x - step": "x + step"},
    )
