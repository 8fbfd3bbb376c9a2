"""Single key presses, without Enter and without waiting for one."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def key_presses() -> Iterator[Callable[[], str]]:
    """Gives a function that returns the key that was pressed, or ""."""
    if not sys.stdin or not sys.stdin.isatty():
        yield lambda: ""
    elif sys.platform == "win32":
        import msvcrt

        yield lambda: msvcrt.getwch().lower() if msvcrt.kbhit() else ""
    else:
        import select
        import termios
        import tty

        def key() -> str:
            is_ready = select.select([0], [], [], 0)[0]
            return os.read(0, 1).decode(errors="ignore").lower() if is_ready else ""

        saved = termios.tcgetattr(0)
        tty.setcbreak(0)
        try:
            yield key
        finally:
            termios.tcsetattr(0, termios.TCSADRAIN, saved)
