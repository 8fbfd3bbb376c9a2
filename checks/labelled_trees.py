import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable
from typing import Any

from grader.kit import Draw, Part, Student, expect, expect_equal, if_too_slow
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
Pick = Callable[[list[int]], int]


@functools.cache
def all_trees(n: int) -> list[Edges]:
    """Every set of n - 1 edges that connects the vertices."""

    def connects(edges: tuple[tuple[int, int], ...]) -> bool:
        reached = {0}
        for edge in edges * n:
            reached |= set(edge) if reached & set(edge) else set()
        return len(reached) == n

    possible = itertools.combinations(range(n), 2)
    return [list(edges) for edges in itertools.combinations(possible, n - 1) if connects(edges)]


def random_tree(draw: Draw, n: int) -> Edges:
    """Each vertex joins an earlier one. Then labels, edges and their ends are shuffled."""
    label = draw.rng.permutation(n).tolist()
    pairs = [[label[v], label[draw.rng.integers(v)]] for v in range(1, n)]
    return [(a, b) for a, b in draw.rng.permuted(draw.rng.permutation(pairs), axis=1).tolist()]


def small_tree(draw: Draw) -> Edges:
    return random_tree(draw, 4 + min(draw.size("n"), 8))


def large_tree(draw: Draw) -> Edges:
    return random_tree(draw, draw.choose([100, 25]))


def peel(edges: Edges, pick: Pick = min, keep: int = 1) -> Edges:
    """(leaf, neighbour) in the order of removal, until `keep` edges are left."""
    left, removed = list(edges), []
    while len(left) > keep:
        degrees = Counter(itertools.chain(*left))
        leaf = pick([v for v in degrees if degrees[v] == 1])
        [edge] = [edge for edge in left if leaf in edge]
        left.remove(edge)
        removed.append((leaf, sum(edge) - leaf))
    return removed


def code_of(edges: Edges, pick: Pick = min, keep: int = 1) -> list[int]:
    return [neighbour for _, neighbour in peel(edges, pick, keep)]


SMALLEST = [{"edges": edges} for n in (3, 4) for edges in all_trees(n)]
TWO_VERTICES = [{"edges": [(0, 1)]}, {"edges": [(1, 0)]}]


@prufer_code.check("value", basic=True, cases=8, edges=small_tree, always=SMALLEST)
def encodes(student: Student, edges: Edges) -> None:
    """It gives the code of each tree on 3 or 4 vertices, and of some larger ones."""
    expect_equal(student.prufer_code(edges), code_of(edges))


@prufer_code.check("value", cases=2, edges=large_tree, always=TWO_VERTICES)
def encodes_any_size(student: Student, edges: Edges) -> None:
    """It is right from 2 vertices to 100."""
    encodes(student, edges)


def is_edge(edge: Any) -> bool:
    return isinstance(edge, tuple | list) and [type(end) for end in edge] == [int, int]


@prufer_tree.check("contract", basic=True, always=[{"code": [0]}, {"code": [3, 0, 3]}])
def gives_edges(student: Student, code: list[int]) -> None:
    """It returns a list of pairs of ints."""
    got = student.prufer_tree(code)
    expect(isinstance(got, list), f"The result is {kind_of(got)}, not a list.", got=got)
    expect(all(map(is_edge, got)), "Not every edge is a pair of ints.", got=got)


def sorted_edges(prufer_tree: Any, code: list[int]) -> Any:
    return sorted(sorted(edge) for edge in prufer_tree(code))


@prufer_tree.check("value", basic=True, cases=8, edges=small_tree, always=SMALLEST)
def decodes(student: Student, edges: Edges) -> None:
    """It gives back each tree on 3 or 4 vertices, and some larger ones, from its code."""
    expect_equal(student.run(sorted_edges, code_of(edges)), sorted(map(sorted, edges)), "The tree")


@prufer_tree.check("value", cases=2, edges=large_tree, always=TWO_VERTICES[:1])
def decodes_any_size(student: Student, edges: Edges) -> None:
    """It is right from 2 vertices to 100."""
    decodes(student, edges)


@functools.cache
def by_cutting(n: int) -> int:
    """Cutting one of the n - 1 edges leaves two trees, either of which may come first."""
    cuts = (math.comb(n, k) * k * by_cutting(k) * (n - k) * by_cutting(n - k) for k in range(1, n))
    return sum(cuts) // (2 * (n - 1)) if n > 1 else 1


