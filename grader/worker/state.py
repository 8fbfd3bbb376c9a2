"""The global state that a student's code can touch: settings, generators and standard streams."""

import contextlib
import io
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy.random  # by name, or NumPy would load it anew in each worker
import torch

SETTINGS: dict[str, tuple[Callable[[], Any], Callable[[Any], Any]]] = {
    "default dtype": (torch.get_default_dtype, torch.set_default_dtype),
    "default device": (
        torch.get_default_device,
        lambda device: torch.set_default_device(None if device.type == "cpu" else device),
    ),
    "grad mode": (torch.is_grad_enabled, torch.set_grad_enabled),
    "anomaly detection": (torch.is_anomaly_enabled, torch.set_anomaly_enabled),
    "matmul precision": (torch.get_float32_matmul_precision, torch.set_float32_matmul_precision),
    "deterministic mode": (
        torch.are_deterministic_algorithms_enabled,
        torch.use_deterministic_algorithms,
    ),
}


def settings() -> dict[str, Any]:
    return {name: read() for name, (read, _) in SETTINGS.items()}


def restore(saved: dict[str, Any]) -> list[str]:
    """Returns the names of the settings that had changed."""
    changed = [name for name, (read, _) in SETTINGS.items() if read() != saved[name]]
    for name in changed:
        SETTINGS[name][1](saved[name])
    return changed


def seed_generators(seed: int, device: str = "cpu", with_others: bool = True) -> None:
    """The others are slow to seed. Code that does not import them has them seeded as it loads."""
    if with_others:
        random.seed(seed)
        numpy.random.seed(seed % 2**32)
    torch.default_generator.manual_seed(seed)  # torch.manual_seed takes ten times as long
    if device in ("cuda", "mps"):
        getattr(torch, device).manual_seed(seed)


@contextlib.contextmanager
def borrowed(device: str) -> Iterator[None]:
    """torch's usual settings for now, and afterwards the caller's own settings and generators."""
    saved, pythons, numpys = settings(), random.getstate(), numpy.random.get_state()
    usual: dict[str, Any] = {"default dtype": torch.float32, "default device": torch.device("cpu")}
    usual |= {"grad mode": True, "anomaly detection": False, "matmul precision": "highest"}
    gpus: Any = {"devices": []} if device == "cpu" else {"devices": [0], "device_type": device}
    try:
        restore(saved | usual)
        with torch.random.fork_rng(**gpus):
            yield
    finally:
        restore(saved)
        random.setstate(pythons)
        numpy.random.set_state(numpys)


class Printed(io.RawIOBase):
    """Keeps the start of what is printed, and drops the rest."""

    def __init__(self, room: int, echo: bool) -> None:
        self.room, self.echo = room, echo
        self.kept = bytearray()
        self.screen = sys.stdout
        self.stream = io.TextIOWrapper(self, "utf-8", "backslashreplace", "\n", write_through=True)  # type: ignore[type-var]

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def close(self) -> None:
        """A student may close sys.stdout, and the next call still needs it."""

    def write(self, data: Any) -> int:
        self.kept += data[: self.room - len(self.kept)]
        if self.echo or sys.gettrace():  # a debugger talks through sys.stdout
            self.screen.write(bytes(data).decode(errors="replace"))
        return len(data)

    @contextlib.contextmanager
    def capturing(self) -> Iterator[None]:
        self.screen = sys.stdout
        with contextlib.redirect_stdout(self.stream), contextlib.redirect_stderr(self.stream):
            yield

    def begin(self) -> None:
        """For the next call, though the last may have put its own streams in place."""
        self.kept.clear()
        sys.stdout = sys.stderr = self.stream

    def text(self) -> str:
        return self.kept.decode(errors="replace")
