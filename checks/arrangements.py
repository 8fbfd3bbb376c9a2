from collections.abc import Callable
from typing import Any

from hypothesis import strategies as st

from grader.kit import Draw, Part, Reference, Student, expect_equal, if_too_slow, naming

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

Arguments = tuple[Any, ...]
Drawn = Callable[[Draw], Arguments]

MOST = 200
NEGATIVE = "A negative number gets into a factorial. Do you take more things than there are?"
TOO_MANY = (
    "You are right for small inputs, but here there are too many to count one by one, in a "
    "list, a loop or a plain recursion. Find a formula: count rows, and divide."
)


def add_checks(
    part: Part,
    *,
    tiny: list[Arguments],
    usual: Drawn,
    special: tuple[str, Drawn, list[Arguments]],
    large: tuple[Drawn, list[Arguments]],
) -> None:
    """`special` begins with what the student reads. The lists are explicit examples."""

    def small_counts(student: Student, reference: Reference, args: Arguments) -> None:
        """It is right for counts that you can check by hand."""
        right = getattr(reference, part.name)(*args)
        with naming("ValueError: factorial", NEGATIVE):
            expect_equal(getattr(student, part.name)(*args), right)

    def special_cases(student: Student, reference: Reference, args: Arguments) -> None:
        small_counts(student, reference, args)

    def values(student: Student, reference: Reference, args: Arguments) -> None:
        """It is right for ordinary inputs."""
        with if_too_slow(TOO_MANY):
            small_counts(student, reference, args)

    def large_counts(student: Student, reference: Reference, args: Arguments) -> None:
        """It is exact and quick, up to the largest inputs."""
        values(student, reference, args)

    def add(body: Any, points: float, listed: list[Arguments], **more: Any) -> None:
        part.check("value", points=points, always=[{"args": a} for a in listed], **more)(body)

    special_cases.__doc__ = special[0]
    add(small_counts, 2, tiny, basic=True)
    add(values, 3, [], basic=True, args=usual)
    add(special_cases, 1.5, special[2], cases=60, args=special[1])
    add(large_counts, 2.5, large[1], cases=120, args=large[0])


def some_of(most: int, fewest: int) -> Drawn:
    """n and k, where k is at least `fewest`, and leaves something to choose."""
    return lambda draw: (n := draw.integer(2, most), draw.integer(fewest, n - 2 + fewest))


def at_the_ends(most: int, fewest: int) -> Drawn:
    """n and k, where k is `fewest`, n or more than n."""

    def pair(draw: Draw) -> Arguments:
        n = draw.integer(0, most)
        return n, min(MOST, max(fewest, draw.choose([fewest, n, n + 1, draw.integer(n, 2 * most)])))

    return pair


def anywhere(fewest: int) -> Drawn:
    ways = [*[some_of(MOST, fewest + 1)] * 3, at_the_ends(MOST, fewest)]
    return lambda draw: draw.choose(ways)(draw)


