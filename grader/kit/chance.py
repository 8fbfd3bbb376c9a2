"""Tests of random numbers. Each comparison rejects a fair sample less than once in 10^10 runs."""

import math

import numpy as np
import torch
from torch import Tensor

from grader.kit.expect import array, expect
from grader.messages import Message, as_message

SURPRISE = 24  # Chernoff's and Hoeffding's bounds below are at most 2 exp(-24) = 8e-11
CUTS = torch.tensor([0, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 4], dtype=torch.float64)
MEDIAN_SIZE = 0.67449  # half of all standard normal numbers are larger than this, either way


def is_centred(sample: Tensor, std: float = 1) -> bool:
    """Whether normal numbers with this std could have mean 0. One comparison."""
    return bool((sample.double().mean() / std) ** 2 * sample.numel() / 2 < SURPRISE)


def has_spread(sample: Tensor, std: float = 1) -> bool:
    """Whether normal numbers with mean 0 could have this std. One comparison."""
    ratio = (sample.double() / std).square().mean()
    return bool((ratio - 1 - ratio.log()) * sample.numel() / 2 < SURPRISE)


def is_bell_shaped(sample: Tensor, std: float = 1) -> bool:
    """Whether each tail holds its share of normal numbers with mean 0. 26 comparisons."""
    z, tail = np.sort(array(sample), axis=None) / std, torch.special.ndtr(-CUTS)
    above, below = len(z) - z.searchsorted(CUTS.numpy(), "right"), z.searchsorted(-CUTS.numpy())
    seen = torch.tensor(np.concatenate([above, below, (above + below)[1:]]) / len(z))
    due = torch.cat([tail, tail, 2 * tail[1:]])
    divergence = torch.xlogy(seen, seen / due) + torch.xlogy(1 - seen, (1 - seen) / (1 - due))
    return bool(len(z) * divergence.max() < SURPRISE)


def expect_normal(sample: Tensor, std: float, what: str, mistake: str | None) -> None:
    """`mistake` is said if the mean or the spread is wrong. 28 comparisons."""
    expect(
        is_centred(sample, std) and has_spread(sample, std),
        Message(
            "{what} has mean {mean:.3g} and standard deviation {std:.3g}, not 0 and {right:.3g}.",
            what=as_message(what),
            mean=float(sample.mean()),
            std=float(sample.std()),
            right=std,
        ),
        mistake=mistake,
    )
    expect(
        is_bell_shaped(sample, std),
        Message(
            "{what} has the right mean and spread, but does not follow the bell curve.",
            what=as_message(what),
        ),
        mistake="You clip these numbers, or draw them from another distribution than the normal "
        "one. Is it uniform?",
    )


def are_independent(columns: Tensor) -> bool:
    """Whether the signs and sizes in k standard normal columns are unrelated, within a row and
    from one row to the next. Fewer than 8 k^2 comparisons."""
    coins = torch.cat([columns > 0, columns.abs() > MEDIAN_SIZE], dim=1) * 2.0 - 1
    coins = torch.cat([coins[1:], coins[:-1]], dim=1)
    agreement = (coins.T @ coins).fill_diagonal_(0)
    return bool(agreement.abs().max() < math.sqrt(2 * SURPRISE * len(coins)))
