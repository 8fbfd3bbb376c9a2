from collections.abc import Callable

import torch
from torch import Tensor

from grader.kit import Code, Draw, Part, Student, expect_close, one_of

HINTS = [
    "Loop over the x.numel() entries. For each, call f twice, with only that entry moved.",
    "Make a flat tensor of zeros with h at place i, and reshape it to x.shape. That is the step.",
    "x + step is a new tensor, so x needs no repair. x.new_zeros keeps the dtype and the device.",
]

numerical_gradient = Part("numerical_gradient", banned=["autograd"])

Function = Callable[[Tensor], Tensor]

CUBES = Code("lambda x: (x**3).sum()")
WAVES = Code("lambda x: x.cumsum(-1).sin().sum()")  # depends on the shape, and couples the entries
COUPLED = Code("lambda x: x.sum() * x.cos().mean()")
ROUGH = (
    "x is float64, but your result goes through float32, as with .float() or a new tensor without "
    "dtype=. Take the dtype from x."
)


def point(draw: Draw) -> Tensor:
    return draw.uniform(tuple(min(size, 4) for size in draw.shape("*")), -2, 2)


def units(x: Tensor) -> Tensor:
    return torch.eye(x.numel(), dtype=x.dtype).reshape(-1, *x.shape)


def by_entry(results: list[Tensor], x: Tensor) -> Tensor:
    """One result for each entry of x. The results' own sizes come first, as in a Jacobian."""
    return torch.stack(results, dim=-1).reshape(results[0].shape + x.shape)


def differences(f: Function, x: Tensor, h: float, ahead: float = 1, behind: float = 1) -> Tensor:
    """Rise over run, from `behind` steps back to `ahead` steps on."""
    rises = [f(x + ahead * step) - f(x - behind * step) for step in h * units(x)]
    return by_entry(rises, x) / ((ahead + behind) * h)


def fits_float32(got: object) -> bool:
    return isinstance(got, Tensor) and bool(got.any() and (got == got.float()).all())


def expect_differences(got: Tensor, f: Function, x: Tensor, h: float) -> None:
    # f adds up terms of at most 8 an entry, and dividing by h magnifies their rounding.
    rounding = 16 * torch.finfo(x.dtype).eps * x.numel() / h
    mistake = ROUGH if x.dtype == torch.float64 and fits_float32(got) else None
    expect_close(got, differences(f, x.double(), h), slack=rounding, mistake=mistake)


@numerical_gradient.check(
    "value",
    basic=True,
    cases=10,
    x=point,
    f=one_of(WAVES, CUBES, COUPLED),
    h=one_of(0.5, 0.25),
    always=[{"x": torch.tensor([1.0, 2.0]), "f": f, "h": 0.5} for f in (CUBES, WAVES)],
)
def values(student: Student, f: Code, x: Tensor, h: float) -> None:
    """Each entry is (f(x + h e) - f(x - h e)) / (2 h)."""
    expect_differences(student.numerical_gradient(f, x, h), f, x, h)


@numerical_gradient.check(
    "value",
    cases=3,
    x=point,
    f=one_of(COUPLED, WAVES),
    h=0.003,
    always=[
        {"x": torch.tensor([0.0, 1e-9, -1.0]), "f": WAVES},
        {"x": torch.zeros(2), "f": Code("lambda x: x.sin().sum()"), "h": 0.25},
        {"x": torch.tensor([1.0, 2.0], dtype=torch.float64), "f": WAVES, "h": 1e-6},
    ],
)
def small_steps(student: Student, f: Code, x: Tensor, h: float) -> None:
    """It is right for small steps, and at entries that are 0."""
    values(student, f, x, h)


STEEP = {"f": Code("lambda x: (1000 * x).sin().sum()"), "x": torch.zeros(1)}


