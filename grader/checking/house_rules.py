"""The rules that hold for every exercise. Each is a check that no author has to write."""

import functools
from collections.abc import Iterator
from dataclasses import replace

from grader.checking.cases import Case, cases_of, in_float64, replays_of, scattered
from grader.checking.trial import Trial
from grader.kit.part import Check, Part
from grader.kit.student import NOTHING, Exchange, Failure
from grader.worker.values import decode, tensors_in
from grader.worker.wire import SIMULATED

DTYPE = Check("dtype", "contract", "float32 gives float32, and float64 gives float64.")
LAYOUT = Check("non_contiguous", "contract", "It works on slices and transposes too.")
DEVICE = Check("device", "contract", "It works on any device, and its results stay there.")
SIDE_EFFECTS = Check(
    "no_side_effects",
    "contract",
    "It leaves its inputs, earlier results and torch's settings as they were.",
)
BUILT_INS = Check("no_built_ins", "contract", "It uses no built-in that does the exercise for you.")

FORCED_DTYPE = (
    "Your code fixes the dtype, as .float(), .double() or a new tensor without dtype= does. "
    "Take the dtype from the input."
)
WRONG_DEVICE = (
    "A tensor that you made, or sent through NumPy, is on the CPU while the input is not. "
    "Take the device from the input, with device=... or a function such as zeros_like."
)
CHANGED_INPUT = (
    "You changed the caller's tensor in place, as `-=`, `X[...] = ` and methods that end in _ do. "
    "Compute a new tensor instead."
)
KEEPS_STATE = (
    "Your code keeps something from one call to the next, in a global, a cache or a default "
    "argument. Each call must start afresh."
)
CHANGED_SETTING = "A global setting stays changed for all later code. Use a `with` block or dtype=."
USES_BUILT_IN = "A built-in does the work here. The point is to write it from simpler operations."


@functools.cache
def checks_of(part: Part) -> list[Check]:
    """The part's own checks, and then the rules that apply to it."""
    inputs = [
        cases_of(check, 0)[-1].inputs for check in part.checks if check.basic and check.replay
    ]
    tensors = tensors_in(inputs)
    applies = {
        DTYPE: any(tensor.is_floating_point() for tensor in tensors),
        LAYOUT: bool(tensors),
        DEVICE: bool(tensors),
        SIDE_EFFECTS: True,
        BUILT_INS: bool(part.banned),
    }
    return [*part.checks, *(rule for rule in applies if applies[rule])]


def replays(rule: Check, passed: list[Check], seed: int, accelerator: str) -> Iterator[Case]:
    """Cases that the student has passed, under the rule's conditions."""
    if rule in (DTYPE, LAYOUT, DEVICE):
        change = {DTYPE: in_float64, LAYOUT: scattered}.get(rule)
        cases = [
            case for check in passed if check.replay for case in replays_of(check, seed, change)
        ]
        if rule is not DEVICE:
            yield from cases
            return
        yield from (replace(case, device=SIMULATED) for case in cases)
        if accelerator != "cpu":
            yield from (replace(case, device=accelerator) for case in cases)


def breaches(trial: Trial, part: Part) -> Iterator[tuple[Check, Trial]]:
    """The rules that were broken on the side, whichever check was being tried."""
    for exchange in trial.exchanges:
        for rule, failure, watched in breaches_in(exchange, part, trial.case.device):
            yield rule, Trial(trial.case, [exchange], failure, watched)


def breaches_in(
    exchange: Exchange, part: Part, device: str
) -> Iterator[tuple[Check, Failure, str | None]]:
    reply = exchange.reply
    if reply.built_in:
        message = f"Your code uses {reply.built_in}, which this exercise does not allow."
        yield BUILT_INS, Failure(message, USES_BUILT_IN), None
    if exchange.wrong_dtype:
        message = "The input is {}, but the result is {}.".format(*exchange.wrong_dtype)
        yield DTYPE, Failure(message, FORCED_DTYPE), None
    if reply.left_device and device != "cpu":
        message = f"The input is on the device {device}, but the result is not."
        yield DEVICE, Failure(message, WRONG_DEVICE), None
    for name, before in exchange.arguments.items():
        if name in reply.changed_inputs and not part.changes_inputs:
            try:
                after = decode(reply.changed_inputs[name])
            except Exception:
                after = NOTHING
            message = f"After the call, the caller's {name} is not what it was."
            mistake = CHANGED_INPUT if tensors_in(before) else "You changed the caller's list."
            if isinstance(before, list) and tensors_in(before):
                mistake = "You changed the caller's list, or a tensor in it, in place."
            yield SIDE_EFFECTS, Failure(message, mistake, after, before), name
    if reply.changed_settings:
        message = f"The call changed torch's {' and '.join(reply.changed_settings)}."
        yield SIDE_EFFECTS, Failure(message, CHANGED_SETTING), None
    if reply.changed_earlier_result:
        message = "This call overwrote the tensor that the call before it had returned."
        yield SIDE_EFFECTS, Failure(message, KEEPS_STATE), None
