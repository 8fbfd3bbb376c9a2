"""A part of a course's demo. scenes/__init__.py lists them as SCENES."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

from matplotlib.figure import Figure


class Scene(NamedTuple):
    title: str
    file: str
    needs: list[str]
    run: Callable[[SimpleNamespace], object]  # its result is printed, and then drawn
    draw: Callable[[Any], Figure]
