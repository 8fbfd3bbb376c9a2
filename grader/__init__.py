"""Gradlings, a self-grading PyTorch workbook."""

import builtins
import importlib

# Imported on first use: every pytest run on this machine imports this package, and torch is slow.
PUBLIC = {
    "check": "grader.student.notebook",
    "hint": "grader.student.notebook",
    "second_device": "grader.worker.second_device",
}


def __getattr__(name: str) -> object:
    if name not in PUBLIC:
        raise AttributeError(f"module 'grader' has no attribute {name!r}")
    return getattr(importlib.import_module(PUBLIC[name]), name)


if hasattr(builtins, "__IPYTHON__"):
    importlib.import_module("grader.student.importing").install()
