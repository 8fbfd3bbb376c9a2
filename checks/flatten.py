from collections.abc import Callable
from typing import Any

from torch import Tensor

from grader.kit import Draw, Part, Student, expect_close, expect_gradient, one_of, size, tensor

HINTS = [
    "Each function is one reshape. Write down the shape that you want first.",
    "Keep the first size, len(images), and let -1 stand for the number of pixels.",
    "To go back, name the height and then the width. Now -1 can stand for n.",
]

flatten = Part("flatten")
unflatten = Part("unflatten")

IMAGES = one_of(tensor("n h w"), tensor("n c h w"))


def some_rows(draw: Draw) -> Tensor:
    return draw.uniform((draw.size("n"), draw.inputs["height"] * draw.inputs["width"]))


ROWS: dict[str, Any] = {"height": size("h"), "width": size("w"), "rows": some_rows}


def as_rows(images: Tensor) -> Tensor:
    return images.flatten(start_dim=1)


def as_images(rows: Tensor, height: int, width: int) -> Tensor:
    return rows.unflatten(1, (height, width))


@flatten.check("value", basic=True, images=tensor("n h w"))
def grey_images(student: Student, images: Tensor) -> None:
    """Each image becomes one row, in reading order."""
    expect_close(student.flatten(images), as_rows(images), scale=0)


@flatten.check("value", basic=True, cases=7, images=tensor("n c h w"))
def colour_images(student: Student, images: Tensor) -> None:
    """An image with channels becomes one row too, channel after channel."""
    grey_images(student, images)


@flatten.check("value", cases=2, replay=False, images=IMAGES)
def bright_images(student: Student, images: Tensor) -> None:
    """The pixels keep their values, however large."""
    grey_images(student, images * 1000)


@flatten.check("gradient", cases=3, images=IMAGES)
def gradient(student: Student, images: Tensor) -> None:
    """Autograd takes each gradient back to its own pixel."""
    expect_gradient(student.flatten, as_rows, images)


@unflatten.check("value", basic=True, **ROWS)
def images_restored(student: Student, rows: Tensor, height: int, width: int) -> None:
    """Each row becomes an image of `height` lines, each `width` long."""
    expect_close(student.unflatten(rows, height, width), as_images(rows, height, width), scale=0)


@unflatten.check("gradient", cases=3, **ROWS)
def gradient_back(student: Student, rows: Tensor, height: int, width: int) -> None:
    """Autograd takes each gradient back to its own place in the row."""
    expect_gradient(student.unflatten, as_images, rows, height, width)


@flatten.mistake(shape=[(-1,), (1, -1), (-1, 1)])
def all_in_one(images: Tensor, *, shape: tuple[int, ...]) -> Tensor:
    """You run all the images together. Each needs a row of its own."""
    return images.reshape(shape)


@flatten.mistake(pixels=[64, 784])
def fixed_size(images: Tensor, *, pixels: int) -> Tensor:
    """You fix the number of pixels, but images come in any size. What does -1 do?"""
    return images.reshape(-1, pixels)


@flatten.mistake()
def sizes_swapped(images: Tensor) -> Tensor:
    """Your two sizes are swapped. The number of images comes first."""
    return images.reshape(-1, len(images))


@flatten.mistake()
def column_by_column(images: Tensor) -> Tensor:
    """You read each image down its columns. Reading order goes along the lines."""
    return as_rows(images.mT)


@flatten.mistake()
def channels_last(images: Tensor) -> Tensor:
    """You keep each pixel's channels together. Here one whole channel comes after another."""
    return as_rows(images.movedim(1, -1) if images.dim() == 4 else images)


@flatten.mistake(
    regroup=[
        lambda images: images.reshape(-1, images.shape[-2] * images.shape[-1]),
        lambda images: images.reshape(-1, images.shape[1] * images.shape[2]),
        lambda images: images.reshape(len(images), images.shape[1] * images.shape[2]),
        lambda images: images.flatten(start_dim=-2),
        lambda images: images.flatten(1, 2),
    ]
)
def two_sizes_only(images: Tensor, *, regroup: Callable[[Tensor], Tensor]) -> Tensor:
    """You join only two sizes, but a colour image has three. All of it goes into one row."""
    return regroup(images)


@flatten.mistake()
def rescaled(images: Tensor) -> Tensor:
    """You divide the pixels by 255. Flattening changes only the shape."""
    return as_rows(images) / 255


@unflatten.mistake()
def height_for_width(rows: Tensor, height: int, width: int) -> Tensor:
    """Height and width are swapped. An image has `height` lines, so that size comes first."""
    return as_images(rows, width, height)


@unflatten.mistake()
def columns_first(rows: Tensor, height: int, width: int) -> Tensor:
    """You fill each image down its columns. Reading order goes along the lines."""
    return as_images(rows, width, height).mT


@unflatten.mistake()
def one_image(rows: Tensor, height: int, width: int) -> Tensor:
    """You make one image, but there is one for each row. The shape needs a size for n."""
    return rows.reshape(height, width)


@unflatten.mistake()
def square_only(rows: Tensor, height: int, width: int) -> Tensor:
    """You take the images to be square. Height and width may differ."""
    return rows.reshape(-1, height, height)
