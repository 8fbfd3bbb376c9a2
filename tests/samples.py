"""Small answers that many tests share."""

import textwrap

from tools.bank import solutions

RIGHT_RELU = "import torch\n\n\ndef relu(X):\n    return X.clamp(min=0)\n"
WRONG_RELU = "import torch\n\n\ndef relu(X):\n    return X.abs()\n"
NAIVE_SOFTMAX = "def softmax(X):\n    return X.exp() / X.exp().sum(1, keepdim=True)\n"
MLP_ON_RELU = (
    "from relu import relu\n\n\n"
    "def mlp_forward(X, W1, b1, W2, b2):\n    return relu(X @ W1 + b1) @ W2 + b2\n"
)


def solution(name):
    return solutions()[name].decode()


def relu_that(statements, top=""):
    """A right relu that first runs these statements."""
    body = textwrap.indent(statements, "    ")
    return f"import os, sys, torch\n{top}\ndef relu(X):\n{body}\n    return X.clamp(min=0)\n"


def said(result):
    """All that the student reads about the first failure."""
    first = result.failures[0]
    return " ".join(filter(None, [first.message, first.location, first.mistake]))


def save(workbook, **files):
    for name, code in files.items():
        (workbook / "exercises" / f"{name}.py").write_text(code, "utf-8")
