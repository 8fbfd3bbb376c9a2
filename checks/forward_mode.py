import functools
import math
from collections.abc import Callable
from typing import Any

from grader.kit import Code, Draw, Part, Student, expect, expect_close, naming, one_of
from grader.kit.part import Mistake
from grader.kit.show import kind_of

from .shared.duals import RULES, Model, Pair, Rule

HINTS = [
    "Each method computes two numbers, the value as usual and the derivative by its rule.",
    "Begin with `other = as_dual(other)`. In **, sin, exp and log, remember the chain rule.",
    "For the slope along input i, give that input the derivative 1, and all the others 0.",
]

dual = Part("Dual", banned=["autograd"])
gradient = Part("gradient", banned=["autograd"])

Body = Callable[..., None]

NOT_A_DUAL = "A plain number has no .value or .derivative. What does as_dual do?"
GUARDED = "A tiny guard, a threshold or rounding spoils tiny values. The plain rule needs none."


def evaluate(Dual: Any, f: Code, x: Pair, y: Pair) -> Any:
    result = f(Dual(*x), Dual(*y))
    return result.value, result.derivative


def expect_dual(student: Student, f: Code, x: Pair, y: Pair, scale: float = 1) -> None:
    got, right = student.run(evaluate, f, x, y), evaluate(Model, f, x, y)
    mistake = GUARDED if 0 < x[0] < 1e-9 else None
    expect_close(got[0], right[0], "The value", scale=scale, mistake=mistake)
    expect_close(got[1], right[1], "The derivative", scale=scale, mistake=mistake)


def numbers(draw: Draw, count: int, low: float) -> list[float]:
    return [round(number, 2) for number in draw.uniform((count,), low, 3).tolist()]


def signed(draw: Draw) -> tuple[float, ...]:
    return tuple(numbers(draw, 2, -3))


def positive(draw: Draw) -> tuple[float, ...]:
    return tuple(numbers(draw, 2, 0.5))


def of_x_and_y(formula: str) -> Code:
    return Code(f"lambda x, y: {formula}")


def formulas(*texts: str, basic: bool = True, x: Any = signed) -> Callable[[Body], Body]:
    """Declares a check of these formulas, each at a fixed point and a drawn one."""
    codes = [of_x_and_y(text) for text in texts]
    always = [{"f": f, "x": (2.0, 3.0), "y": (5.0, 7.0)} for f in codes]
    return dual.check(
        "value", basic=basic, always=always, cases=len(codes) + 1, f=one_of(*codes), x=x, y=signed
    )


@formulas("x + y")
def adds(student: Student, f: Code, x: Pair, y: Pair) -> None:
    """+ follows the sum rule."""
    expect_dual(student, f, x, y)


@formulas("x * y", "x * x")
def multiplies(student: Student, f: Code, x: Pair, y: Pair) -> None:
    """* follows the product rule."""
    expect_dual(student, f, x, y)


@formulas("x - y", "-x - y")
def subtracts(student: Student, f: Code, x: Pair, y: Pair) -> None:
    """- follows the sum rule."""
    expect_dual(student, f, x, y)


@formulas("x ** 3", "x ** 0.5", "x ** -2", x=positive)
def powers(student: Student, f: Code, x: Pair, y: Pair) -> None:
    """** follows the power rule and the chain rule."""
    expect_dual(student, f, x, y)


@formulas("x / y")
def divides(student: Student, f: Code, x: Pair, y: Pair) -> None:
    """/ follows the quotient rule."""
    expect_dual(student, f, x, y)


@formulas("x.sin()")
def sine(student: Student, f: Code, x: Pair, y: Pair) -> None:
    """sin follows the chain rule."""
    expect_dual(student, f, x, y)


@formulas("x.exp()")
def exponential(student: Student, f: Code, x: Pair, y: Pair) -> None:
    """exp follows the chain rule."""
    expect_dual(student, f, x, y)