@numerical_gradient.check("value", replay=False, always=[STEEP])
def default_step(student: Student, f: Code, x: Tensor) -> None:
    """Without h, the step is 0.001."""
    mistake = "The default of h is not the stub's 0.001."
    expect_close(student.numerical_gradient(f, x), differences(f, x, 0.001), mistake=mistake)


@numerical_gradient.mistake(ahead=[0, 1])
def one_sided(f: Function, x: Tensor, h: float, *, ahead: int) -> Tensor:
    """You step to one side only. A central difference goes from x - h to x + h."""
    return differences(f, x, h, ahead, 1 - ahead)


@numerical_gradient.mistake(ahead=[0, 1])
def stepped_back_to_x(f: Function, x: Tensor, h: float, *, ahead: int) -> Tensor:
    """One of your two points is x itself. Going back by h from x + h does not reach x - h."""
    return one_sided(f, x, h, ahead=ahead) / 2


@numerical_gradient.mistake()
def half_the_run(f: Function, x: Tensor, h: float) -> Tensor:
    """You divide by h, but your two points are 2 h apart."""
    return 2 * differences(f, x, h)


@numerical_gradient.mistake()
def no_brackets(f: Function, x: Tensor, h: float) -> Tensor:
    """`/ 2 * h` divides by 2 and then multiplies by h. The divisor needs brackets."""
    return h * h * differences(f, x, h)


@numerical_gradient.mistake()
def half_steps(f: Function, x: Tensor, h: float) -> Tensor:
    """You step h / 2 to each side, where the contract steps h."""
    return differences(f, x, h / 2)


@numerical_gradient.mistake(fixed=[1e-2, 1e-3, 1e-4, 1e-5, 1e-6], is_double=[False, True])
def ignores_h(f: Function, x: Tensor, h: float, *, fixed: float, is_double: bool) -> Tensor:
    """You use a small step of your own, not the h that you are given."""
    return differences(f, x.double() if is_double else x, fixed).to(x.dtype)


@numerical_gradient.mistake(spread=[False, True])
def all_at_once(f: Function, x: Tensor, h: float, *, spread: bool) -> Tensor:
    """You move all the entries at once. Each needs its own two calls, with the others at rest."""
    slope = (f(x + h) - f(x - h)) / (2 * h)
    return slope.expand(x.shape) if spread else slope


@numerical_gradient.mistake()
def flattened(f: Function, x: Tensor, h: float) -> Tensor:
    """You call f on a flattened tensor. It needs one of the shape of x."""
    return differences(f, x.flatten(), h).reshape(x.shape)


@numerical_gradient.mistake()
def never_restored(f: Function, x: Tensor, h: float) -> Tensor:
    """An entry stays at x - h after its turn, so later slopes are taken at the wrong point."""
    steps = h * units(x)
    points = zip(x - steps.cumsum(0), steps, strict=True)
    return by_entry([f(behind + 2 * step) - f(behind) for behind, step in points], x) / (2 * h)


@numerical_gradient.mistake()
def steps_pile_up(f: Function, x: Tensor, h: float) -> Tensor:
    """The earlier entries move too. Does e go back to all zeros before each turn?"""
    return by_entry([f(x + step) - f(x - step) for step in h * units(x).cumsum(0)], x) / (2 * h)


@numerical_gradient.mistake()
def whole_rows(f: Function, x: Tensor, h: float) -> Tensor:
    """You loop over len(x), which suits only a vector. x may have any shape, and each of its
    x.numel() entries needs a turn."""
    result = torch.zeros_like(x)
    for i in range(len(x)):
        step = torch.zeros_like(x)
        step[i] = h
        result[i] = (f(x + step) - f(x - step)) / (2 * h)
    return result


@numerical_gradient.mistake()
def same_point(f: Function, x: Tensor, h: float) -> Tensor:
    """Both calls of f see the same numbers. Are your two points one tensor under two names, or
    do you change a copy that f never gets?"""
    return torch.zeros_like(x)
