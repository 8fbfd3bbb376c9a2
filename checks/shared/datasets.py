"""Small problems to learn, as inputs of checks."""

import torch
from hypothesis import strategies as st
from torch import Tensor

from grader.kit.inputs import Draw


def three_classes(draw: Draw) -> Tensor:
    """Six labels, two of each class."""
    return torch.tensor(draw.rng.permutation(6) % 3)


def clusters(draw: Draw) -> Tensor:
    """(n, 2) points that straight lines can separate, for the three classes of the input y."""
    centres = torch.tensor([[2.0, 0], [-1, 2], [-1, -2]])
    y = draw.inputs["y"]
    return centres[y] + draw.uniform((len(y), 2), -0.5, 0.5)


SEEN, UNSEEN = 12, 60
Examples = tuple[Tensor, Tensor]


def seen_and_unseen(draw: Draw, centres: Tensor, classes: Tensor) -> list[Examples]:
    """Examples to train on and others to judge by, scattered round each centre in turn."""
    at = torch.arange(SEEN + UNSEEN) % len(centres)
    X = (centres[at] + draw.uniform((len(at), 2), -0.15, 0.15)).round(decimals=2)
    return list(zip(X.split([SEEN, UNSEEN]), classes[at].split([SEEN, UNSEEN]), strict=True))


def blobs(draw: Draw) -> list[Examples]:
    """Three classes in a row. Lines can part them, but not lines through the origin."""
    centres = torch.tensor([[-1.5, -1], [0, 0], [1.5, 1]])
    return seen_and_unseen(draw, centres, torch.tensor(draw(st.permutations(range(3)))))


def xor(draw: Draw) -> list[Examples]:
    """Opposite corners of a square share a class."""
    corners = torch.tensor([[-1.0, -1], [-1, 1], [1, -1], [1, 1]])
    return seen_and_unseen(draw, corners, torch.tensor([0, 1, 1, 0]))


def rings(draw: Draw) -> list[Examples]:
    """One class in a ring round the other."""
    classes = torch.arange(SEEN) % 2
    points = torch.polar(0.1 + 1.9 * classes, torch.arange(SEEN) * 2 * torch.pi / SEEN)
    return seen_and_unseen(draw, torch.view_as_real(points), classes)