@formulas("x.log()", "(x * x + y.sin() * y.sin()).log() / y.exp()", x=positive)
def logarithm(student: Student, f: Code, x: Pair, y: Pair) -> None:
    """log follows the chain rule, and the operations combine."""
    expect_dual(student, f, x, y)


PLAIN = ["x + 2 + 0.5", "x * 3 * 0.5", "x - 2 - 0.5", "x / 4 / 0.5"]
PLAIN += ["2 + x", "3 * x", "2.5 - x", "4 / x"]


@formulas(*PLAIN, basic=False)
def plain_numbers(student: Student, f: Code, x: Pair, y: Pair) -> None:
    """A plain number on either side counts as a constant."""
    with naming("AttributeError", NOT_A_DUAL):
        expect_dual(student, f, x, y)


HARD = {
    0.0: ["x * y", "y * x", "x / y", "x ** 1", "x ** 2", "x.sin()"],
    -2.0: ["x ** 2", "x ** -3", "x ** 0", "y / x"],
    1e-20: ["y / x", "x.log()", "x ** 0.5", "x * x"],
    200.0: ["x.exp()", "x ** 20"],
}


@dual.check(
    "value",
    always=[
        {"f": of_x_and_y(text), "x": (x, 3.0), "y": (5.0, 7.0)} for x in HARD for text in HARD[x]
    ],
)
def hard_values(student: Student, f: Code, x: Pair, y: Pair) -> None:
    """It is right at 0, and for negative, tiny and huge values."""
    expect_dual(student, f, x, y, scale=0)


def operands_after(Dual: Any, f: Code) -> Any:
    x, y = Dual(2.0, 3.0), Dual(5.0, 7.0)
    f(x, y)
    return x.value, x.derivative, y.value, y.derivative


EACH = ["x + y", "x * y", "x - y", "x ** 3", "x / y", "x.sin()", "x.exp()", "x.log()"]
EACH += ["x + 2", "x * 3", "x - 2", "x / 4"]


@dual.check("contract", always=[{"f": of_x_and_y(text)} for text in EACH])
def operands_unchanged(student: Student, f: Code) -> None:
    """An operation leaves its operands as they were."""
    got, before = student.run(operands_after, f), (2.0, 3.0, 5.0, 7.0)
    mistake = "You change self or other, which the formula may use again. Return a new Dual."
    expect(got == before, "An operand has changed.", got=got, expected=before, mistake=mistake)


def passes(f: Code, xs: list[float], seed: Callable[[int, int], bool] = int.__eq__) -> list[float]:
    """`seed(i, moving)` says whether input i has the derivative 1 in the pass for `moving`."""
    places = range(len(xs))
    results = [f(*(Model(xs[i], float(seed(i, moving))) for i in places)) for moving in places]
    return [result.derivative if isinstance(result, Model) else 0.0 for result in results]


FUNCTIONS = [
    Code("lambda x, y: x * x * y"),
    Code("lambda x: x * x.sin()"),
    Code("lambda x, y, z: (x * y).sin() + z.exp() / y"),
    Code("lambda x, y, z, w: (x - w) ** 2 * z"),
]


def arguments(draw: Draw) -> list[float]:
    return numbers(draw, draw.inputs["f"].function.__code__.co_argcount, -3)


@gradient.check("value", basic=True, cases=8, f=one_of(*FUNCTIONS), xs=arguments)
def slopes(student: Student, f: Code, xs: list[float]) -> None:
    """It gives the slope along each input."""
    got, right = student.gradient(f, xs), passes(f, xs)
    expect(isinstance(got, list), f"The result is {kind_of(got)}, not a list.", got=got)
    expect(len(got) == len(xs), "There should be one slope an input.", got=got, expected=right)
    for i, (one, other) in enumerate(zip(got, right, strict=True)):
        expect_close(one, other, f"Slope {i}")


