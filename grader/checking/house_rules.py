"""The rules that hold for every exercise. Each is a check that no author has to write."""

from collections.abc import Iterator

from grader.checking.trial import Trial
from grader.kit.part import Check, Part
from grader.kit.student import NOTHING, Exchange, Failure, not_allowed
from grader.messages import Message
from grader.worker.values import decode, tensors_in
from grader.worker.wire import Reply


def rule(name: str, points: float, description: str) -> Check:
    return Check(name, "contract", Message(description), points=points)


SIZE_ONE = rule("size_one", 0.35, "It is right when a size is 1, such as a batch of one example.")
DTYPE = rule("dtype", 0.35, "float32 gives float32, and float64 gives float64.")
LAYOUT = rule("non_contiguous", 0.15, "It works on slices and transposes too.")
DEVICE = rule("device", 0.25, "It works on any device, and its results stay there.")
SIDE_EFFECTS = rule(
    "no_side_effects",
    0.25,
    "It leaves its inputs, earlier results and torch's settings as they were.",
)
BUILT_INS = rule("no_built_ins", 0, "It uses no built-in that does the exercise for you.")
WATCHED = [SIDE_EFFECTS, BUILT_INS]  # during the other checks, with no cases of their own
RULES = [SIZE_ONE, DTYPE, LAYOUT, DEVICE, *WATCHED]

FORCED_DTYPE = Message(
    "Your code fixes the dtype, as .float(), .double() or a new tensor without dtype= does. "
    "Take the dtype from the input."
)
WRONG_DEVICE = Message(
    "A tensor that you made, or sent through NumPy, is on the CPU while the input is not. "
    "Take the device from the input, with device=... or a function such as zeros_like."
)
CHANGED_INPUT = Message(
    "You changed the caller's tensor in place, as `-=`, `X[...] = ` and methods that end in _ do. "
    "Compute a new tensor instead."
)
KEEPS_STATE = Message(
    "Your code keeps something from one call to the next, in a global, a cache or a default "
    "argument. Each call must start afresh."
)
CHANGED_SETTING = Message(
    "A global setting stays changed for all later code. Use a `with` block or dtype=."
)
USES_BUILT_IN = Message(
    "A built-in does the work here. The point is to write it from simpler operations."
)


def is_suspect(reply: Reply, part: Part) -> bool:
    """Whether a reply says more than its value."""
    return bool(
        reply.raised
        or reply.built_in
        or reply.no_accelerator
        or reply.left_device
        or (reply.changed_inputs and not part.changes_inputs)
        or reply.changed_settings
        or reply.changed_earlier_result
    )


def breaches(trial: Trial, part: Part) -> Iterator[tuple[Check, Trial]]:
    """The rules that were broken on the side, whichever check was being tried."""
    for exchange in trial.exchanges:
        for broken, failure, watched in breaches_in(exchange, part, trial.case.device):
            yield broken, Trial(trial.case, [exchange], failure, watched=watched)


def breaches_in(
    exchange: Exchange, part: Part, device: str
) -> Iterator[tuple[Check, Failure, str | None]]:
    reply = exchange.reply
    if reply.built_in:
        yield BUILT_INS, Failure(not_allowed(reply.built_in), USES_BUILT_IN), None
    if exchange.wrong_dtype:
        given, got = exchange.wrong_dtype
        message = Message("The input is {given}, but the result is {got}.", given=given, got=got)
        yield DTYPE, Failure(message, FORCED_DTYPE), None
    if reply.left_device and device != "cpu":
        message = Message("The input is on the device {name}, but the result is not.", name=device)
        yield DEVICE, Failure(message, WRONG_DEVICE), None
    for name, before in exchange.arguments.items():
        if name in reply.changed_inputs and not part.changes_inputs:
            try:
                after = decode(reply.changed_inputs[name])
            except Exception:
                after = NOTHING
            message = Message("After the call, the caller's {name} is not what it was.", name=name)
            mistake = CHANGED_INPUT if tensors_in(before) else "You changed the caller's list."
            if isinstance(before, list) and tensors_in(before):
                mistake = "You changed the caller's list, or a tensor in it, in place."
            yield SIDE_EFFECTS, Failure(message, mistake, after, before), name
    if reply.changed_settings:
        changed = ", ".join(reply.changed_settings)
        message = Message("The call changed torch's {settings}.", settings=changed)
        yield SIDE_EFFECTS, Failure(message, CHANGED_SETTING), None
    if reply.changed_earlier_result:
        message = Message("This call overwrote the tensor that the call before it had returned.")
        yield SIDE_EFFECTS, Failure(message, KEEPS_STATE), None
