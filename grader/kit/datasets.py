"""Small problems to learn, as inputs of checks."""

import torch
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
