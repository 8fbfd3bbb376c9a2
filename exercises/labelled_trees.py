"""Labelled trees: counting by a bijection.

A tree joins the vertices 0, 1, ..., n-1 by n - 1 edges, so that all are
connected. A leaf is a vertex with just one edge. How many trees are there?

If two kinds of things can be paired off one to one, there are equally many of
each. Such a pairing is a bijection. Prufer paired each tree with a code: remove
the smallest leaf, write down its neighbour, and repeat until two vertices are
left.

    1 - 3 - 0 - 2       remove 1, write 3; remove 2, write 0;
        |               remove 0, write 3. The code is [3, 0, 3].
        4

A vertex with d edges is written d - 1 times. So the leaves are the vertices
that are missing from the code, and the smallest of them was joined to the
code's first entry. Cross off that leaf and that entry, and go on with the
rest. The two vertices that are left at the end make the last edge.

That works for any list of n - 2 vertices, and such lists are easy to count.
The result is Cayley's formula: there are n ** (n - 2) trees.
"""


def prufer_code(edges: list[tuple[int, int]]) -> list[int]:
    """Return the code of a tree, as a list of n - 2 ints.

    The vertices are 0 to n - 1, for n from 2 to 100. The edges come in any
    order, each either way round.

    Not allowed: sympy, networkx.

    >>> prufer_code([(1, 3), (3, 0), (0, 2), (3, 4)])
    [3, 0, 3]
    """
    raise NotImplementedError


def prufer_tree(code: list[int]) -> list[tuple[int, int]]:
    """Return the tree that has this code, as a list of its n - 1 edges.

    code holds n - 2 vertices, for n from 2 to 100. An edge is a pair of ints,
    either way round, and the edges may come in any order.

    Not allowed: sympy, networkx.

    >>> sorted(sorted(edge) for edge in prufer_tree([3, 0, 3]))
    [[0, 2], [0, 3], [1, 3], [3, 4]]
    """
    raise NotImplementedError


def count_trees(n: int) -> int:
    """Return the exact number of trees on n labelled vertices, as an int.

    n is from 1 to 100, so listing the trees or their codes is far too slow.
    A single vertex is one tree.

    Not allowed: sympy, networkx.

    >>> count_trees(4)
    16
    """
    raise NotImplementedError
