"""Arrangements: counting choices and orders.

n different things can stand in a row in n! = n (n-1) ... 1 ways, and 0! is 1.
Filling only k places gives n (n-1) ... (n-k+1) rows. Most other counts come
from this by one trick: count too much, and divide by how often each thing was
counted.

- A choice of k things, in no order, stands in k! of those rows.
- A circle of k people can be cut open into a row at any of k places.
- If c letters of a word are alike, their c! orders all spell the same word.

Or turn the problem into one that you know. A solution of x1 + x2 + x3 = 5 is a
row of 5 stars and 2 bars: **||*** stands for 2 + 0 + 3. So count the ways to
choose the places of the bars.

Cases that cannot happen together are added. That is the addition principle.
"At least 2" is "exactly 2" or "exactly 3" or ..., so count each, and add.

Every function here returns an exact int, which may have hundreds of digits.
So divide with //, never with /. Counting one by one, with itertools or a plain
recursion, is far too slow. No argument is negative. You may use the math
module, but work each formula out first.
"""

import math


def choose(n: int, k: int) -> int:
    """Return the number of ways to choose k of n different things, in no order.

    n and k are from 0 to 200. There is one way to choose none, and no way to
    choose more than n.

    Not allowed: sympy, networkx.

    >>> choose(5, 2)
    10
    """
    raise NotImplementedError


def circular_permutations(n: int, k: int) -> int:
    """Return the number of ways to seat k of n people at a round table.

    n is from 0 to 200, and k from 1 to 200. The table has k seats. Turning the
    table gives the same seating, but its mirror image need not be the same.
    If k > n, return 0.

    Not allowed: sympy, networkx.

    >>> circular_permutations(4, 3)
    8
    """
    raise NotImplementedError


def multiset_permutations(counts: list[int]) -> int:
    """Return the number of words that use letter i exactly counts[i] times.

    The counts add up to at most 200. Some may be 0, and with no letters at all
    there is one word, the empty one.

    Not allowed: sympy, networkx.

    >>> multiset_permutations([1, 3, 2])  # BANANA
    60
    """
    raise NotImplementedError


def count_solutions(k: int, r: int) -> int:
    """Return how many solutions x1 + ... + xk = r has in integers from 0 up.

    k is at least 1, and k + r is at most 200. Order matters: 1 + 2 and 2 + 1
    are two solutions.

    Not allowed: sympy, networkx.

    >>> count_solutions(3, 5)
    21
    """
    raise NotImplementedError


def committees(teachers: int, students: int, size: int, at_least: int) -> int:
    """Return the number of ways to choose `size` of all these people, in no
    order, such that `at_least` or more of them are teachers.

    Each argument is from 0 to 200, and so is teachers + students. If there is
    no such committee, return 0.

    Not allowed: sympy, networkx.

    >>> committees(3, 4, 3, 2)
    13
    """
    raise NotImplementedError
