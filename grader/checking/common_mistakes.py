"""Mistakes that any exercise can have, known by their errors or by what was returned."""

import re
import statistics
from collections.abc import Callable

import numpy as np
from torch import Tensor

from grader.checking.house_rules import CHANGED_INPUT, CHANGED_SETTING, FORCED_DTYPE, WRONG_DEVICE
from grader.checking.trial import Trial
from grader.kit.expect import CUT_GRAPH, THROUGH_FLOAT, array, is_rounded
from grader.messages import Message
from grader.worker.values import Opaque, tensors_in
from grader.worker.wire import Reply

NO_RETURN = Message("Your function returns nothing. Does every path through it end in `return`?")
VALUES_AND_INDICES = (
    "With a dimension, max and min return a pair, (values, indices), not one tensor."
)

# Errors that a probe meets when it uses what the student's function returned.
IN_PROBE = {
    r"does not require grad and does not have a grad_fn": CUT_GRAPH,
    r"'NoneType' object is not iterable|non-iterable NoneType": NO_RETURN,
    r"^TypeError: .*(required \S+ argument|takes .* positional arg|unexpected keyword)": (
        "You changed the function's parameters. Keep the `def` line as the stub had it."
    ),
    r"^MissingName": "The function was renamed, indented or deleted. Keep the stub's `def` line.",
}
ANYWHERE = {
    r'missing the required "forward"': (
        "Your module has no forward method. Is `def forward` indented inside __init__, or misspelt?"
    ),
    r"^NotImplementedError": "This part is not written yet: it still raises NotImplementedError.",
    r"before Module.__init__\(\) call": "Your module's __init__ does not call super().__init__().",
    r"Can't call numpy\(\) on Tensor that requires grad": CUT_GRAPH,
    r"leaf Variable that requires grad .* in-place": (
        "You changed in place a tensor that autograd tracks. Leave an input as it is; "
        "update a parameter inside `with torch.no_grad():`."
    ),
    r"modified by an inplace operation": (
        "An in-place operation, such as `/=` or `exp_()`, overwrote a value that autograd needs "
        "for the gradient. Compute a new tensor instead."
    ),
    r"backward through the graph a second time": (
        "backward runs twice through one graph. Each backward needs a forward pass of its own."
    ),
    r"implicitly created only for scalar outputs": (
        "You call backward on a tensor of several numbers. Reduce it to one number first."
    ),
    r"view size is not compatible": (
        "view works only on tensors that lie in order in memory, and a transpose or slice does "
        "not. Which method copies when it must?"
    ),
    r"on the same device|device type tensor to numpy|assign a gradient with device": WRONG_DEVICE,
    r"same dtype|[Ee]xpected (scalar type|dtype) .*(Double|double)|Found dtype": FORCED_DTYPE,
    r"Boolean value of Tensor with more than one": (
        "Python's `if`, `max`, `and` and `or` need one truth value, but a tensor has one an entry. "
        "Use an operation that works entry by entry."
    ),
    r"only one element tensors can be converted|elements cannot be converted to Scalar": (
        "float(), .item() and the math module take one number, not a whole tensor."
    ),
    r"torch\.return_types\.m(ax|in)": VALUES_AND_INDICES,
    r"^OverflowError: .*too large (for a|to convert to) float": THROUGH_FLOAT,
    r"^NameError": "That name does not exist here. Is it misspelt, or is an import missing?",
    r"^ModuleNotFoundError": (
        "That module is not installed here, or its name is misspelt. The course needs only torch."
    ),
    r"^EOFError": "Your code waits for input(), but nobody types while it is graded.",
    r"^SystemExit": "Your code calls exit(), which ends the program. A function should `return`.",
    r"^RecursionError": "Your code calls itself without end, or too deeply for Python.",
    r"may not import": "An answer has to be your own: it cannot use the solutions or the checks.",
    r"^TooLarge": "The result is far larger than the contract asks for.",
}


def known_error(reply: Reply) -> str | None:
    if reply.changed_settings and not reply.location:  # the probe tripped over it
        return CHANGED_SETTING
    signatures = ANYWHERE if reply.location else IN_PROBE | ANYWHERE
    return next(
        (said for sign, said in signatures.items() if re.search(sign, reply.raised or "")), None
    )


def wrong_type(trial: Trial) -> str | None:
    assert trial.failure
    got, expected = trial.failure.got, trial.failure.expected
    if trial.last.reply.raised:
        return known_error(trial.last.reply)
    if got is None and trial.last.value is None:
        if trial.last.reply.changed_inputs:
            return Message("{first} {second}", first=NO_RETURN, second=CHANGED_INPUT)
        printed = "You print the result, but do not return it. Only `return` hands it back."
        return printed if trial.last.reply.printed else NO_RETURN
    if isinstance(got, Opaque) and got.type.startswith("numpy."):
        return "You return a NumPy value, where the contract asks for torch's or Python's own type."
    if type(expected) is int and (type(got) is float or is_rounded(got, expected)):
        return THROUGH_FLOAT
    if isinstance(got, Tensor) and isinstance(expected, int | float):
        return "You return a tensor, where a plain Python number is wanted. What does .item() do?"
    if isinstance(expected, Tensor) and isinstance(got, tuple) and len(tensors_in(got)) == 2:
        return None if got[1].is_floating_point() else VALUES_AND_INDICES
    if isinstance(expected, Tensor) and isinstance(got, int | float | list):
        return "You return plain Python numbers. Keep the result a tensor."
    return None


