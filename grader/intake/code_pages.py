"""Text whose encoding nothing records: Windows writes zips and CSV in its own code page."""

import re
from collections.abc import Iterable

# Where a short text reads equally well in several, the first is taken.
DOS = ["gb2312", "cp437", "cp866", "gbk", "big5"]
WINDOWS = ["gb2312", "cp1252", "cp1251", "gbk", "big5"]
# Few other texts happen to be valid GB2312, and Chinese names are full of rare characters.
HEAD_START = {"gb2312": 0.05}
MOST_WORDS = 500


def is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def encoding_of(texts: Iterable[bytes], candidates: list[str]) -> str:
    """Of those texts that are not UTF-8, judged by their words that are not plain English."""
    words = (word for text in texts if not is_utf8(text) for word in re.split(rb'[\s,;/."]', text))
    telling = list(dict.fromkeys(word for word in words if not word.isascii()))[:MOST_WORDS]
    if not telling:
        return "utf-8"
    from charset_normalizer import from_bytes

    matches = from_bytes(b" ".join(telling), cp_isolation=candidates, threshold=1)
    chaos = {match.encoding: round(match.chaos, 2) for match in matches}
    return min(
        candidates, key=lambda encoding: chaos.get(encoding, 2) - HEAD_START.get(encoding, 0)
    )


def decode(data: bytes, otherwise: str | None = None) -> str:
    encoding = "utf-8-sig" if is_utf8(data) else otherwise or encoding_of([data], WINDOWS)
    return data.decode(encoding, errors="replace")
