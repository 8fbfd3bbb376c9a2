from typing import Any

from grader.kit import Code, Draw, Part, Reference, Student, expect, expect_close, naming, one_of
from grader.kit.show import kind_of
from grader.messages import Message

from .shared.formulas import function, ordinary_numbers, special_numbers, tree

HINTS = [
    "Each method computes two numbers, the value as usual and the derivative by its rule.",
    "Begin with `other = as_dual(other)`. In **, sin, exp and log, remember the chain rule.",
    "For the slope along input i, give that input the derivative 1, and all the others 0.",
]

dual = Part("Dual", banned=["autograd"])
gradient = Part("gradient", banned=["autograd"])

Pair = tuple[float, ...]  # a value and its derivative

NOT_A_DUAL = "A plain number has no .value or .derivative. What does as_dual do?"
GUARDED = "A tiny guard, a threshold or rounding spoils tiny values. The plain rule needs none."
# These are defined for every value, so they can be nested.
UNARY = ["{}.sin()", "-{}", "{}.sin().exp()", "(1 + {} ** 2).log()"]
BINARY = ["{} * {}", "{} + {}", "{} - {}", "{} / (2 + {}.sin())"]


def evaluated(Dual: Any, f: Code, a: Pair, b: Pair) -> Any:
    x, y = Dual(*a), Dual(*b)
    out = f(x, y)
    return out.value, out.derivative


def expect_dual(student: Student, reference: Reference, f: Code, a: Pair, b: Pair) -> None:
    got, right = student.run(evaluated, f, a, b), reference.run(evaluated, f, a, b)
    scale, mistake = (0, GUARDED) if 0 < a[0] < 1e-6 else (1, None)
    expect_close(got[0], right[0], "The value", scale=scale, mistake=mistake)
    expect_close(got[1], right[1], "The derivative", scale=scale, mistake=mistake)


def signed(draw: Draw) -> Pair:
    return tuple(ordinary_numbers(draw, 2))


def positive(draw: Draw) -> Pair:
    value, derivative = signed(draw)
    return abs(value), derivative


def special(zero: float) -> Any:
    """`zero` stands in for a value of 0."""
    return lambda draw: (special_numbers(draw, 1)[0] or zero, special_numbers(draw, 1)[0])


def extreme(*factors: float) -> Any:
    return lambda draw: (positive(draw)[0] * draw.choose(factors), signed(draw)[1])


def formulas(*texts: str, a: Any = signed, b: Any = signed, at: float = 2.0) -> dict[str, Any]:
    """The inputs of a check: each formula at a listed point, and at drawn ones."""
    codes = [function("x, y", text) for text in texts]
    always = [{"f": f, "a": (at, 3.0), "b": (5.0, 7.0)} for f in codes]
    return {"f": one_of(*codes), "a": a, "b": b, "always": always}


@dual.check("value", basic=True, points=1.25, cases=100, **formulas("x * y", "y * x", "x * x"))
def multiplies(student: Student, reference: Reference, **call: Any) -> None:
    """* follows the product rule."""
    expect_dual(student, reference, **call)


@dual.check("value", basic=True, points=0.5, **formulas("x + y", "x + x"), cases=30)
def adds(student: Student, reference: Reference, **call: Any) -> None:
    """+ follows the sum rule."""
    expect_dual(student, reference, **call)


@dual.check("value", basic=True, points=0.5, cases=30, **formulas("x - y", "-x - y", "x - x"))
def subtracts(student: Student, reference: Reference, **call: Any) -> None:
    """- follows the sum rule."""
    expect_dual(student, reference, **call)


POWERS = [f"x ** {n}" for n in (3, 0.5, -2, 2, 1, 0, -1, 2.5, -1.5, 4.0, 7)]


@dual.check("value", basic=True, points=1, cases=30, **formulas(*POWERS, a=positive))
def powers(student: Student, reference: Reference, **call: Any) -> None:
    """** follows the power rule and the chain rule."""
    expect_dual(student, reference, **call)


@dual.check("value", basic=True, points=1, cases=30, **formulas("x / y", "y / x", "x / x"))
def divides(student: Student, reference: Reference, **call: Any) -> None:
    """/ follows the quotient rule."""
    expect_dual(student, reference, **call)


@dual.check("value", basic=True, points=0.75, cases=20, **formulas("x.sin()"))
def sine(student: Student, reference: Reference, **call: Any) -> None:
    """sin follows the chain rule."""
    expect_dual(student, reference, **call)


@dual.check("value", basic=True, points=0.75, cases=20, **formulas("x.exp()"))
def exponential(student: Student, reference: Reference, **call: Any) -> None:
    """exp follows the chain rule."""
    expect_dual(student, reference, **call)


