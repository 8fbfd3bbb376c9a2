"""The messages between the judge and a worker."""

from collections.abc import Iterator
from typing import IO, Protocol

from msgspec import Struct, msgpack

from grader.limits import Limits

LARGEST_MESSAGE = 64 * 1024**2
LONGEST_LINE = 200
PROBE_FILE = "<probe>"
SIMULATED = "cpu:1"


class Prepare(Struct, tag=True):
    """The first request. It runs nothing of the student's, so its time is not theirs."""

    limits: Limits
    device: str


class Step(Struct):
    """One top-level statement to run."""

    line: int
    code: str
    makes: list[str]  # the names that it would bind or change. "*" stands for any.
    failure: str | None = None  # if it is known to fail, what it counts as having raised


class Module(Struct):
    """A student's file, with the statements of it that the graded code needs."""

    filename: str
    lines: list[str]
    cells: list[tuple[int, str]]  # the line above each, and what it is called
    steps: list[Step] = []

    def place(self, line: int) -> str:
        """As in "week1.ipynb, cell 3, line 2: return X"."""
        above, cell = max((each for each in self.cells if each[0] < line), default=(0, ""))
        text = "".join(self.lines[line - 1 : line]).strip()[:LONGEST_LINE]
        return ", ".join(filter(None, [self.filename, cell, f"line {line - above}: {text}"]))


class Load(Struct, tag=True):
    """Import the student's file afresh."""

    name: str
    modules: dict[str, Module]
    graded: list[str]  # loading fails if failed steps leave none of these, or there are none
    libraries: list[str]  # that the files may import
    banned: list[str]
    exercises: list[str]  # the course's, which are never taken for a library of the same name


class Call(Struct, tag=True, gc=False):
    """Run a probe: the body of a function of the student's `names` and of `arguments`."""

    body: str
    names: list[str]
    arguments: dict[str, bytes]
    banned: list[str]
    device: str
    seed: int


class Calls(Struct, tag=True):
    """Each call gets its own reply as soon as it ends, which pins a hang to its input."""

    calls: list[Call]


class Reply(Struct, omit_defaults=True):
    value: bytes = b"\xc0"  # None
    raised: str | None = None  # "TypeError: ..."
    location: str | None = None  # the student's own line that raised
    printed: str = ""
    built_in: str | None = None  # the banned one that was called
    changed_inputs: dict[str, bytes] = {}
    changed_settings: list[str] = []
    changed_earlier_result: bool = False
    left_device: bool = False
    no_accelerator: str | None = None  # why the call could not be made on its device
    used: list[str] = []  # functions of the student's other files that ran, as "sgd.sgd"
    passed_over: list[tuple[str, str]] = []  # while loading: where a step raised, and what
    reached: tuple[str, int] | None = None  # no reply yet: loading is at this module and step


Request = Prepare | Load | Call


class Link(Protocol):
    """The judge's line to wherever a student's code runs. A hang or crash raises Stopped."""

    def __call__(self, request: Request) -> Reply: ...

    def stream(self, calls: list[Call]) -> Iterator[Reply]:
        """One reply a call. Read them all before the next request."""

    def restart(self) -> None:
        """Afterwards a fresh worker answers, in which nothing is loaded."""

    def allow(self, factor: float) -> None:
        """Stretches the exercise's time limit, for an exercise with more cases than usual."""


def write(stream: IO[bytes], message: Struct | str | bytes) -> None:
    data = msgpack.encode(message)
    stream.write(len(data).to_bytes(4) + data)
    stream.flush()


def read(stream: IO[bytes]) -> bytes:
    """Raises EOFError when the other side has gone, or talks nonsense."""
    size = int.from_bytes(stream.read(4))
    if not 0 < size <= LARGEST_MESSAGE or len(data := stream.read(size)) < size:
        raise EOFError
    return data
