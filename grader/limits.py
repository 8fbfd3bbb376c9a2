"""How much time, memory and room a student's code may take."""

import math
import os
from typing import Self

from msgspec import Struct

from grader.errors import UsageError

KB, MB = 1024, 1024**2

# Set before torch loads. The tensors are tiny, sums come out the same, and a fork stays safe.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Limits(Struct, frozen=True):
    """Each is set by an environment variable: `call_seconds` by GRADLINGS_CALL_SECONDS."""

    file_mb: float = 1
    call_seconds: float = 5
    exercise_seconds: float = 20
    memory_mb: float = 2048
    printed_kb: float = 8
    archive_mb: float = 2048

    @classmethod
    def from_environment(cls) -> Self:
        variables = {name: f"GRADLINGS_{name.upper()}" for name in cls.__struct_fields__}
        return cls(**{name: positive(var) for name, var in variables.items() if var in os.environ})


def positive(variable: str) -> float:
    text = os.environ[variable]
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise UsageError(f"{variable} must be a positive number, not {text!r}.")
