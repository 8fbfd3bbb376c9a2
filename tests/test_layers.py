"""Imports point one way, and a student's path needs no Unix-only module."""

import ast

from tools.bank import ROOT

LAYERS = [
    "worker",
    "kit",
    "sandbox",
    "checking",
    "batch",
    "intake",
    "views",
    "student",
    "classroom",
    "authoring",
]
UNIX_ONLY = {"fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"}
MODULES = {
    file.relative_to(ROOT / "grader").as_posix(): ast.parse(file.read_bytes())
    for file in (ROOT / "grader").rglob("*.py")
}


def imported(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def test_imports_point_down():
    upward = [
        (path, name)
        for level, layer in enumerate(LAYERS)
        for path, tree in MODULES.items()
        for name in imported(ast.walk(tree))
        if path.startswith(f"{layer}/")
        and name.startswith(tuple(f"grader.{higher}" for higher in LAYERS[level + 1 :]))
    ]
    assert upward == []


def test_only_the_sandbox_always_needs_unix():
    needy = [path for path, tree in MODULES.items() if UNIX_ONLY & set(imported(tree.body))]
    assert needy == ["worker/confined.py"]
