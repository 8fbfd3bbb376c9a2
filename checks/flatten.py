from typing import Any

import torch
from torch import Tensor

from grader.kit import (
    Draw,
    Part,
    Reference,
    Student,
    expect_close,
    expect_gradient,
    one_of,
    size,
    tensor,
)

HINTS = [
    "Each function is one reshape. Write down the shape that you want first.",
    "Keep the first size, len(images), and let -1 stand for the number of pixels.",
    "To go back, name the height and then the width. Now -1 can stand for n.",
]

flatten = Part("flatten")
unflatten = Part("unflatten")


def pixels(draw: Draw, shape: str | tuple[int, ...]) -> Tensor:
    """Mostly small numbers, and sometimes the range of a real image, or a far larger one."""
    return draw.tensor(shape, *draw.choose([*[(-3, 3)] * 5, (0, 1), (0, 255), (-1e4, 1e4)]))


def grey(draw: Draw) -> Tensor:
    return pixels(draw, "n h w")


def colour(draw: Draw) -> Tensor:
    return pixels(draw, "n c<=5 h w")


def some_rows(draw: Draw) -> Tensor:
    return pixels(draw, (draw.size("n"), draw.inputs["height"] * draw.inputs["width"]))


ROWS: dict[str, Any] = {"height": size("h"), "width": size("w"), "rows": some_rows}
BOOK_SIZE = torch.arange(2.0 * 28 * 28)
# The second could be taken for one whose three colours come last.
COLOUR_IMAGES = [
    {"images": BOOK_SIZE.view(2, 1, 28, 28)},
    {"images": BOOK_SIZE[:60].view(2, 5, 2, 3)},
]


@flatten.check(
    "value", basic=True, points=4.5, always=[{"images": BOOK_SIZE.view(2, 28, 28)}], images=grey
)
def grey_images(student: Student, reference: Reference, images: Tensor) -> None:
    """Each image becomes one row, in reading order."""
    expect_close(student.flatten(images), reference.flatten(images), scale=0)


@flatten.check("value", basic=True, points=3, always=COLOUR_IMAGES, images=colour)
def colour_images(student: Student, reference: Reference, images: Tensor) -> None:
    """An image with channels becomes one row too, channel after channel."""
    grey_images(student, reference, images)


@flatten.check("gradient", points=1.5, images=one_of(grey, tensor("n<=4 c<=3 h<=4 w<=4")))
def gradient(student: Student, reference: Reference, images: Tensor) -> None:
    """Autograd takes each gradient back to its own pixel."""
    expect_gradient(student.flatten, reference.flatten, images)


@unflatten.check(
    "value",
    basic=True,
    points=7.5,
    cases=240,
    always=[{"height": 28, "width": 28, "rows": BOOK_SIZE.view(2, 784)}],
    **ROWS,
)
def images_restored(
    student: Student, reference: Reference, rows: Tensor, height: int, width: int
) -> None:
    """Each row becomes an image of `height` lines, each `width` long."""
    right = reference.unflatten(rows, height, width)
    expect_close(student.unflatten(rows, height, width), right, scale=0)


@unflatten.check("gradient", points=1.5, cases=60, **ROWS)
def gradient_back(
    student: Student, reference: Reference, rows: Tensor, height: int, width: int
) -> None:
    """Autograd takes each gradient back to its own place in the row."""
    expect_gradient(student.unflatten, reference.unflatten, rows, height, width)


SHAPE = "(len(images), -1)"

flatten.mistake(
    "You run all the images together. Each needs a row of its own.",
    edit={SHAPE: ["(-1,)", "(1, -1)", "(-1, 1)"]},
)
flatten.mistake(
    "You fix the number of pixels, such as the book's 784, but images come in any size. "
    "What does -1 do?",
    edit={SHAPE: ["(-1, 784)", "(len(images), 784)", "(-1, 64)"]},
)
flatten.mistake(
    "Your two sizes are swapped. The number of images comes first.",
    edit={SHAPE: "(-1, len(images))"},
)
flatten.mistake(
    "You read each image down its columns. Reading order goes along the lines.",
    edit={"(images, ": "(images.mT, "},
)
flatten.mistake(
    "You keep each pixel's channels together. Here one whole channel comes after another.",
    edit={"(images, ": "(images.movedim(1, -1) if images.dim() == 4 else images, "},
)
flatten.mistake(
    "You join only two sizes, but a colour image has three. All of it goes into one row.",
    edit={
        SHAPE: [
            "(-1, images.shape[-2] * images.shape[-1])",
            "(-1, images.shape[1] * images.shape[2])",
            "(len(images), images.shape[1] * images.shape[2])",
            "(*images.shape[:-2], -1)",
            "(len(images), -1, *images.shape[3:])",
        ]
    },
)
flatten.mistake(
    "You take the shape to have three sizes, but that of colour images has four.",
    edit={"return ": "n, height, width = images.shape\nreturn "},
)
flatten.mistake(
    "You take the shape to have four sizes, but that of grey images has three.",
    edit={"return ": "n, channels, height, width = images.shape\nreturn "},
)
flatten.mistake(
    "You divide the pixels by 255. Flattening changes only the shape.",
    edit={"-1))": "-1)) / 255"},
)

unflatten.mistake(
    "Height and width are swapped. An image has `height` lines, so that size comes first.",
    edit={"height, width)": "width, height)"},
)
unflatten.mistake(
    "You fill each image down its columns. Reading order goes along the lines.",
    edit={"height, width)": "width, height).mT"},
)
unflatten.mistake(
    "You make one image, but there is one for each row. The shape needs a size for n.",
    edit={"-1, ": ["", "1, "]},
)
unflatten.mistake(
    "You take the images to be square. Height and width may differ.",
    edit={"height, width)": ["height, height)", "width, width)"]},
)
unflatten.mistake(
    "You use the book's 28 by 28, and not the height and width that you are given.",
    edit={"-1, height, width": ["-1, 28, 28", "len(rows), 28, 28"]},
)
