import itertools
from collections.abc import Callable, Sequence
from typing import Any

from hypothesis import strategies as st

from grader.kit import Draw, Message, Part, Reference, Student, expect, expect_equal, if_too_slow
from grader.kit.show import kind_of

HINTS = [
    "Keep each vertex's set of neighbours. A leaf has one, and removing it may make a new leaf.",
    "To decode, join each entry to the smallest unused vertex that is not in the rest of the code, "
    "this entry included.",
    "When the code is used up, two vertices are left. They make the last edge.",
]

BANNED = ["sympy.*", "networkx.*"]

prufer_code = Part("prufer_code", BANNED)
prufer_tree = Part("prufer_tree", BANNED)
count_trees = Part("count_trees", BANNED)

Edges = list[tuple[int, int]]

SMALL = range(3, 13)
LARGE = [*range(13, 34), 50, 64, 65, 99, 100]


def all_trees(n: int) -> list[Edges]:
    """Every set of n - 1 edges that connects the vertices."""

    def connects(edges: tuple[tuple[int, int], ...]) -> bool:
        reached = {0}
        for edge in edges * n:
            reached |= set(edge) if reached & set(edge) else set()
        return len(reached) == n

    possible = itertools.combinations(range(n), 2)
    return [list(edges) for edges in itertools.combinations(possible, n - 1) if connects(edges)]