@count_trees.check("value", basic=True, always=[{"n": n} for n in (2, 3, 4, 5)])
def as_listed(student: Student, n: int) -> None:
    """It agrees with a list of all the trees."""
    expect_equal(student.count_trees(n), len(all_trees(n)))


@count_trees.check("value", always=[{"n": 1}])
def single_vertex(student: Student, n: int) -> None:
    """A single vertex is one tree."""
    as_listed(student, n)


@count_trees.check("value", always=[{"n": n} for n in (6, 11, 23, 57, 100)])
def too_many_to_list(student: Student, n: int) -> None:
    """A large count is exact."""
    with if_too_slow(
        "You are right for small n, but here there are too many trees to count one by one. "
        "How many entries does a code have, and how many choices does each have?"
    ):
        expect_equal(student.count_trees(n), by_cutting(n))


@prufer_code.mistake()
def largest_leaf(edges: Edges) -> list[int]:
    """You remove the largest leaf, not the smallest."""
    return code_of(edges, max)


@prufer_code.mistake(looks_afresh=[False, True])
def first_leaf_met(edges: Edges, *, looks_afresh: bool) -> list[int]:
    """You remove the first leaf that you meet in the edges, which need not be the smallest."""
    met = [*itertools.chain(*edges)]
    return code_of(edges, lambda leaves: leaves[0] if looks_afresh else min(leaves, key=met.index))


def oldest_first() -> Pick:
    queue: list[int] = []

    def oldest(leaves: list[int]) -> int:
        queue.extend(sorted(set(leaves) - set(queue)))
        return min(leaves, key=queue.index)

    return oldest


@prufer_code.mistake()
def new_leaves_wait(edges: Edges) -> list[int]:
    """A vertex that has just become a leaf waits behind the older leaves. If it is the smallest,
    it goes next."""
    return code_of(edges, oldest_first())


@prufer_code.mistake()
def writes_the_leaf(edges: Edges) -> list[int]:
    """You write down the leaf that you remove. The code holds its neighbour."""
    return [leaf for leaf, _ in peel(edges)]


@prufer_code.mistake()
def one_step_too_many(edges: Edges) -> list[int]:
    """Your code is one entry too long. Stop when two vertices are left."""
    return code_of(edges, keep=0)


def rebuilt(code: list[int], pick: Pick = min, ahead: int = 0, first: int = 0) -> Edges:
    """`ahead` entries of the rest of the code are overlooked. The vertices start at `first`."""
    unused, edges = set(range(first, first + len(code) + 2)), []
    for place, neighbour in enumerate(code):
        edges.append((pick(list(unused - set(code[place + ahead :]))), neighbour))
        unused.remove(edges[-1][0])
    return [*edges, (min(unused), max(unused))]


@prufer_tree.mistake()
def last_edge_lost(code: list[int]) -> Edges:
    """The last edge is missing. It joins the two vertices left over."""
    return rebuilt(code)[:-1]


@prufer_tree.mistake()
def joins_oldest_leaf(code: list[int]) -> Edges:
    """A vertex that has just left the code waits behind the older leaves. If it is the smallest,
    it goes next."""
    return rebuilt(code, oldest_first())


@prufer_tree.mistake()
def joins_largest_leaf(code: list[int]) -> Edges:
    """You join each entry to the largest leaf, not the smallest."""
    return rebuilt(code, max)


@prufer_tree.mistake()
def crossed_off_early(code: list[int]) -> Edges:
    """You cross an entry off before you pick its leaf, so a vertex can be joined to itself."""
    return rebuilt(code, ahead=1)


@prufer_tree.mistake()
def counts_from_one(code: list[int]) -> Edges:
    """Your vertices are 1 to n. Here they are 0 to n - 1."""
    return rebuilt(code, first=1)


@count_trees.mistake(fewer=[0, 1, 3])
def wrong_length(n: int, *, fewer: int) -> int:
    """Your exponent is off. How many entries does a code have?"""
    return n ** (n - fewer)


@count_trees.mistake()
def swapped(n: int) -> int:
    """Base and exponent are swapped. Each of the n - 2 entries is one of n vertices."""
    return (n - 2) ** n


@count_trees.mistake()
def caret(n: int) -> int:
    """In Python, ^ is not a power. Write **."""
    return n ^ (n - 2)
