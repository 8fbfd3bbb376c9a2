"""One person's name, as different files write it."""

import re
import unicodedata


def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def words(name: str) -> list[str]:
    """Without case, accents or punctuation."""
    bare = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", "".join(bare).casefold())


def squash(name: str) -> str:
    """What is left of a name in the name of a file."""
    return "".join(words(name))


def spellings(name: str) -> set[str]:
    """With any word first, so that "Hui Silva" meets "Silva, Hui" and "silvahui"."""
    parts = words(name)
    return {"".join(parts[first:] + parts[:first]) for first in range(len(parts))}


def agree(one: str, other: str) -> bool:
    """Whether two names that come with the same id can be the same person's."""
    first, second = set(words(one)), set(words(other))
    is_part = first <= second or second <= first
    return is_part or not spellings(one).isdisjoint(spellings(other))
