import math

from hypothesis import strategies as st

from grader.kit import Draw, Part, Reference, Student, expect, expect_equal, if_too_slow, one_of
from grader.kit.expect import THROUGH_FLOAT, is_rounded

HINTS = [
    "For p = 2, 3, 4, ...: while p divides n, count it and set n = n // p. Only primes will.",
    "Stop once p * p is larger than what is left of n. If that is not 1, it is one last prime.",
    "A prime with exponent e can be in a divisor 0, 1, ... or e times. How many choices is that?",
]

prime_factors = Part("prime_factors", banned=["sympy.*", "networkx.*"])
count_divisors = Part("count_divisors", banned=["sympy.*", "networkx.*"])

PRIMES = [p for p in range(2, 100) if all(p % d for d in range(2, p))]


def listed(*numbers: int) -> list[dict[str, int]]:
    return [{"n": n} for n in numbers]


def up_to_ten_digits(draw: Draw) -> int:
    """Some are squares and cubes, whose largest prime is not left over at the end."""
    digits, power = draw.choose([4, 5, 6, 7, 8, 9, 10]), draw.choose([1, 1, 1, 2, 3])
    most = 10 ** (digits // power)
    return draw.integer(most // 10 + 1, most) ** power


def product_of_primes(draw: Draw, least: int, below: int) -> int:
    n, turns = 1, draw.integer(1, 12)
    while n < least or turns > 0:
        longer = n * draw.choose(PRIMES) ** draw.integer(1, draw.choose([3, 12, 40]))
        n, turns = longer if longer < below else n, turns - 1
    return n


def long_product(draw: Draw) -> int:
    return product_of_primes(draw, 10**19, 10**100)


SMALL = one_of(st.integers(2, 200), st.integers(2, 2000))
# 561 and 1729 pass the quick tests for a prime.
FIRST = listed(*range(2, 37), 49, 64, 91, 97, 121, 360, 561, 1024, 1729)
BIG = one_of(up_to_ten_digits, up_to_ten_digits, lambda draw: product_of_primes(draw, 2, 10**12))
LARGE = listed(9_999_999_967, 99_991**2, 99_989 * 99_991, 6 * 1009 * 100_003, 1013**3, 10**10)
# These are beyond a float's digits. Rounded, they still factorise quickly, so that slip ends too.
LONG = listed(3**36, math.prod(PRIMES[:10]) ** 2, 2**300 * 97)
# The grader stops after these four, the smallest, if they fail. Drawn ones might not end.
LONGER = listed(3**11 * 5**18, 3**23 * 5**9, 3**2 * 7**19, 3**4 * 7**18)
LONGEST = LONGER + listed(math.prod(PRIMES) ** 2, 10**99, 97**50, 2**332)

TOO_MANY_TRIALS = (
    "You are right for small n, but try too many numbers for this one. Stop once p * p is "
    "larger than what is left of n, and keep that an int with //."
)
TOO_MANY_DIVISORS = (
    "You are right for small n, but this one is too large to try or list its divisors. "
    "Their number follows from the exponents that prime_factors finds."
)


@prime_factors.check("value", basic=True, points=5, always=FIRST, n=SMALL)
def small_numbers(student: Student, reference: Reference, n: int) -> None:
    """It gives each prime that divides n, with its exponent."""
    right, got = reference.prime_factors(n), student.prime_factors(n)
    if isinstance(got, dict):
        is_float = float in {type(number) for number in [*got, *got.values()]}
        expect(not is_float, "There is a float in it.", got=got, mistake=THROUGH_FLOAT)
        if all(type(p) is type(e) is int and 0 < e < 400 for p, e in got.items()):
            product = math.prod(p**e for p, e in got.items())
            is_close = product != n and is_rounded(product, n)
            expect(not is_close, "Their product is not n.", got=got, mistake=THROUGH_FLOAT)
    expect_equal(got, right)


@prime_factors.check("value", points=0.5)
def no_primes_in_one(student: Student, reference: Reference) -> None:
    """1 has no prime factors."""
    small_numbers(student, reference, 1)


@prime_factors.check("value", points=2, always=LARGE, n=BIG)
def large_numbers(student: Student, reference: Reference, n: int) -> None:
    """It is right, and quick, for large n."""
    with if_too_slow(TOO_MANY_TRIALS):
        small_numbers(student, reference, n)


@prime_factors.check("value", points=0.75, always=LONG)
def exact_factors(student: Student, reference: Reference, n: int) -> None:
    """It is exact where n has more digits than a float holds."""
    large_numbers(student, reference, n)


@prime_factors.check("value", points=0.75, always=LONGEST, n=long_product)
def long_products(student: Student, reference: Reference, n: int) -> None:
    """It is right for products of small primes, up to 100 digits."""
    large_numbers(student, reference, n)


@count_divisors.check("value", basic=True, points=4.5, always=FIRST, n=SMALL)
def as_listed(student: Student, n: int) -> None:
    """It agrees with a list of all the divisors."""
    expect_equal(student.count_divisors(n), sum(n % d == 0 for d in range(1, n + 1)))


@count_divisors.check("value", points=0.5)
def one_divides_one(student: Student) -> None:
    """1 has one divisor."""
    as_listed(student, 1)


@count_divisors.check("value", points=1.5, always=LARGE, n=BIG)
def too_many_to_try(student: Student, reference: Reference, n: int) -> None:
    """It is right, and quick, for large n."""
    with if_too_slow(TOO_MANY_DIVISORS):
        expect_equal(student.count_divisors(n), reference.count_divisors(n))


@count_divisors.check("value", points=1, always=LONG)
def exact_count(student: Student, reference: Reference, n: int) -> None:
    """It is exact where n has more digits than a float holds."""
    too_many_to_try(student, reference, n)


@count_divisors.check("value", points=1.5, always=LONGEST, n=long_product)
def too_many_to_list(student: Student, reference: Reference, n: int) -> None:
    """It is right for products of small primes, up to 100 digits."""
    too_many_to_try(student, reference, n)


FIXED_BOUND = {"p = 2": "p, whole = 2, n"}

prime_factors.mistake(
    "The last prime is lost. What is left of n when your loop stops may be a prime itself.",
    edit=[
        {"if n > 1": "if False"},
        {"if n > 1": "if False", "p * p <= n": "n > 1 and p * p <= whole", **FIXED_BOUND},
    ],
)
prime_factors.mistake(
    "You stop just before the square root, and so take the square of a prime for a prime.",
    edit=[{"<= n": "< n"}, {"p * p <= n": "n > 1 and p * p < whole", **FIXED_BOUND}],
)
prime_factors.mistake(
    "You list 1 as a prime. What is left at the end counts only if it is above 1.",
    edit={"n > 1": "n > 0"},
)
prime_factors.mistake(
    "Every exponent is 1. Count how often each prime goes into n.",
    edit={"exponents.get(p, 0) + ": ""},
)
prime_factors.mistake(
    "You divide by each p only once. Go on dividing for as long as p goes into n.",
    edit={"while n % p": "if n % p"},
)
prime_factors.mistake(
    "You return the primes as a list. The result should be a dict of their exponents.",
    edit={"return exponents": "return [p for p in exponents for _ in range(exponents[p])]"},
)
count_divisors.mistake(
    "You multiply the exponents. A divisor may also leave a prime out: one more choice.",
    edit={" + 1": ""},
)
count_divisors.mistake(
    "You add the choices. Each goes with every one of the others, so they multiply.",
    edit={"math.prod": ["sum", "1 + sum"]},
)
count_divisors.mistake(
    "You use the primes, not their exponents. A loop over a dict gives its keys.",
    edit={".values()": ""},
)
count_divisors.mistake(
    "You leave out 1 or n itself. Both divide n.",
    edit={"return ": ["return -1 + ", "return -2 + "]},
)
count_divisors.mistake(
    "You count divisors in pairs, but the root of a square is its own partner.",
    edit={"return ": "return (math.isqrt(n) ** 2 == n) + "},
)