def alike(one: Tensor | float, other: Tensor | float) -> bool:
    """Equal but for rounding, with NaN equal to NaN. Shapes are the caller's to compare."""
    have, want = array(one).ravel(), array(other).ravel()
    largest = np.abs(want[np.isfinite(want)]).max(initial=0)
    floor = 1e-5 * min(1, largest) + 1e-6 * largest + 1e-30  # large terms may have cancelled
    return have.size == want.size and np.allclose(have, want, 1e-4, floor, equal_nan=True)


def without_ones(tensor: Tensor) -> list[int]:
    return [size for size in tensor.shape if size != 1]


# Each must hold for all the failing cases, as a test of (got, expected).
WRONG_SHAPES: dict[str, Callable[[Tensor, Tensor], bool]] = {
    "Your result lost a dimension of size 1, as happens with a bare squeeze(), reshape(-1), "
    "or a sum without keepdim.": lambda got, right: (
        got.dim() < right.dim() and without_ones(got) == without_ones(right) and alike(got, right)
    ),
    "Your result has an extra dimension of size 1, as keepdim leaves.": lambda got, right: (
        got.dim() > right.dim() and without_ones(got) == without_ones(right) and alike(got, right)
    ),
    "You return the mean of all the results, where each is wanted separately.": lambda got, right: (
        got.shape != right.shape and alike(got, right.double().mean())
    ),
    "You return the sum of all the results, where each is wanted separately.": lambda got, right: (
        got.shape != right.shape and alike(got, right.sum())
    ),
    "Your result is transposed: its rows should be columns.": lambda got, right: (
        got.dim() == 2 and got.T.shape == right.shape and alike(got.T, right)
    ),
    "Shapes (n,) and (n, 1) met and broadcast to (n, n). Give both the same shape first.": (
        lambda got, right: got.shape == (right.numel(), right.numel()) != right.shape
    ),
    "Your result is flattened. Keep the shape that the contract asks for.": lambda got, right: (
        got.dim() == 1 != right.dim() and alike(got, right)
    ),
}


def common_mistake(failed: list[Trial], tried: int) -> str | None:
    """What explains every one of the failing trials, if anything does."""
    said = [wrong_type(trial) for trial in failed]
    if all(said):
        return statistics.mode(said)
    pairs = [(trial.failure.got, trial.failure.expected) for trial in failed if trial.failure]
    if not all(isinstance(value, Tensor | float) for pair in pairs for value in pair):
        return None
    if all(isinstance(value, Tensor) for pair in pairs for value in pair):
        for message, holds in WRONG_SHAPES.items():
            if all(holds(got, right) for got, right in pairs):
                return message
    if any(array(got).shape != array(right).shape for got, right in pairs):
        return None
    if failed[0].last.is_gradient:
        return wrong_gradient(failed, pairs, tried)
    if len(failed) > 2 and all(is_input(trial) for trial in failed):
        return "You return the input as it came. Was the result computed, and then not returned?"
    return constant_factor(pairs) if len(failed) > max(2, tried // 2) else None


def is_input(trial: Trial) -> bool:
    first, result = next(iter(trial.last.arguments.values()), None), trial.last.value
    return isinstance(first, Tensor) and isinstance(result, Tensor) and alike(result, first)


def constant_factor(pairs: list[tuple[Tensor, Tensor]]) -> str | None:
    got, right = (
        np.concatenate([array(v).ravel() for v in side]) for side in zip(*pairs, strict=True)
    )
    with np.errstate(all="ignore"):
        factor = got @ right / (right @ right)
        if abs(factor) < 1e-6 or not np.allclose(got, factor * right, 2e-4, 1e-6 * abs(factor)):
            return None
    if abs(factor + 1) < 1e-4:
        return "The sign is wrong: your result is always minus the right one."
    if abs(factor - 1) < 3e-4:
        return None
    said = "A constant factor is wrong: your result is always {factor:.4g} times the right one."
    return Message(said, factor=float(factor))


def wrong_gradient(
    failed: list[Trial], pairs: list[tuple[Tensor, Tensor]], tried: int
) -> str | None:
    """The values passed before any gradient was checked."""
    if not any(got.isfinite().all() for got, _ in pairs):
        return (
            "The gradient is NaN or infinite. Some step makes an infinity, such as log(0) or a "
            "huge exp; autograd then multiplies it by 0, even where the value is thrown away."
        )
    if not any(got.any() for got, _ in pairs) and len(failed) > tried // 2:
        return CUT_GRAPH if all(map(is_ordinary, failed)) else None
    if len(failed) > tried // 2 and all(map(is_ordinary, failed)):
        return (
            "The values are right but the gradient is not, so autograd does not see what you "
            "compute. Look for .item(), .detach() or .data, or a slip in a backward of your own."
        )
    return None


def is_ordinary(trial: Trial) -> bool:
    """Far from the kinks and extremes where a gradient has other ways to go wrong."""
    leaves = [tensor for tensor in tensors_in(trial.last.arguments) if tensor.requires_grad]
    return all(leaf.abs().min() > 0 and leaf.abs().max() <= 5 for leaf in leaves)