@dual.check("value", basic=True, points=0.75, cases=20, **formulas("x.log()", a=positive))
def logarithm(student: Student, reference: Reference, **call: Any) -> None:
    """log follows the chain rule."""
    expect_dual(student, reference, **call)


PLAIN = ["x + 2", "x * 3", "x - 2", "x / 4", "x + 0.5", "x * -0.5", "x - -0.5", "x / -0.5"]
PLAIN += ["2 + x", "3 * x", "2.5 - x", "4 / x", "x * 0", "x + 0", "x * 1", "0 - x", "0 / x"]


@dual.check("value", points=0.75, cases=30, **formulas(*PLAIN))
def plain_numbers(student: Student, reference: Reference, **call: Any) -> None:
    """A plain number on either side counts as a constant."""
    with naming("AttributeError", NOT_A_DUAL):
        expect_dual(student, reference, **call)


EACH = ["x + y", "x * y", "x - y", "x / y", "x ** 3", "x.sin()", "x.exp()"]
AT_ZERO = ["y * x", "x ** 1", "x ** 2", "y ** -3", "y ** 0", "(x * x) ** 1.5", "(y * y).log()"]
SPECIAL = formulas(*EACH, *AT_ZERO, a=special(zero=0.0), b=special(zero=2.0), at=0.0)
SPECIAL["always"] += formulas("x ** 2", "x ** -3", "x ** 0", "x ** 3.0", at=-2.0)["always"]


@dual.check("value", points=0.5, cases=150, **SPECIAL)
def special_values(student: Student, reference: Reference, **call: Any) -> None:
    """It is right for zeros, ones, equal values, and powers of negative values."""
    expect_dual(student, reference, **call)


TINY = ["y / x", "x.log()", "x ** 0.5", "x * x", "x * y", "y / -x", "x ** -2", "x + x", "x.sin()"]
EXTREME = formulas(*TINY, a=extreme(1e-19, 1e-12, 1e-8), at=1e-20)
EXTREME["always"] += formulas("x.exp()", "x ** 20", "x.log()", "x.sin()", at=200.0)["always"]


@dual.check("value", points=0.25, cases=30, **EXTREME)
def extreme_values(student: Student, reference: Reference, **call: Any) -> None:
    """It is right for tiny and huge values."""
    expect_dual(student, reference, **call)


def operands_after(Dual: Any, f: Code, a: Pair, b: Pair) -> Any:
    x, y = Dual(*a), Dual(*b)
    f(x, y)
    return [(x.value, x.derivative), (y.value, y.derivative)]


@dual.check("contract", points=0.5, cases=15, **formulas(*EACH, "x.log()", *PLAIN[:4], a=positive))
def operands_unchanged(student: Student, f: Code, a: Pair, b: Pair) -> None:
    """An operation leaves its operands as they were."""
    got = student.run(operands_after, f, a, b)
    mistake = "You change self or other, which the formula may use again. Return a new Dual."
    is_same = all(type(number) in (int, float) for pair in got for number in pair) and got == [a, b]
    expect(is_same, "An operand has changed.", got=got, expected=[a, b], mistake=mistake)


def nested(draw: Draw) -> Code:
    return function("x, y", tree(draw, draw.choose(["xy", "xyx", "yxy"]), UNARY, BINARY))


@dual.check("value", points=0.5, cases=30, f=nested, a=signed, b=signed)
def combines(student: Student, reference: Reference, **call: Any) -> None:
    """The operations work together in a longer formula."""
    expect_dual(student, reference, **call)


def of_all_inputs(draw: Draw) -> Code:
    count = len(draw.inputs["xs"])
    names = list("xyz"[:count]) if count <= 3 else [f"x{i}" for i in range(count)]
    leaves = [*names, draw.choose(names)]
    return function(", ".join(names), tree(draw, leaves, UNARY[:1], BINARY[:3]))


@gradient.check(
    "value",
    basic=True,
    points=7,
    xs=lambda draw: ordinary_numbers(draw, draw.size("n<=12")),
    f=of_all_inputs,
    always=[{"f": Code("lambda x, y: x * x * y"), "xs": [3.0, 2.0]}],
)
def slopes(student: Student, reference: Reference, f: Code, xs: list[float]) -> None:
    """It gives the slope along each input."""
    got, right = student.gradient(f, xs), reference.gradient(f, xs)
    said = Message("The result is {kind}, not a list.", kind=kind_of(got))
    expect(isinstance(got, list), said, got=got, expected=right)
    expect(len(got) == len(xs), "There should be one slope an input.", got=got, expected=right)
    for i, (one, other) in enumerate(zip(got, right, strict=True)):
        expect_close(one, other, Message("The slope along xs[{i}]", i=i))