@gradient.check(
    "value",
    always=[
        {"f": FUNCTIONS[0], "xs": [2.0, 2.0]},
        {"f": FUNCTIONS[0], "xs": [3.0, 0.0]},
        {"f": Code("lambda x, y: y"), "xs": [2.0, 3.0]},
        {"f": Code("lambda x: 5.0"), "xs": [2.0]},
        {"f": Code("lambda x: (x * 1e15).sin()"), "xs": [0.0]},
    ],
)
def special_cases(student: Student, f: Code, xs: list[float]) -> None:
    """It is exact for equal inputs, zeros, and a constant or very steep f."""
    with naming("AttributeError", f"A constant f returns a plain number. {NOT_A_DUAL}"):
        slopes(student, f, xs)


def slip(name: str, message: str, *wrong: Rule) -> None:
    for rule in wrong:
        dual.mistakes.append(Mistake(message, functools.partial(Model, rules=RULES | {name: rule})))


DROPS_OTHER = "You drop the derivative of other, as if it were always a constant."
NO_INNER = "The chain rule is missing: the slope of {} must be multiplied by self.derivative."

for name in RULES:
    slip(name, "This operation returns nothing. Does it end in `return`?", lambda *_: None)
slip("add", DROPS_OTHER, lambda u, du, v, dv: (u + v, du))
slip("sub", DROPS_OTHER, lambda u, du, v, dv: (u - v, du))
slip("mul", DROPS_OTHER, lambda u, du, v, dv: (u * v, du * v))
slip("truediv", DROPS_OTHER, lambda u, du, v, dv: (u / v, du / v))
slip(
    "mul",
    "You multiply the two derivatives. The product rule has two terms, with one in each.",
    lambda u, du, v, dv: (u * v, du * dv),
)
slip(
    "mul",
    "You pair each derivative with its own value. It belongs with the value of the other factor.",
    lambda u, du, v, dv: (u * v, du * u + dv * v),
)
slip(
    "sub",
    "You subtract the values, but add the derivatives.",
    lambda u, du, v, dv: (u - v, du + dv),
)
slip(
    "truediv",
    "A sign in your quotient rule is wrong. A growing divisor makes the quotient shrink.",
    lambda u, du, v, dv: (u / v, (du * v + u * dv) / v**2),
    lambda u, du, v, dv: (u / v, (u * dv - du * v) / v**2),
)
slip(
    "truediv",
    "Your quotient rule does not divide by the square of the divisor.",
    lambda u, du, v, dv: (u / v, (du * v - u * dv) / v),
    lambda u, du, v, dv: (u / v, du / dv),
)
slip("pow", NO_INNER.format("the power"), lambda u, du, n, _: (u**n, n * u ** (n - 1)))
slip(
    "pow",
    "You divide by the value, which may be 0. Lower the exponent instead.",
    lambda u, du, n, _: (u**n, n * u**n / u * du),
)
slip("sin", NO_INNER.format("sin"), lambda u, du: (math.sin(u), math.cos(u)))
slip("exp", NO_INNER.format("exp"), lambda u, du: (math.exp(u), math.exp(u)))
slip("log", NO_INNER.format("log"), lambda u, du: (math.log(u), 1 / u))


@gradient.mistake()
def all_at_once(f: Code, xs: list[float]) -> list[float]:
    """Every input has the derivative 1 at once, which adds all the slopes up."""
    return passes(f, xs, lambda i, moving: True)


@gradient.mistake()
def never_reset(f: Code, xs: list[float]) -> list[float]:
    """An input keeps its derivative of 1 after its own pass. Start each pass afresh."""
    return passes(f, xs, lambda i, moving: i <= moving)


@gradient.mistake()
def by_value(f: Code, xs: list[float]) -> list[float]:
    """You pick the moving input by its value, so equal inputs move together. Use its place."""
    return passes(f, xs, lambda i, moving: xs[i] == xs[moving])
