"""What the name of a file or folder says, and which names are safe to write."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence

# What browsers, Canvas, Finder and Explorer add to the name of a second copy.
COPY = (
    r"(?: ?\(\d+\)|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[- ]\d{1,2}"
    r"|(?: - | )copy|(?: - | |的)副本){0,4}"
)
PYTHON = re.compile(rf"(.+?){COPY} ?(?:\.py{COPY}){{1,2}}(?:\.txt)?", re.IGNORECASE)
NOTEBOOK = re.compile(rf"(.+?){COPY} ?(?:\.ipynb{COPY}){{1,2}}(?:\.txt|\.json)?", re.IGNORECASE)
SOLUTIONS = re.compile(f"solutions{COPY}", re.IGNORECASE)
ARCHIVE = re.compile(r"(.+?)\.(?:zip|rar|7z|tar|tgz|tar\.gz)", re.IGNORECASE)

MANIFEST = ".written"  # the files that the last run wrote, one a line
LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}
WORKBOOK_FOLDERS = {"grader", "tests", "docs", "tools", "build", "gradlings.egg-info"}
WORKBOOK_FOLDERS |= {"checks", "mistakes", "scenes", "sealed"}
WORKBOOK_FILES = {"readme.md", "makefile", "pyproject.toml", "license", "course.toml"}
ENVIRONMENTS = {"venv", "site-packages", "dist-packages", "node_modules"}
RESERVED_ON_WINDOWS = re.compile(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))")


def is_code(filename: str) -> bool:
    return is_notebook(filename) or bool(PYTHON.fullmatch(tidy(filename)))


def is_notebook(filename: str) -> bool:
    return bool(NOTEBOOK.fullmatch(tidy(filename)))


def tidy(filename: str) -> str:
    return unicodedata.normalize("NFKC", filename).strip()


def module_name(filename: str, exercises: list[str]) -> str | None:
    """The module that a file stands for: softmax for `Softmax (1).py.txt`."""
    match = PYTHON.fullmatch(tidy(filename)) or NOTEBOOK.fullmatch(tidy(filename))
    if not match:
        return None
    exercise = re.sub(r"[- ]", "_", match[1].lower())
    if exercise in exercises:
        return exercise
    return match[1] if match[1].isidentifier() and match.re is PYTHON else None


def is_litter(name: str) -> bool:
    """Whether a tool left it there, as with .git, .backups, .DS_Store and __MACOSX."""
    return name.lower() in LITTER or (name.startswith(".") and not name.startswith("../"))


def is_not_own_work(folder: str) -> bool:
    return bool(SOLUTIONS.fullmatch(folder)) or folder.lower() in WORKBOOK_FOLDERS | ENVIRONMENTS


def safe_stems(labels: Sequence[str]) -> list[str]:
    """A different file name for each label, valid on Windows and where case is ignored."""

    def folded(stem: str) -> str:
        return unicodedata.normalize("NFC", stem).casefold()

    stems = [safe_stem(label) for label in labels]
    taken: set[str] = set()
    # A label that needed no change keeps its name. A digest, unlike a counter, never comes to
    # mean someone else when late work arrives.
    for index in sorted(range(len(labels)), key=lambda index: stems[index] != labels[index]):
        while folded(stems[index]) in taken:
            digest = hashlib.sha256(ascii(labels[index]).encode("ascii")).hexdigest()
            stems[index] += f"-{digest[:6]}"
        taken.add(folded(stems[index]))
    return stems


def safe_stem(label: str) -> str:
    stem = "".join(c if c.isprintable() and c not in '<>:"/\\|?*' else "_" for c in label)
    stem = stem.encode("utf-8")[:150].decode("utf-8", errors="ignore").strip(". ")
    return RESERVED_ON_WINDOWS.sub("_", stem) or "_"