@gradient.check(
    "value",
    points=1.25,
    cases=60,
    xs=lambda draw: special_numbers(draw, draw.size("n<=4")),
    f=of_all_inputs,
    always=[
        *({"f": Code("lambda x, y: x * x * y"), "xs": xs} for xs in ([2.0, 2.0], [3.0, 0.0])),
        {"f": Code("lambda x: (x * 1e15).sin()"), "xs": [0.0]},
    ],
)
def special_cases(student: Student, reference: Reference, f: Code, xs: list[float]) -> None:
    """It is exact for equal inputs, zeros, and a very steep f."""
    slopes(student, reference, f, xs)


IGNORING = [function("x, y", text) for text in ("5.0", "y", "x * x", "2", "0.0")]


@gradient.check(
    "value",
    points=0.75,
    cases=15,
    xs=lambda draw: ordinary_numbers(draw, 2),
    f=one_of(*IGNORING),
    always=[{"f": f, "xs": [2.0, 3.0]} for f in IGNORING],
)
def ignored_inputs(student: Student, reference: Reference, f: Code, xs: list[float]) -> None:
    """The slope along an input that f ignores is 0."""
    with naming("AttributeError", "A constant f returns a plain number, which has no .derivative."):
        slopes(student, reference, f, xs)


PRODUCT = "u.derivative * v.value + u.value * v.derivative"
QUOTIENT = "u.derivative * v.value - u.value * v.derivative"
NO_INNER = "The chain rule is missing: the slope of {name} must be multiplied by self.derivative."
RESULTS = ["self.value +", "u.value *", "self.value -", "self.value**n", "u.value /"]
RESULTS += ["math.sin", "value, value", "math.log"]
SEEDS = ["float(", "int("]

dual.mistake(
    "This operation returns nothing. Does it end in `return`?",
    edit=[{f"return Dual({start}": f"Dual({start}"} for start in RESULTS],
)
dual.mistake(
    "You drop the derivative of other, as if it were always a constant.",
    edit=[
        {f" {sign} {term}": ""}
        for term in ("u.value * v.derivative", "other.derivative")
        for sign in "+-"
    ],
)
dual.mistake(
    "You multiply the two derivatives. The product rule has two terms, with one in each.",
    edit={PRODUCT: "u.derivative * v.derivative"},
)
dual.mistake(
    "You pair each derivative with its own value. It belongs with the value of the other factor.",
    edit={PRODUCT: "u.derivative * u.value + v.value * v.derivative"},
)
dual.mistake(
    "You subtract the values, but add the derivatives.",
    edit={"- other.derivative": "+ other.derivative"},
)
dual.mistake(
    "A sign in your quotient rule is wrong. A growing divisor makes the quotient shrink.",
    edit={QUOTIENT: [PRODUCT, f"-({QUOTIENT})"]},
)
dual.mistake(
    "Your quotient rule does not divide by the square of the divisor.",
    edit={"top / v.value**2": ["top / v.value", "top", "u.derivative / v.derivative"]},
)
dual.mistake(
    "You divide by the value, which may be 0. Lower the exponent instead.",
    edit={"self.value ** (n - 1)": "self.value**n / self.value"},
)
dual.mistake("You bring n down as a factor, but keep the exponent.", edit={"(n - 1)": "n"})
dual.mistake("The slope of sin is plus cos.", edit={"math.cos": ["-math.cos", "math.sin"]})
dual.mistake(Message(NO_INNER, name="**"), edit={"n, slope * self.derivative": "n, slope"})
dual.mistake(Message(NO_INNER, name="sin"), edit={"), slope * self.derivative": "), slope"})
dual.mistake(Message(NO_INNER, name="exp"), edit={"value * self.derivative": "value"})
dual.mistake(Message(NO_INNER, name="log"), edit={"self.derivative / ": "1 / "})
gradient.mistake(
    "Every input has the derivative 1 at once, which adds all the slopes up.",
    edit={"i == moving": "1", "float(": SEEDS},
)
gradient.mistake(
    "An input keeps its derivative of 1 after its own pass. Start each pass afresh.",
    edit={"==": "<=", "float(": SEEDS},
)
gradient.mistake(
    "You pick the moving input by its value, so equal inputs move together. Use its place.",
    edit={"i == moving": "x == xs[moving]", "float(": SEEDS},
)
gradient.mistake(
    "You return the values of f. The slope is the result's .derivative.",
    edit={".derivative": ".value"},
)
