"""A file as people really save it grades like a clean one, or is told what is wrong with it."""

import re

import pytest
from samples import said

CLEAN = "def relu(X):\n    # 取正数部分\n    if X.dim() >= 0:\n        return X.clamp(min=0)\n"
RAISING = CLEAN.replace("min=0", "最小=0")

READABLE = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "form feed": lambda text: text.replace("部分", "部分\f\u2028").encode(),
    "declared GBK": lambda text: b"# coding: gbk\n" + re.sub(" *#.*\n", "", text).encode("gbk"),
}


@pytest.mark.parametrize("save", READABLE.values(), ids=READABLE)
def test_grades_like_a_clean_file(verdict, save):
    assert verdict("relu", save(CLEAN)).score == 10
    assert verdict("relu", save(RAISING)) == verdict("relu", RAISING)


@pytest.mark.parametrize(
    "data, cause, remedy",
    [
        (CLEAN.encode("gbk"), "GBK", "Save it as UTF-8"),
        (("# 中文\n" + CLEAN).encode("gbk"), "GBK", "Save it as UTF-8"),
        (("# coding: utf-8\n" + CLEAN).encode("gbk"), "GBK", "Save it as UTF-8"),
        (("# coding: nonsense\n" + CLEAN).encode(), "coding line", "Save it as UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-16", "Save it as UTF-8"),
        (CLEAN.encode("utf-16-le"), "UTF-16", "Save it as UTF-8"),
        (CLEAN.replace("(min", "（min").encode(), "line 4", "fullwidth left parenthesis"),
        (CLEAN.replace("0:", "0：").encode(), "line 3", "fullwidth colon"),
        (CLEAN.replace("    if", "\u3000\u3000if").encode(), "line 3", "ideographic space"),
        (CLEAN.replace("    if", "\xa0\xa0\xa0\xa0if").encode(), "line 3", "no-break space"),
        (CLEAN.replace("        return", "\treturn").encode(), "line 4", "do not mix in tabs"),
        (CLEAN.encode() + b"\0", "null bytes", "SyntaxError"),
        (CLEAN.encode()[:-4], "line 4", "never closed"),
        (b"x = " + b"(" * 5000, "SyntaxError", "nested"),
        (b"", "no function or class called relu", "renamed"),
    ],
    ids=range(15),
)
def test_unreadable_file_is_told_why(verdict, data, cause, remedy):
    result = verdict("relu", data)
    assert (result.status, result.score) == ("failed", 0)
    assert cause in said(result)
    assert remedy in said(result)


def test_unreadable_import_sends_the_student_there(verdict):
    code = "from relu import relu\ndef mlp_forward(*args):\n    return relu(args[0])\n"
    for data in (CLEAN.encode("gbk"), CLEAN.encode("utf-16"), CLEAN.encode()[:-4]):
        assert "Fix relu first" in said(verdict("mlp_forward", code, relu=data))
