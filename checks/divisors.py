import math
from collections import Counter
from collections.abc import Callable

from grader.kit import Draw, Part, Student, expect, expect_equal, if_too_slow
from grader.kit.expect import THROUGH_FLOAT, is_rounded

HINTS = [
    "For p = 2, 3, 4, ...: while p divides n, count it and set n = n // p. Only primes will.",
    "Stop once p * p is larger than what is left of n. If that is not 1, it is one last prime.",
    "A prime with exponent e can be in a divisor 0, 1, ... or e times. How many choices is that?",
]

prime_factors = Part("prime_factors", banned=["sympy.*", "networkx.*"])
count_divisors = Part("count_divisors", banned=["sympy.*", "networkx.*"])

Factors = dict[int, int]

SMALL = [{"n": n} for n in (2, 3, 4, 6, 7, 8, 9, 12, 15, 18, 25, 30, 36, 49, 64, 91, 97, 360)]
LARGE = [
    {"factors": factors}
    for factors in (
        {9_999_999_967: 1},
        {99_991: 2},
        {2: 1, 3: 1, 1009: 1, 100_003: 1},
        {1013: 3},
        {2: 10, 5: 10},
        # Beyond a float's digits. Rounded, they still factorise quickly, so that slip ends too.
        {3: 36},
        dict.fromkeys([2, 3, 5, 7, 11, 13, 17, 19, 23, 29], 2),
        {2: 300, 97: 1},
    )
]


def small(draw: Draw) -> int:
    return int(draw.rng.integers(100, 2000))


def trial_division(n: int, goes_on: Callable[[int, int], bool]) -> tuple[Factors, int]:
    """The factors that are found while goes_on(p, what is left), and what is then left."""
    found: Counter[int] = Counter()
    p = 2
    while goes_on(p, n):
        while n % p == 0:
            found[p], n = found[p] + 1, n // p
        p += 1
    return dict(found), n


def factors_of(n: int) -> Factors:
    found, left = trial_division(n, lambda p, left: p * p <= left)
    return found | ({left: 1} if left > 1 else {})


def product(factors: Factors) -> int:
    return math.prod(p**exponent for p, exponent in factors.items())


def smooth(draw: Draw) -> Factors:
    primes = sorted(draw.rng.choice([2, 3, 5, 7, 11, 13, 31, 59, 89, 97], 4, replace=False))
    return {int(p): int(draw.rng.integers(1, 3)) for p in primes}


def expect_factors(student: Student, n: int, right: Factors) -> None:
    got = student.prime_factors(n)
    if isinstance(got, dict):
        is_float = float in {type(number) for number in [*got, *got.values()]}
        expect(not is_float, "There is a float in it.", got=got, mistake=THROUGH_FLOAT)
        if all(type(p) is type(e) is int and 0 < e < 400 for p, e in got.items()):
            is_close = product(got) != n and is_rounded(product(got), n)
            expect(not is_close, "Their product is not n.", got=got, mistake=THROUGH_FLOAT)
    expect_equal(got, right)


@prime_factors.check("value", basic=True, cases=6, n=small, always=SMALL)
def small_numbers(student: Student, n: int) -> None:
    """It gives each prime that divides n, with its exponent."""
    expect_factors(student, n, factors_of(n))


@prime_factors.check("value", always=[{"n": 1}])
def no_primes_in_one(student: Student, n: int) -> None:
    """1 has no prime factors."""
    expect_factors(student, n, {})


@prime_factors.check("value", cases=3, factors=smooth, always=LARGE)
def large_numbers(student: Student, factors: Factors) -> None:
    """It takes apart large primes and long products of small ones."""
    with if_too_slow(
        "You are right for small n, but try too many numbers for this one. Stop once p * p is "
        "larger than what is left of n, and keep that an int with //."
    ):
        expect_factors(student, product(factors), factors)


@count_divisors.check("value", basic=True, cases=6, n=small, always=SMALL)
def as_listed(student: Student, n: int) -> None:
    """It agrees with a list of all the divisors."""
    expect_equal(student.count_divisors(n), sum(n % d == 0 for d in range(1, n + 1)))


@count_divisors.check("value", always=[{"n": 1}])
def one_divides_one(student: Student, n: int) -> None:
    """1 has one divisor."""
    as_listed(student, n)


@count_divisors.check("value", cases=3, factors=smooth, always=LARGE)
def too_many_to_list(student: Student, factors: Factors) -> None:
    """It is right for large primes and long products of small ones."""
    right = math.prod(exponent + 1 for exponent in factors.values())
    with if_too_slow(
        "You are right for small n, but this one is too large to try or list its divisors. "
        "Their number follows from the exponents that prime_factors finds."
    ):
        expect_equal(student.count_divisors(product(factors)), right)


@prime_factors.mistake(is_fixed=[False, True])
def last_prime_lost(n: int, *, is_fixed: bool) -> Factors:
    """The last prime is lost. What is left of n when your loop stops may be a prime itself."""
    return trial_division(n, lambda p, left: left > 1 and p * p <= (n if is_fixed else left))[0]


@prime_factors.mistake(is_fixed=[False, True])
def stops_before_the_root(n: int, *, is_fixed: bool) -> Factors:
    """You stop just before the square root, and so take the square of a prime for a prime."""
    found, left = trial_division(n, lambda p, left: left > 1 and p * p < (n if is_fixed else left))
    return found | ({left: 1} if left > 1 else {})


@prime_factors.mistake()
def one_as_a_prime(n: int) -> Factors:
    """You list 1 as a prime. What is left at the end counts only if it is above 1."""
    found, left = trial_division(n, lambda p, left: p * p <= left)
    return found | {left: 1}


@prime_factors.mistake()
def no_exponents(n: int) -> Factors:
    """Every exponent is 1. Count how often each prime goes into n."""
    return dict.fromkeys(factors_of(n), 1)


@prime_factors.mistake()
def as_a_list(n: int) -> list[int]:
    """You return the primes as a list. The contract asks for a dict of their exponents."""
    return sorted(Counter(factors_of(n)).elements())


@count_divisors.mistake()
def zero_forgotten(n: int) -> int:
    """You multiply the exponents. A divisor may also leave a prime out: one more choice."""
    return math.prod(factors_of(n).values())


@count_divisors.mistake(start=[0, 1])
def choices_added(n: int, *, start: int) -> int:
    """You add the choices. Each goes with every one of the others, so they multiply."""
    return start + sum(exponent + 1 for exponent in factors_of(n).values())


@count_divisors.mistake()
def primes_for_exponents(n: int) -> int:
    """You use the primes, not their exponents. A loop over a dict gives its keys."""
    return math.prod(p + 1 for p in factors_of(n))


@count_divisors.mistake(missing=[1, 2])
def ends_left_out(n: int, *, missing: int) -> int:
    """You leave out 1 or n itself. Both divide n."""
    return math.prod(exponent + 1 for exponent in factors_of(n).values()) - missing


@count_divisors.mistake()
def root_twice(n: int) -> int:
    """You count divisors in pairs, but the root of a square is its own partner."""
    return ends_left_out(n, missing=0) + (math.isqrt(n) ** 2 == n)