def letters(how_many: tuple[int, int], each: tuple[int, int]) -> Drawn:
    def counts(draw: Draw) -> Arguments:
        length = draw.integer(*how_many)
        count = st.integers(each[0], min(each[1], MOST // length))
        return (draw(st.lists(count, min_size=length, max_size=length)),)

    return counts


def with_missing_letter(draw: Draw) -> Arguments:
    [counts] = letters((1, 4), (0, 3))(draw)
    at = draw.integer(0, len(counts))
    return ([*counts[:at], 0, *counts[at:]],)


def usual_committee(draw: Draw) -> Arguments:
    teachers, students = draw.integer(2, 12), draw.integer(2, 12)
    size = draw.integer(2, min(teachers, students))
    return teachers, students, size, draw.integer(1, size)


def large_committee(draw: Draw) -> Arguments:
    teachers = draw.integer(0, MOST)
    students = draw.integer(0, MOST - teachers)
    size = draw.integer(0, min(MOST, teachers + students + 1))
    return teachers, students, size, draw.integer(0, min(MOST, teachers + 1, size + 1))


add_checks(
    choose,
    tiny=[(n, k) for n in range(3, 8) for k in range(1, n)],
    usual=some_of(22, 1),
    special=(
        "It is right for k = 0, k = n and k > n.",
        at_the_ends(14, 0),
        [(0, 0), (3, 0), (1, 1), (3, 3), (2, 3), (0, 1), (2, 7)],
    ),
    large=(anywhere(0), [(200, 100), (200, 0), (200, 1), (200, 199), (200, 200), (0, 200)]),
)
add_checks(
    circular_permutations,
    tiny=[(n, k) for n in range(3, 7) for k in range(2, n + 1)],
    usual=some_of(20, 2),
    special=(
        "It is right for one seat, for as many seats as people, and for too many.",
        at_the_ends(10, 1),
        [(1, 1), (4, 1), (2, 2), (2, 3), (0, 1), (2, 7)],
    ),
    large=(anywhere(1), [(200, 200), (200, 100), (200, 1), (200, 2), (199, 200)]),
)
add_checks(
    multiset_permutations,
    tiny=[(c,) for c in ([2, 1], [2, 2], [1, 1, 1], [3, 2], [3, 3], [1, 3, 2], [2, 1, 2, 1])],
    usual=letters((2, 5), (1, 5)),
    special=(
        "It is right with counts of 0, with one letter, and with none.",
        with_missing_letter,
        [(c,) for c in ([], [0], [1], [4], [2, 0, 1], [0, 2, 2])],
    ),
    large=(
        letters((1, 14), (0, MOST)),
        [(c,) for c in ([120, 80], [200], [1] * 200, [7] * 26, [2] * 40)],
    ),
)
add_checks(
    count_solutions,
    tiny=[(k, r) for k in range(2, 6) for r in range(1, 6)],
    usual=lambda draw: (draw.integer(2, 15), draw.integer(1, 16)),
    special=(
        "It is right for k = 1 and for r = 0.",
        lambda draw: draw.choose([(1, n := draw.integer(1, 100)), (n, 0)]),
        [(1, 0), (1, 1), (1, 4), (3, 0)],
    ),
    large=(
        lambda draw: (k := draw.integer(1, MOST), draw.integer(0, MOST - k)),
        [(100, 100), (20, 180), (180, 20), (1, 199), (200, 0)],
    ),
)
add_checks(
    committees,
    tiny=[(2, 2, 2, 1), (3, 4, 3, 2), (4, 3, 3, 1), (5, 4, 4, 2), (4, 6, 4, 3), (3, 3, 2, 2)],
    usual=usual_committee,
    special=(
        "It is right with zeros, and with too few teachers, students or seats.",
        lambda draw: tuple(draw.integer(0, most) for most in (6, 6, 8, 4)),
        [(0, 0, 0, 0), (2, 3, 2, 0), (5, 3, 2, 1), (2, 5, 4, 1), (5, 1, 4, 1), (3, 2, 5, 3)]
        + [(4, 4, 2, 3), (1, 4, 3, 2), (2, 2, 5, 1), (0, 3, 2, 0), (3, 0, 2, 1), (2, 3, 0, 1)],
    ),
    large=(large_committee, [(100, 100, 100, 50), (200, 0, 200, 200), (0, 200, 100, 0)]),
)

choose.mistake(
    "You count rows, so each choice is counted once for each of its orders.",
    edit={" // math.factorial(k)": ""},
)
choose.mistake(
    "You still count the orders of the n - k things that are not chosen.",
    edit={"math.perm(n, k)": "math.factorial(n)"},
)
choose.mistake(
    "`a // b * c` multiplies by c. When you divide by a product, it needs brackets.",
    edit={"math.perm(n, k)": "math.factorial(n)", "(k)": "(k) * math.factorial(n - k)"},
)
circular_permutations.mistake(
    "You count rows, so each seating is counted once for each way to turn the table.",
    edit={" // k": ""},
)
circular_permutations.mistake(
    "That is right only if everyone is seated. Which k of the n people sit down matters too.",
    edit={"math.perm(n, k) // k": ["math.factorial(n - 1)", "math.factorial(k - 1)"]},
)
circular_permutations.mistake(
    "You divide by n, but the table has only k seats to turn by.", edit={"// k": "// n"}
)
circular_permutations.mistake(
    "You take a seating and its mirror image for the same. Only turning gives the same seating.",
    edit={"// k": "// (2 * k)"},
)
multiset_permutations.mistake(
    "You count as if all the letters were different. Swapping equal ones gives the same word.",
    edit={" // repeats": ""},
)
multiset_permutations.mistake(
    "You divide by each count. But c equal letters have more than c orders.",
    edit={"math.factorial(count)": "count"},
)
multiset_permutations.mistake(
    "You add up the orders of the equal letters. They go together in every way, so they multiply.",
    edit={"math.prod": "sum"},
)
multiset_permutations.mistake(
    "Two letters with the same count are divided out only once. Do you put them in a set?",
    edit={"in counts": "in set(counts)"},
)
count_solutions.mistake(
    "You count only the solutions in which no x is 0. Two bars may stand side by side.",
    edit={"r + k - 1, r": "r - 1, k - 1"},
)
count_solutions.mistake(
    "You use k bars. How many does it take to part a row into k groups?",
    edit={"k - 1, r": ["k, k", "k - 1, k"]},
)
committees.mistake(
    "You choose the required teachers first, and then anyone. A committee with more teachers is "
    "then counted several times. Split into cases that cannot overlap.",
    edit={
        "at_least, size + 1": "at_least, at_least + 1",
        "(students,": "(teachers - t + students,",
    },
)
committees.mistake(
    "You count the committees with exactly that many teachers. More are allowed too.",
    edit={"size + 1": "at_least + 1"},
)
committees.mistake(
    "One case is missing: that with the fewest teachers, or that with teachers only.",
    edit={"at_least, size + 1": ["at_least + 1, size + 1", "at_least, size"]},
)
committees.mistake(
    "You add the choices of teachers and of students. Each goes with each, so they multiply.",
    edit={") * choose": ") + choose"},
)
