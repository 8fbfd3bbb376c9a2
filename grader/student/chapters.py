"""A chapter as a notebook, made from the same stubs as the exercise files."""

import ast
import re
import textwrap
from collections.abc import Iterator

from nbformat import v4, writes

from grader import sources
from grader.course import Chapter, Course
from grader.messages import Message

HOW_TO = Message(
    "Run the first cell. For each exercise, read the lesson, replace `raise NotImplementedError` "
    "with your code, run that cell, and then run the check below it. Save this notebook, and hand "
    "it in as it is.\n\n"
    "On Colab, the first cell asks for the zip file of your handout, or else of Gradlings. "
    "Choose your notebooks of earlier chapters too, if you import from them."
)
SET_UP = """\
import sys

if "google.colab" in sys.modules:
    import importlib.metadata, os, pathlib, shutil, subprocess
    import google.colab.files

    workbook = pathlib.Path.home() / "workbook"
    uploads = {} if workbook.exists() else google.colab.files.upload()
    for upload in uploads:
        if upload.endswith(".zip"):
            shutil.unpack_archive(upload, workbook)
    projects = sorted(workbook.rglob("pyproject.toml"), key=lambda file: len(file.parts))
    assert projects, "Run this cell again, and choose the zip file."
    for upload in uploads:
        if upload.endswith(".ipynb"):
            shutil.copy(upload, projects[0].parent / "exercises")
    colabs_torch = "torch==" + importlib.metadata.version("torch")  # so that pip keeps it
    pip = [sys.executable, "-m", "pip", "install", "--quiet"]
    subprocess.run([*pip, projects[0].parent, colabs_torch], check=True)
    os.chdir(projects[0].parent / "exercises")
    importlib.invalidate_caches()

import grader"""
CHECK = 'grader.check(exercise="{name}");\n# For a hint, run: grader.hint(exercise="{name}")'
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
CODE_OR_LINK = re.compile(r"(`[^`]*`|https?://\S+)")


def notebooks_of(course: Course, names: list[str]) -> Iterator[tuple[str, list[str], bytes]]:
    """For each chapter with any of these exercises: a file name, those exercises, and its bytes."""
    for number, chapter in enumerate(course.chapters, 1):
        if own := [name for name in chapter.exercises if name in names]:
            stem = re.sub(r"\W+", "_", chapter.name)
            yield f"{number:02}_{stem}.ipynb", own, notebook(course, chapter, own)


def notebook(course: Course, chapter: Chapter, names: list[str]) -> bytes:
    cells = [
        v4.new_markdown_cell(f"# {as_markdown(chapter.title or chapter.name)}\n\n{HOW_TO}"),
        v4.new_code_cell(SET_UP),
    ]
    for name in names:
        lesson, code = split(course.stub(name))
        cells += [
            v4.new_markdown_cell(f"## `{name}`\n\n{as_markdown(lesson)}"),
            v4.new_code_cell(code),
            v4.new_code_cell(CHECK.format(name=name)),
        ]
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"  # not a random one, so that two exports are the same
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return f"{writes(v4.new_notebook(cells=cells, metadata=metadata))}\n".encode()


def split(stub: bytes) -> tuple[str, str]:
    """The lesson, and the code below it."""
    tree, lines = sources.parse(stub), stub.decode().split("\n")
    lesson = ast.get_docstring(tree)
    return lesson or "", "\n".join(lines[tree.body[0].end_lineno if lesson else 0 :]).strip()


def as_markdown(lesson: str) -> str:
    """An indented paragraph is code or a formula. In the others, * and _ are no emphasis."""
    paragraphs = []
    for paragraph in re.split(r"\n\s*\n", lesson):
        if paragraph.startswith(("    ", ">>>")):
            paragraphs.append(f"```text\n{textwrap.dedent(paragraph)}\n```")
        else:
            parts = CODE_OR_LINK.split(paragraph)
            parts[::2] = [re.sub(r"[\\*_<>\[\]$#|~]", as_entity, part) for part in parts[::2]]
            paragraphs.append("".join(parts))
    return "\n\n".join(paragraphs)


def as_entity(sign: re.Match[str]) -> str:
    r"""Jupyter would take \[ for the start of a formula."""
    return f"&#{ord(sign[0])};" if sign[0] in "[]\\" else f"\\{sign[0]}"
