import itertools
from collections.abc import Callable
from math import comb, factorial, perm, prod
from typing import Any

from grader.kit import Draw, Part, Student, expect_equal, if_too_slow, naming

HINTS = [
    "Count the rows first. Then ask how many of those rows stand for one and the same thing.",
    "For x1 + ... + xk = r, how many bars part k groups of stars, and how many places are there?",
    "Count the committees with exactly t teachers by choosing twice. Then add over each t allowed.",
]

BANNED = ["sympy.*", "networkx.*"]

choose = Part("choose", BANNED)
circular_permutations = Part("circular_permutations", BANNED)
multiset_permutations = Part("multiset_permutations", BANNED)
count_solutions = Part("count_solutions", BANNED)
committees = Part("committees", BANNED)

NEGATIVE = "A negative number gets into a factorial. Do you take more things than there are?"


def expect_large(count: Callable[..., Any], *args: Any, right: int) -> None:
    with if_too_slow(
        "You are right for small inputs, but here there are too many to count one by one, in a "
        "list, a loop or a plain recursion. Find a formula: count rows, and divide."
    ):
        expect_equal(count(*args), right)


def cases(names: str, *rows: tuple[Any, ...]) -> list[dict[str, Any]]:
    return [dict(zip(names.split(), row, strict=True)) for row in rows]


def between(low: int, high: int) -> Callable[[Draw], int]:
    return lambda draw: int(draw.rng.integers(low, high + 1))


def pairs(*rows: tuple[int, int]) -> list[dict[str, Any]]:
    return cases("n k", *rows)


@choose.check("value", basic=True, always=pairs((3, 1), (4, 2), (5, 2), (5, 4), (7, 3), (10, 6)))
def subsets(student: Student, n: int, k: int) -> None:
    """It agrees with a list of all the choices."""
    expect_equal(student.choose(n, k), len([*itertools.combinations(range(n), k)]))


@choose.check("value", always=pairs((0, 0), (3, 0), (3, 3), (2, 3), (0, 1), (2, 7)))
def none_all_or_too_many(student: Student, n: int, k: int) -> None:
    """It is right for k = 0, k = n and k > n."""
    with naming("ValueError", NEGATIVE):
        subsets(student, n, k)


@choose.check("value", cases=3, n=between(90, 200), k=between(30, 60), always=pairs((200, 100)))
def pascal(student: Student, n: int, k: int) -> None:
    """A large count is exact: the choices with the last thing, plus those without it."""
    expect_large(student.choose, n, k, right=comb(n - 1, k - 1) + comb(n - 1, k))


@circular_permutations.check(
    "value", basic=True, always=pairs((3, 3), (4, 2), (4, 3), (4, 4), (5, 3), (6, 4), (6, 5))
)
def seatings(student: Student, n: int, k: int) -> None:
    """It agrees with a list of all the seatings, each turned to start at its lowest number."""
    rows = itertools.permutations(range(n), k)
    expect_equal(student.circular_permutations(n, k), sum(row[0] == min(row) for row in rows))


@circular_permutations.check("value", always=pairs((1, 1), (4, 1), (2, 2), (2, 3), (0, 1), (2, 7)))
def odd_tables(student: Student, n: int, k: int) -> None:
    """It is right for one or two seats, and for too many."""
    with naming("ValueError", NEGATIVE):
        seatings(student, n, k)


@circular_permutations.check(
    "value", cases=2, n=between(90, 200), k=between(30, 60), always=pairs((200, 200))
)
def large_tables(student: Student, n: int, k: int) -> None:
    """A large count is exact: choose the people, seat one, and order the rest."""
    expect_large(student.circular_permutations, n, k, right=comb(n, k) * factorial(k - 1))


def of_counts(*rows: list[int]) -> list[dict[str, Any]]:
    return [{"counts": counts} for counts in rows]


@multiset_permutations.check(
    "value",
    basic=True,
    always=of_counts([2, 1], [2, 2], [1, 1, 1], [3, 2], [1, 3, 2], [2, 1, 2, 1]),
)
def words(student: Student, counts: list[int]) -> None:
    """It agrees with a list of all the words."""
    letters = [letter for letter, count in enumerate(counts) for _ in range(count)]
    expect_equal(student.multiset_permutations(counts), len({*itertools.permutations(letters)}))


@multiset_permutations.check("value", always=of_counts([], [0], [4], [2, 0, 1], [0, 2, 2]))
def missing_letters(student: Student, counts: list[int]) -> None:
    """It is right with counts of 0, with one letter, and with none."""
    words(student, counts)


def many_letters(draw: Draw) -> list[int]:
    return draw.rng.integers(10, 34, 6).tolist()


@multiset_permutations.check("value", cases=2, counts=many_letters, always=of_counts([120, 80]))
def long_words(student: Student, counts: list[int]) -> None:
    """A large count is exact: choose the places of one letter after another."""
    right = prod(map(comb, itertools.accumulate(counts), counts))
    expect_large(student.multiset_permutations, counts, right=right)


@count_solutions.check(
    "value", basic=True, always=cases("k r", (2, 1), (2, 3), (3, 2), (3, 3), (3, 5), (4, 6), (5, 2))
)
def sums(student: Student, k: int, r: int) -> None:
    """It agrees with a list of all the solutions."""
    rows = itertools.product(range(r + 1), repeat=k)
    expect_equal(student.count_solutions(k, r), sum(sum(row) == r for row in rows))


@count_solutions.check("value", always=cases("k r", (1, 0), (1, 4), (3, 0)))
def one_solution(student: Student, k: int, r: int) -> None:
    """It is right for k = 1 and for r = 0."""
    sums(student, k, r)


