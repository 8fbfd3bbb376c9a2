"""Finds a size that was written into the code, from the shape errors of several cases."""

import re

from grader.checking.trial import Trial
from grader.messages import Message
from grader.worker.values import tensors_in

# The groups are the sizes that had to agree.
CLASHES = [
    r"shapes cannot be multiplied \(\d+x(\d+) and (\d+)x\d+\)",
    r"size mismatch, got .*mat \(\d+x(\d+)\), vec \((\d+)\)",
    r"tensor a \((\d+)\) must match the size of tensor b \((\d+)\)",
    r"shape '\[(.*)\]' is invalid for input of size (\d+)",
    r"index (\d+) is out of bounds for dimension \d+ with size (\d+)",
]


def size_written_in(failed: list[Trial]) -> Message | None:
    """One size stays while the inputs' sizes change, and no input accounts for it."""
    clashes = [clash_in(trial.last.reply.raised or "") for trial in failed]
    if not all(clashes) or len({frozenset(clash) for clash in clashes}) < 2:
        return None
    stays = set.intersection(*clashes) - {0, 1}
    fixed = [size for size in stays if sum(size not in sizes_in(t) for t in failed) >= 2]
    if not fixed:
        return None
    return Message(
        "The size {size} is written into your code, perhaps from the book's example. It stays the "
        "same when the inputs have other sizes. Take it from their shapes.",
        size=max(fixed),
    )


def clash_in(error: str) -> set[int]:
    found = next(filter(None, (re.search(clash, error) for clash in CLASHES)), None)
    return numbers_in(" ".join(found.groups())) if found else set()


def sizes_in(trial: Trial) -> set[int]:
    """Those that code could take from the call: shapes, counts, and the number of classes."""
    arguments = trial.last.arguments
    tensors = tensors_in(arguments)
    sizes = {size for tensor in tensors for size in tensor.shape}
    sizes |= {int(t.max()) + 1 for t in tensors if t.numel() and not t.is_floating_point()}
    sizes |= {tensor.dim() for tensor in tensors if tensor.dim() > 2}
    sizes |= {len(value) for value in arguments.values() if isinstance(value, list | tuple)}
    plain = [str(value) for value in arguments.values() if not tensors_in(value)]
    return sizes | numbers_in(" ".join([trial.last.call.body, *plain]))


def numbers_in(text: str) -> set[int]:
    return set(map(int, re.findall(r"(?<![\w.])\d{1,9}(?![\w.])", text)))
