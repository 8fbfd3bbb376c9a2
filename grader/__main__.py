"""`python -m grader` is `grade`, so it too leaves the working folder off the path.

A random.py there would break the grader, and a helper there would be imported but not watched.
"""

import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:
        folder = sys.path.pop(0)
        if not any(finder.find_spec("grader", None) for finder in sys.meta_path):
            sys.path.append(folder)  # a copy that is not installed, which workers have to find

    from grader.cli import run

    run()
