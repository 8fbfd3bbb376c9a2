"""The simulated device accuses only what it has seen, and compilers hide nothing from it."""

import pytest
import torch
from samples import relu_that, said

from grader import second_device

ZEROS = "zeros = torch.zeros(X.shape, dtype=X.dtype)\n"
MOVED = "    zeros = zeros.to(X.device)\nreturn torch.where(X > 0, X, zeros)"
CUT = "def cut(X: torch.Tensor):\n    return X.clamp(min=0)\n"
RIGHT = {
    "type": (f"{ZEROS}if X.device.type != 'cpu':\n{MOVED}", ""),
    "type, later": (f"{ZEROS}d = X.device\nif d.type != 'cpu':\n{MOVED}", ""),
    "type, in a helper": (f"{ZEROS}if far(X.device):\n{MOVED}", "far = lambda d: d.type != 'cpu'"),
    "name": (f"{ZEROS}if 'cpu' not in str(X.device):\n{MOVED}", ""),
    "type as the device": ("X = X + torch.zeros(X.shape, dtype=X.dtype, device=X.device.type)", ""),
    "script": ("return cut(X)", f"@torch.jit.script\n{CUT}"),
    "script in script": (
        "return outer(X)",
        f"{CUT}@torch.jit.script\ndef outer(X):\n    return cut(X)",
    ),
    "trace": ("return traced(X)", f"{CUT}traced = torch.jit.trace(cut, torch.ones(2))"),
    "compile": ("return cut(X)", f"@torch.compile\n{CUT}"),
    "compile with options": ("return cut(X)", f"@torch.compile(dynamic=True)\n{CUT}"),
    "thread": (
        "out = []\nt = Thread(target=lambda: out.append(cut(X)))\n"
        "t.start(); t.join()\nreturn out[0]",
        f"from threading import Thread\n{CUT}",
    ),
    "pool": (
        "return pool.submit(cut, X).result()",
        f"import concurrent.futures as c\npool = c.ThreadPoolExecutor(1)\n{CUT}",
    ),
}
WRONG = {
    "X.type() is no question": (
        "X.device\nreturn torch.maximum(X, torch.zeros(X.shape).type(X.dtype))",
        "",
    ),
    "script": (
        "return cut(X)",
        "@torch.jit.script\ndef cut(X):\n    return X.clamp(min=0) + torch.zeros(X.shape)",
    ),
}


@pytest.mark.parametrize("statements, top", RIGHT.values(), ids=RIGHT)
def test_right_code_is_not_accused(verdict, statements, top):
    assert verdict("relu", relu_that(statements, top)).failures == []


@pytest.mark.parametrize("statements, top", WRONG.values(), ids=WRONG)
def test_a_mistake_in_sight_is_still_caught(verdict, statements, top):
    assert [each.name for each in verdict("relu", relu_that(statements, top)).failures] == [
        "device"
    ]


@pytest.mark.parametrize("compiler", ["torch.jit.script", "torch.compile"])
def test_a_compiler_hides_no_built_in(verdict, compiler):
    result = verdict("relu", f"import torch\n@{compiler}\ndef relu(X):\n    return torch.relu(X)\n")
    assert (result.score, "does not allow" in said(result)) == (0, True)


def test_batches_from_other_processes_are_not_accused():
    with second_device() as device:
        X = torch.ones(2, 3, device=device)
        [batch] = torch.utils.data.DataLoader(X, batch_size=2, num_workers=1)
        assert (batch + X).sum() == 12


def test_the_private_parts_of_torch_that_it_needs_are_still_there():
    """torch.utils._device, torch._C._has_storage, _parse_to and BackwardCFunction.apply."""

    class Careless(torch.autograd.Function):
        forward = staticmethod(lambda context, X: X * 2)
        backward = staticmethod(lambda context, gradient: gradient * torch.ones(2))

    with second_device() as device:
        with device:
            X = torch.ones(2, requires_grad=True)
        assert X.device == torch.nn.Linear(1, 1).to(X).weight.device == device
        with pytest.raises(RuntimeError, match="same device"):
            Careless.apply(X).sum().backward()
        assert torch.func.vmap(torch.sin)(X).shape == (2,)
