"""Which device to grade on, found without importing torch where that is possible."""

import hashlib
import os
import runpy
import subprocess
import sys

from grader.cache import Cache, installation, torch_version_file
from grader.errors import UsageError

# Asked in a process of its own, because one that has touched a GPU cannot fork.
QUESTION = """import torch
gpu = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
torch.ones(1, device=gpu).add(1).item()
print(gpu)"""
NO_GPU = "The GPU could not start ({why}), so the CPU is used. Marks are the same."


def resolve(wanted: str) -> str:
    """For "auto": CUDA, else MPS, else the CPU."""
    if wanted == "cpu":
        return wanted
    best = accelerator()
    if wanted not in ("auto", best):
        raise UsageError(
            f"There is no {wanted} device here that this torch can use. "
            f"Leave out --device, and {best} is used."
        )
    return best


def accelerator() -> str:
    build = runpy.run_path(str(torch_version_file()))
    if sys.platform != "darwin" and not build.get("cuda") and not build.get("hip"):
        return "cpu"
    import psutil

    machine = f"{psutil.boot_time():.0f} {os.environ.get('CUDA_VISIBLE_DEVICES')}"
    key, cache = hashlib.sha256(installation() + machine.encode()).hexdigest(), Cache.of_user()
    if not (answer := cache.read(key)):
        asked = subprocess.run(
            [sys.executable, "-P", "-c", QUESTION], capture_output=True, check=False
        )
        if answer := asked.stdout.strip():
            cache.write(key, answer)
        else:
            why = asked.stderr.decode(errors="replace").strip().rpartition("Error: ")[2]
            print(NO_GPU.format(why=why.partition("\n")[0]), file=sys.stderr)
    return (answer or b"cpu").decode()
