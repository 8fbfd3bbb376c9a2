"""A pretend accelerator, so that device mistakes show on a machine that has none.

Its tensors are ordinary CPU tensors whose storage carries a mark. It objects only where CUDA does.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
import torch.utils._device
from torch import Tensor
from torch.autograd.function import BackwardCFunction
from torch.overrides import TorchFunctionMode

from grader.worker.blind_spots import asks_kind_of_device, noticing_unseen_work
from grader.worker.values import tensors_in
from grader.worker.wire import SIMULATED

DEVICE = torch.device(SIMULATED)
MISMATCH = f"Expected all tensors to be on the same device, but found {DEVICE} and cpu"

CONVERTERS = {"as_tensor", "asarray", "tensor"}  # these keep a tensor on its device
FACTORIES = {"arange", "empty", "eye", "full", "linspace", "logspace", "ones", "zeros"}
FACTORIES |= {"rand", "randint", "randn", "randperm", *CONVERTERS}
FOLLOW_FIRST = {"copy_", "expand_as", "new_tensor", "reshape_as", "view_as", "get grad"}
FOLLOW_FIRST |= {"tensor_split"}  # its indices have to be on the CPU
UNCHECKED = {"set data", "_has_compatible_shallow_copy_type", "is_same_size", "result_type"}
UNCHECKED |= {"get shape", "get dtype", "get ndim", "__len__", "dim", "size", "numel", "item"}
NO_SCALARS = {"stack", "cat", "hstack", "vstack", "set grad"}
# Code that asks these may branch on the kind of device, and no pretence answers them truly.
QUESTIONS = {"get is_cuda", "get is_cpu", "get is_mps", "get_device"}


def is_marked(tensor: Tensor) -> bool:
    return getattr(tensor.untyped_storage(), "on_second_device", False)


def mark(result: Any, marked: bool) -> Any:
    for tensor in tensors_in(result):
        tensor.untyped_storage().on_second_device = marked  # type: ignore[attr-defined]
    return result


def means_second(device: Any) -> bool:
    return torch.device(device) == DEVICE


def destination(name: str, args: Any, kwargs: Any) -> bool | None:
    """Whether the call asks for the second device, for the CPU, or for neither."""
    if kwargs.get("device") is not None:
        return means_second(kwargs["device"])
    if name == "cpu":
        return False
    if name in ("to", "type_as", "type") and args[1:]:
        if isinstance(args[1], Tensor):
            return is_marked(args[1])
        if not isinstance(args[1], torch.dtype | None):
            return name == "to" and means_second(args[1])
    if name in FACTORIES:
        if default := torch.utils._device.CURRENT_DEVICE:
            return means_second(default)
        source = args[0] if args and name in CONVERTERS else None
        return isinstance(source, Tensor) and is_marked(source)
    return None


def is_mismatch(name: str, args: Any, tensors: list[Tensor]) -> bool:
    """For a call with at least one tensor on the second device."""
    if name in ("__getitem__", "__setitem__", "index_put", "index_put_") and args[1:]:
        indices = [index for index in tensors_in(args[1]) if index.dim()]
        values = [value for value in tensors_in(args[2:]) if indices and value.dim()]
        if is_marked(args[0]):
            return not all(map(is_marked, values))
        return any(map(is_marked, indices + values))
    is_in_place = name.endswith("_") and not name.endswith("__") or name in ("__iadd__", "__isub__")
    if is_in_place and not is_marked(tensors[0]):
        return True
    return any(not is_marked(t) and (t.dim() or name in NO_SCALARS) for t in tensors)


class SecondDevice(TorchFunctionMode):
    undecidable = False

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name = getattr(func, "__name__", "")
        if name in ("__get__", "__set__"):
            name = f"{name.strip('_')} {getattr(func.__self__, '__name__', '')}"
        if name in UNCHECKED:
            return func(*args, **kwargs)
        tensors = tensors_in([args, kwargs] if kwargs else args)
        if name in QUESTIONS or name == "type" and not args[1:] and not kwargs:
            self.undecidable = True
        if not all(map(torch._C._has_storage, tensors)):  # as inside torch.func
            self.undecidable = True
        if self.undecidable:
            return func(*args, **kwargs)

        if (wanted := destination(name, args, kwargs)) is not None:
            result = func(*args, **kwargs)
            if not isinstance(result, Tensor):
                return result
            if is_marked(result) != wanted and any(result is tensor for tensor in tensors):
                result = result.clone()
            return mark(result, wanted)
        if name in FOLLOW_FIRST:
            return mark(func(*args, **kwargs), is_marked(args[0]))
        if not any(marks := list(map(is_marked, tensors))):
            return func(*args, **kwargs)

        if name == "get device":
            self.undecidable = asks_kind_of_device()
            return DEVICE
        if name == "_parse_to":  # how module.to(X) learns the device of X
            return DEVICE, *func(*args, **kwargs)[1:]
        if name == "__repr__":
            return f"{func(*args, **kwargs)[:-1]}, device='{DEVICE}')"
        if name in ("numpy", "__array__") and not kwargs.get("force"):
            raise TypeError(f"can't convert {DEVICE} device type tensor to numpy")
        if not all(marks) and name not in ("backward", "grad") and is_mismatch(name, args, tensors):
            raise RuntimeError(MISMATCH)
        result = func(*args, **kwargs)
        if name == "grad" and len(inputs := tensors_in(args[1:2])) == len(result):
            return tuple(mark(g, is_marked(x)) for g, x in zip(result, inputs, strict=True))
        return mark(result, name != "__getitem__" or is_marked(args[0]))

    def give_up(self) -> None:
        self.undecidable = True

    def holds(self, tensor: Tensor) -> bool:
        return self.undecidable or is_marked(tensor)

    @contextlib.contextmanager
    def active(self, inputs: Any = ()) -> Iterator[torch.device]:
        """The tensors among `inputs` are moved to the device."""
        apply = BackwardCFunction.apply
        mark(inputs, True)

        def apply_here(node: Any, *gradients: Any) -> Any:
            # Autograd runs a custom backward outside every mode.
            mark(gradients, True)
            with self:
                return apply(node, *gradients)

        BackwardCFunction.apply = apply_here  # type: ignore[method-assign]
        try:
            with self, noticing_unseen_work(self.give_up):
                yield DEVICE
        finally:
            BackwardCFunction.apply = apply  # type: ignore[method-assign]


def second_device() -> contextlib.AbstractContextManager[torch.device]:
    """`with second_device() as device:` gives a device that is as strict as a GPU."""
    return SecondDevice().active()
