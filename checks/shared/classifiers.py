"""Judges a loop that trains a classifier by minibatch SGD, whatever its model.

The order of the examples is the student's choice, so the steps are compared only where it cannot
matter: on copies of one example, on one batch of everything, or with tiny steps.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from grader.kit.expect import expect, expect_close
from grader.kit.inputs import one_of, size
from grader.kit.part import Mistake, Part
from grader.kit.show import kind_of

from . import datasets

GUARD = 2e-5  # a guard of 1e-8 in the student's cross_entropy, on probabilities of 0.001
TINY_LR = 2**-13

COPIES: dict[str, Any] = {
    "features": datasets.copied_features,
    "labels": datasets.copied_labels,
    "lr": one_of(0.0625, 0.125),
    "num_epochs": one_of(2, 1, 3),
    "batch_size": one_of(2, 1, 1, 5, 4, 1, 2, 11),
}
ONE_BATCH: dict[str, Any] = {
    "features": datasets.whole_features,
    "labels": datasets.any_labels,
    "lr": one_of(0.25, 0.125),
    "num_epochs": one_of(3, 1, 2),
    "batch_size": size("n"),
}
# Each example has a feature of its own, so no example's step can stand in for another's.
TINY_STEPS: dict[str, Any] = {
    "features": torch.eye(12),
    "labels": torch.arange(12) % 3,
    "lr": TINY_LR,
    "num_epochs": 2,
}


class Outcome(NamedTuple):
    params: dict[str, Tensor]
    losses: Any


def cross_entropies(logits: Tensor, y: Tensor) -> Tensor:
    return F.cross_entropy(logits, y, reduction="none")


@dataclass(frozen=True)
class Trainer:
    """The right loop. Each field but `model` is there for a mistake to change."""

    model: Callable[..., Tensor]  # from X and the parameters to logits
    loss: Callable[[Tensor, Tensor], Tensor] = cross_entropies
    divisor: Callable[[int, int], float] = lambda rows, batch_size: rows
    batches: Callable[[Tensor, int], Sequence[Tensor]] = lambda rows, size: rows.split(size)
    frozen: tuple[int, ...] = ()
    clears: bool = True
    limit: float = torch.inf  # on each entry of a mean gradient
    repeats: bool = True  # whether the epochs after the first have any batches
    # From the losses at an epoch's end, and those that each of its batches had.
    report: Callable[[Tensor, list[Tensor]], Tensor] = lambda end, batches: end.mean()

    def __call__(
        self, start: list[Tensor], X: Tensor, y: Tensor, lr: float, num_epochs: int, batch_size: int
    ) -> tuple[list[Tensor], list[float]]:
        params, losses = [p.detach().clone().requires_grad_() for p in start], []
        batches = self.batches(torch.arange(len(y)), batch_size)
        for epoch in range(num_epochs):
            seen = []
            for rows in batches if self.repeats or not epoch else []:
                seen.append(self.loss(self.model(X[rows], *params), y[rows]))
                seen[-1].sum().backward()
                for k, p in enumerate(params):
                    if p.grad is not None and k not in self.frozen:
                        mean = p.grad / self.divisor(len(rows), batch_size)
                        p.data.sub_(mean.clamp(-self.limit, self.limit), alpha=lr)
                    p.grad = None if self.clears else p.grad
            with torch.no_grad():
                losses.append(self.report(self.loss(self.model(X, *params), y), seen).item())
        return [p.detach() for p in params], losses


@functools.lru_cache(maxsize=256)  # tensors count by identity, and all answers get the same cases
def right_outcomes(
    trainer: Trainer, *start: Tensor, features: Tensor, labels: Tensor, **rest: Any
) -> list[tuple[list[Tensor], list[float]]]:
    """In float64: one for each way that the contract allows to divide a short batch."""
    ways = [{}, BY_BATCH_SIZE] if len(labels) % rest["batch_size"] else [{}]
    problem = [p.double() for p in start], features.double(), labels
    return [replace(trainer, **way)(*problem, **rest) for way in ways]


def expect_steps(got: Outcome, trainer: Trainer, start: list[Tensor], **call: Any) -> None:
    def distance(params: list[Tensor]) -> float:
        pairs = zip(got.params.values(), params, strict=True)
        return sum(float((have - want).abs().sum()) for have, want in pairs)

    params, losses = min(right_outcomes(trainer, *start, **call), key=lambda run: distance(run[0]))
    for (name, have), want in zip(got.params.items(), params, strict=True):
        expect_close(have, want, f"The trained {name}", scale=0.1, slack=GUARD)
    expect_losses(got, len(losses))
    for epoch, loss in enumerate(losses):
        expect_close(got.losses[epoch], loss, f"losses[{epoch}]", slack=GUARD)


def expect_losses(got: Outcome, num_epochs: int) -> None:
    message = f"losses should be a list, but it is {kind_of(got.losses)}."
    is_number = isinstance(got.losses, float)
    mistake = "You return one loss. Collect one for each epoch." if is_number else None
    expect(isinstance(got.losses, list), message, got=got.losses, mistake=mistake)
    count = len(got.losses)
    mistake = (
        "You record too many losses. Is that line inside the loop over the batches, or before both?"
        if count > num_epochs
        else "You record too few losses. Is that line after the loops, or a `return` inside one?"
    )
    message = f"losses should have length {num_epochs}, not {count}."
    expect(count == num_epochs, message, got=got.losses, mistake=mistake)


def expect_repeatable(first: Outcome, second: Outcome) -> None:
    for name, param in first.params.items():
        expect(
            torch.allclose(param, second.params[name], atol=1e-4, equal_nan=True),
            f"Two calls give different values of {name}.",
            mistake="Chance decides what is in a batch. Either you draw with replacement, or you "
            "shuffle features and labels differently. Use one order of the rows for both.",
        )


def expect_each_example_once(
    got: Outcome, trainer: Trainer, start: list[Tensor], **call: Any
) -> None:
    """For TINY_STEPS, where any order ends within a twentieth of the largest change."""
    [(params, _)] = right_outcomes(trainer, *start, **call)
    name, first = next(iter(got.params.items()))
    change = params[0] - start[0]
    expect_close(
        first - start[0],
        change,
        f"The change in {name}",
        scale=0,
        slack=change.abs().max() / 20,
        mistake="An epoch's batches do not hold each example once, with its label. Cut them all "
        "from one order of the rows.",
    )


def expect_last_loss(got: Outcome, trainer: Trainer, **call: Any) -> None:
    expect_losses(got, call["num_epochs"])
    logits = trainer.model(call["features"], *got.params.values())
    expect_close(
        got.losses[-1],
        cross_entropies(logits, call["labels"]).mean().item(),
        "The last loss",
        slack=GUARD,
        mistake="You measure the loss on some of the examples, such as the last batch. Use all.",
    )


def expect_accuracy(got: Outcome, trainer: Trainer, unseen: datasets.Examples) -> None:
    X, y = unseen
    share = (trainer.model(X, *got.params.values()).argmax(1) == y).double().mean()
    expect(share >= 0.9, f"Only {share:.0%} of {len(y)} new examples get the right class.")


def picked(scores: Tensor, y: Tensor) -> Tensor:
    return scores[torch.arange(len(y)), y]


BY_BATCH_SIZE: dict[str, Any] = {"divisor": lambda rows, batch_size: batch_size}
# What a student is told, and the changes to a Trainer that behave so.
SLIPS: dict[str, list[dict[str, Any]]] = {
    "Your step follows the batch's summed loss. Divide by the size of the batch, once.": [
        {"divisor": lambda rows, batch_size: 1}
    ],
    "You divide by the batch size twice: the loss is a mean, and the step divides again.": [
        {"divisor": lambda rows, batch_size: rows * batch_size},
        {"divisor": lambda rows, batch_size: rows * rows},
    ],
    "You step uphill. Check the minus sign in the step.": [
        {"divisor": lambda rows, batch_size: -rows},
        {"divisor": lambda rows, batch_size: -batch_size},
    ],
    "Your loss has lost its minus sign, so training makes the true class less likely.": [
        {"loss": lambda logits, y: -cross_entropies(logits, y)}
    ],
    "You never clear the gradients, so each backward adds to the earlier ones.": [
        {"clears": False},
        {  # the same, with backward on the batch's mean
            "clears": False,
            "loss": lambda logits, y: cross_entropies(logits, y) / len(y),
            "divisor": lambda rows, batch_size: 1,
            "report": lambda end, batches: end.sum(),
        },
    ],
    "You clip large gradients. Plain SGD takes them as they are.": [
        {"limit": limit} for limit in (1, 5, 10)
    ],
    "You apply softmax twice. F.cross_entropy and cross_entropy_logits take the logits.": [
        {"loss": lambda logits, y: cross_entropies(logits.softmax(1), y)}
    ],
    "Your softmax runs down the columns, across the examples. It belongs along each row.": [
        {"loss": lambda logits, y: -picked(logits.log_softmax(0), y)}
    ],
    "You take the log of the logits themselves. Softmax has to make them probabilities first.": [
        {"loss": lambda logits, y: -picked(logits, y).log()}
    ],
    "You pair every example with every label, as [:, y] does. Pick one entry from each row.": [
        {"loss": lambda logits, y: -logits.log_softmax(1)[:, y].mean(1)}
    ],
    "You drop the short last batch, as n // batch_size batches do.": [
        {"batches": lambda rows, size: rows.split(size)[: len(rows) // size]}
    ],
    "You step on all the data at once, and not on batch_size examples at a time.": [
        {"batches": lambda rows, size: [rows]}
    ],
    "Only one batch of each epoch makes a step. Is the step outside the loop over the batches?": [
        {"batches": lambda rows, size: rows.split(size)[:1]},
        {"batches": lambda rows, size: rows.split(size)[-1:]},
    ],
    "Only one epoch counts. Each needs a new iterator of batches, but not new parameters.": [
        {"repeats": False}
    ],
    "You record the losses that the batches had before their steps. Measure afresh, on all the "
    "examples, when the epoch is over.": [
        {"report": lambda end, batches: torch.cat(batches).mean()},
        {"report": lambda end, batches: torch.stack([each.mean() for each in batches]).mean()},
        {"report": lambda end, batches: batches[-1].mean()},
    ],
    "You record the sum of the losses, where their mean is wanted.": [
        {"report": lambda end, batches: end.sum()}
    ],
}


def declare_slips(
    part: Part,
    answer: Callable[..., Any],
    right: Trainer,
    own: dict[str, list[dict[str, Any]]],
) -> None:
    """`answer(trainer, ...)` is the part's function. `own` adds the slips of this model."""
    for message, variants in (SLIPS | own).items():
        for changes in variants:
            for short_batch in [{}] if "divisor" in changes else [{}, BY_BATCH_SIZE]:
                wrong = replace(right, **changes, **short_batch)
                part.mistakes.append(Mistake(message, functools.partial(answer, wrong)))
