"""Reverse mode: record a graph, then sweep it backwards.

This is torch's autograd in miniature. Each operation makes a node that
remembers its parents, the nodes that it was computed from, and its own slope
along each. For c = a * b, the slope along a is b, and that along b is a.

A node's grad is the slope of the final output along that node. The output's
own is 1. By the chain rule, each node hands a share to each of its parents:

    parent.grad += node.grad * (slope of node along parent)

A node that is used twice gets two shares, and must have both before it hands
anything on. So the order matters: a node's turn comes once, after the turns
of all the nodes that use it. That is called a topological order. Following
every path instead can take very long: 50 steps of x = x + x make 2**50 paths.

One way to find that order is to count first how often each node is used. Its
turn comes when that many shares have arrived.

One sweep gives the slope along every input, where forward mode needs a pass
for each. The price is memory: the whole graph is kept until the sweep is done.

In the book: https://d2l.ai/chapter_multilayer-perceptrons/backprop.html
"""

import math
from collections import Counter
from collections.abc import Sequence


class Node:
    """A number in a graph. parents holds pairs (parent, slope along it).

    Each operation returns a new Node, and leaves its operands unchanged.
    `other` is a Node or a plain number: as_node, below, makes a Node of either.
    value and grad are Python numbers, and a new node's grad is 0.

    Not allowed: autograd.

    >>> x, y = Node(3.0), Node(2.0)
    >>> out = x * y + x
    >>> out.backward()
    >>> out.value, x.grad, y.grad
    (9.0, 3.0, 3.0)
    """

    def __init__(
        self,
        value: float,
        parents: Sequence[tuple["Node", float]] = (),
    ) -> None:
        self.value = value
        self.parents = parents
        self.grad = 0.0

    def __add__(self, other: "Node | float") -> "Node":
        """Return self + other."""
        other = as_node(other)
        return Node(self.value + other.value, [(self, 1.0), (other, 1.0)])

    def __mul__(self, other: "Node | float") -> "Node":
        """Return self * other."""
        a, b = self, as_node(other)
        return Node(a.value * b.value, [(a, b.value), (b, a.value)])

    def sin(self) -> "Node":
        """Return the sine."""
        return Node(math.sin(self.value), [(self, math.cos(self.value))])

    def backward(self) -> None:
        """Set the grad of self, and of every node that it was computed from,
        to the slope of self along that node.

        - This replaces what an earlier backward left there, unlike in torch.
          Any other node, such as an input that the formula ignores, keeps its
          grad. Every node keeps its value.
        - It may be called again, on this node or on any other.
        - The work does not grow with the number of paths: a node has one turn.
        - A chain may be 2,000 operations long, too deep for Python's recursion.
        """
        users: Counter[Node] = Counter()
        unexplored = [self]
        while unexplored:
            node = unexplored.pop()
            node.grad = 0.0
            for parent, _ in node.parents:
                if parent not in users:
                    unexplored.append(parent)
                users[parent] += 1

        self.grad = 1.0
        ready = [self]
        while ready:
            node = ready.pop()
            for parent, slope in node.parents:
                parent.grad += node.grad * slope
                users[parent] -= 1
                if users[parent] == 0:  # its last share has arrived
                    ready.append(parent)

    # These are given. They make a plain number on the left work.

    def __radd__(self, other: float) -> "Node":
        return self + other

    def __rmul__(self, other: float) -> "Node":
        return self * other


def as_node(number: Node | float) -> Node:
    return number if isinstance(number, Node) else Node(number)