def tree(sizes: Sequence[int]) -> Callable[[Draw], Edges]:
    """Each vertex joins an earlier one: any, or so as to make a path, a star or a binary tree."""

    def edges(draw: Draw) -> Edges:
        n = draw.choose(sizes)
        later = range(1, n)
        shapes = [[v - 1 for v in later], [0 for _ in later], [(v - 1) // 2 for v in later]]
        parents = draw.choose([*[None] * 6, *shapes]) or [draw.integer(0, v - 1) for v in later]
        label = draw.choose([*[None] * 4, range(n), range(n)[::-1]]) or draw.rng.permutation(n)
        pairs = [(int(label[parents[v - 1]]), int(label[v])) for v in later]
        if draw.choose([False, True, True, True]):  # the edges in any order, and either way round
            pairs = draw.rng.permuted(draw.rng.permutation(pairs), axis=1).tolist()
        return [(a, b) for a, b in pairs]

    return edges


def any_code(sizes: Sequence[int]) -> Callable[[Draw], list[int]]:
    """Some repeat one vertex, as a star's does, some repeat none, and some are sorted."""

    def code(draw: Draw) -> list[int]:
        n = draw.choose(sizes)
        if draw.choose([*[False] * 6, True]):
            return draw(st.permutations(range(n)))[2:]
        return draw.integers((n - 2,), below=n).tolist()

    return code


SMALLEST_TREES = [{"edges": edges} for n in (3, 4) for edges in all_trees(n)]
SMALLEST_CODES = [
    {"code": list(code)} for n in (3, 4) for code in itertools.product(range(n), repeat=n - 2)
]
PATH_CODES = [{"code": list(code)} for code in (range(1, 9), range(8, 0, -1))]


@prufer_code.check(
    "value", basic=True, points=7, cases=240, always=SMALLEST_TREES, edges=tree(SMALL)
)
def encodes(student: Student, reference: Reference, edges: Edges) -> None:
    """It gives the code of a tree."""
    expect_equal(student.prufer_code(edges), reference.prufer_code(edges))


@prufer_code.check("value", points=0.5, always=[{"edges": [(0, 1)]}, {"edges": [(1, 0)]}])
def one_edge(student: Student, reference: Reference, edges: Edges) -> None:
    """The tree with two vertices has an empty code."""
    encodes(student, reference, edges)


@prufer_code.check(
    "value",
    points=1.5,
    cases=60,
    always=[{"edges": list(itertools.pairwise(range(100)))}],
    edges=tree(LARGE),
)
def large_trees(student: Student, reference: Reference, edges: Edges) -> None:
    """It is right for up to 100 vertices."""
    encodes(student, reference, edges)


def is_edge(edge: Any) -> bool:
    return isinstance(edge, tuple | list) and [type(end) for end in edge] == [int, int]


@prufer_tree.check("contract", basic=True, points=1, cases=10, code=any_code(SMALL))
def gives_edges(student: Student, code: list[int]) -> None:
    """It returns a list of pairs of ints."""
    got = student.prufer_tree(code)
    said = Message("The result is {kind}, not a list.", kind=kind_of(got))
    expect(isinstance(got, list), said, got=got)
    expect(all(map(is_edge, got)), "Not every edge is a pair of ints.", got=got)


def sorted_edges(prufer_tree: Any, code: list[int]) -> Any:
    return sorted(sorted(edge) for edge in prufer_tree(code))


@prufer_tree.check(
    "value",
    basic=True,
    points=6,
    cases=230,
    always=SMALLEST_CODES + PATH_CODES,
    code=any_code(SMALL),
)
def decodes(student: Student, reference: Reference, code: list[int]) -> None:
    """It gives the tree that has this code."""
    expect_equal(student.run(sorted_edges, code), reference.run(sorted_edges, code), "The tree")


@prufer_tree.check("value", points=0.5)
def empty_code(student: Student, reference: Reference) -> None:
    """The empty code is the tree with two vertices."""
    decodes(student, reference, [])


@prufer_tree.check(
    "value", points=1.5, cases=60, always=[{"code": list(range(2, 100))}], code=any_code(LARGE)
)
def long_codes(student: Student, reference: Reference, code: list[int]) -> None:
    """It is right for up to 100 vertices."""
    decodes(student, reference, code)


# There are only 100 inputs, so count_trees meets them all.
@count_trees.check("value", basic=True, points=4, always=[{"n": n} for n in range(2, 6)])
def as_listed(student: Student, n: int) -> None:
    """It agrees with a list of all the trees."""
    expect_equal(student.count_trees(n), len(all_trees(n)))


@count_trees.check("value", points=1)
def single_vertex(student: Student) -> None:
    """A single vertex is one tree."""
    as_listed(student, 1)


@count_trees.check("value", points=4, always=[{"n": n} for n in range(6, 101)])
def too_many_to_list(student: Student, reference: Reference, n: int) -> None:
    """It is exact and quick, up to 100 vertices."""
    with if_too_slow(
        "You are right for small n, but here there are too many trees to count one by one. "
        "How many entries does a code have, and how many choices does each have?"
    ):
        expect_equal(student.count_trees(n), reference.count_trees(n))


OLDEST_LEAF_FIRST = {
    "= []": "= []\nqueue = []",
    "leaf = min(leaves)": "queue += sorted(set(leaves) - set(queue))\nleaf = queue.pop(0)",
}
ENDS_LEFT = "(v for edge in edges if set(edge) <= set(neighbours) for v in edge)"

prufer_code.mistake("You remove the largest leaf, not the smallest.", edit={"min(": "max("})
prufer_code.mistake(
    "You remove the first leaf that you meet in the edges, which need not be the smallest.",
    edit={"min(leaves)": ["leaves[0]", f"next(v for v in {ENDS_LEFT} if v in leaves)"]},
)
prufer_code.mistake(
    "A vertex that has just become a leaf waits behind the older leaves. If it is the smallest, "
    "it goes next.",
    edit=OLDEST_LEAF_FIRST,
)
prufer_code.mistake(
    "You write down the leaf that you remove. The code holds its neighbour.",
    edit={"append(neighbour)": "append(leaf)"},
)
prufer_code.mistake(
    "Your code is one entry too long. Stop when two vertices are left.", edit={"> 2": "> 1"}
)
prufer_tree.mistake(
    "The last edge is missing. It joins the two vertices left over.", edit={", (a, b)]": "]"}
)
prufer_tree.mistake(
    "A vertex that has just left the code waits behind the older leaves. If it is the smallest, "
    "it goes next.",
    edit=OLDEST_LEAF_FIRST,
)
prufer_tree.mistake(
    "You join each entry to the largest leaf, not the smallest.", edit={"min(": "max("}
)
prufer_tree.mistake(
    "You cross an entry off before you pick its leaf, so a vertex can be joined to itself.",
    edit={"place:": "place + 1 :"},
)
prufer_tree.mistake(
    "Your vertices are 1 to n. Here they are 0 to n - 1.",
    edit={"len(code) + 2": "1, len(code) + 3"},
)
count_trees.mistake(
    "Your exponent is off. How many entries does a code have?",
    edit={"n - 2": ["n - 1", "n", "n - 3"]},
)
count_trees.mistake(
    "Base and exponent are swapped. Each of the n - 2 entries is one of n vertices.",
    edit={"n ** (n - 2)": "(n - 2) ** n"},
)
count_trees.mistake("In Python, ^ is not a power. Write **.", edit={"**": "^"})