@count_solutions.check(
    "value",
    cases=2,
    k=between(30, 50),
    r=between(40, 70),
    always=cases("k r", (20, 200), (200, 20)),
)
def long_sums(student: Student, k: int, r: int) -> None:
    """A large count is exact: the solutions with xk = 0, plus the others."""
    expect_large(student.count_solutions, k, r, right=comb(r + k - 2, r) + comb(r + k - 2, r - 1))


def groups(*rows: tuple[int, int, int, int]) -> list[dict[str, Any]]:
    return cases("teachers students size at_least", *rows)


@committees.check(
    "value",
    basic=True,
    always=groups(
        (2, 2, 2, 1), (3, 4, 3, 2), (4, 3, 3, 1), (5, 4, 4, 2), (4, 6, 4, 3), (3, 3, 2, 2)
    ),
)
def members(student: Student, teachers: int, students: int, size: int, at_least: int) -> None:
    """It agrees with a list of all the committees."""
    everyone = itertools.combinations([1] * teachers + [0] * students, size)
    right = sum(sum(chosen) >= at_least for chosen in everyone)
    with naming("ValueError", NEGATIVE):
        expect_equal(student.committees(teachers, students, size, at_least), right)


@committees.check(
    "value",
    always=groups((0, 0, 0, 0), (2, 3, 2, 0), (5, 3, 2, 1), (2, 5, 4, 1), (5, 1, 4, 1))
    + groups((4, 4, 2, 3), (1, 4, 3, 2), (2, 2, 5, 1), (0, 3, 2, 0), (3, 0, 2, 1)),
)
def shortages(student: Student, teachers: int, students: int, size: int, at_least: int) -> None:
    """It is right with zeros, and with too few teachers, students or seats."""
    members(student, teachers, students, size, at_least)


MANY, SOME = between(80, 120), between(10, 20)


@committees.check(
    "value", cases=2, teachers=MANY, students=MANY, size=between(40, 60), at_least=SOME
)
def assembly(student: Student, teachers: int, students: int, size: int, at_least: int) -> None:
    """A large count is exact: all the committees, less those with too few teachers."""
    right = comb(teachers + students, size) - with_teachers(teachers, students, size, 0, at_least)
    expect_large(student.committees, teachers, students, size, at_least, right=right)


def with_teachers(teachers: int, students: int, size: int, start: int, stop: int) -> int:
    return sum(comb(teachers, t) * comb(students, size - t) for t in range(start, stop))


@choose.mistake()
def ordered(n: int, k: int) -> int:
    """You count rows, so each choice is counted once for each of its orders."""
    return perm(n, k)


@choose.mistake()
def rest_ordered(n: int, k: int) -> int:
    """You still count the orders of the n - k things that are not chosen."""
    return factorial(n) // factorial(k)


@choose.mistake()
def no_brackets(n: int, k: int) -> int:
    """`a // b * c` multiplies by c. A divisor that is a product needs brackets."""
    return factorial(n) // factorial(k) * factorial(n - k)


@circular_permutations.mistake()
def in_a_row(n: int, k: int) -> int:
    """You count rows, so each seating is counted once for each way to turn the table."""
    return perm(n, k)


@circular_permutations.mistake(seated=[max, min])
def nobody_chosen(n: int, k: int, *, seated: Callable[[int, int], int]) -> int:
    """That is right only if everyone is seated. Which k of the n people sit down matters too."""
    return factorial(seated(n, k) - 1)


@circular_permutations.mistake()
def turned_by_n(n: int, k: int) -> int:
    """You divide by n, but the table has only k seats to turn by."""
    return perm(n, k) // n


@circular_permutations.mistake()
def necklaces(n: int, k: int) -> int:
    """You take a seating and its mirror image for the same. Only turning is free."""
    return perm(n, k) // (2 * k)


@multiset_permutations.mistake()
def all_different(counts: list[int]) -> int:
    """You count as if all the letters were different. Swapping equal ones gives the same word."""
    return factorial(sum(counts))


@multiset_permutations.mistake()
def bare_counts(counts: list[int]) -> int:
    """You divide by each count. But c equal letters have more than c orders."""
    return factorial(sum(counts)) // prod(counts)


@multiset_permutations.mistake()
def equal_counts_once(counts: list[int]) -> int:
    """Two letters with the same count are divided out only once. Do you put them in a set?"""
    return factorial(sum(counts)) // prod(map(factorial, set(counts)))


@count_solutions.mistake()
def positive_only(k: int, r: int) -> int:
    """You count only the solutions in which no x is 0. Two bars may stand side by side."""
    return comb(r - 1, k - 1)


@count_solutions.mistake(fewer=[0, 1])
def bar_too_many(k: int, r: int, *, fewer: int) -> int:
    """You use k bars. How many does it take to part a row into k groups?"""
    return comb(r + k - fewer, k)


@committees.mistake()
def teachers_first(teachers: int, students: int, size: int, at_least: int) -> int:
    """You choose the required teachers first, and then anyone. A committee with more teachers is
    then counted several times. Split into cases that cannot overlap."""
    return comb(teachers, at_least) * comb(teachers + students - at_least, size - at_least)


@committees.mistake()
def exactly(teachers: int, students: int, size: int, at_least: int) -> int:
    """You count the committees with exactly that many teachers. More are allowed too."""
    return with_teachers(teachers, students, size, at_least, at_least + 1)


@committees.mistake(shift=[(1, 1), (0, 0)])
def end_case_lost(
    teachers: int, students: int, size: int, at_least: int, *, shift: tuple[int, int]
) -> int:
    """One case is missing: that with the fewest teachers, or that with teachers only."""
    return with_teachers(teachers, students, size, at_least + shift[0], size + shift[1])
