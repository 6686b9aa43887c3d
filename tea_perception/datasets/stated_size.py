"""COCO and Pascal VOC state the size of the image that was labelled; it may not be the photo's."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from tea_perception.batch import Array
from tea_perception.datasets.shapes import Shape, Sheet, box_around
from tea_perception.errors import InputError
from tea_perception.images.photos import photo_size

_EXIF_ORIENTATION = 0x0112
# Orientations that exchange width and height: which upright axes then run backwards.
_MIRRORED_XY = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}


def upright_sheet(split: str, photo: Path, stated: Array, shapes: list[Shape], where: str) -> Sheet:
    """A stated width or height of 0 means that the tool did not record it."""
    size = photo_size(photo)
    if not stated.all() or tuple(stated) == size:
        return Sheet(split, photo, size, shapes)
    if _same_proportions(stated, size):
        return Sheet(split, photo, size, _moved(shapes, lambda xy: xy / stated * size))
    with Image.open(photo) as image:
        mirrored = _MIRRORED_XY.get(image.getexif().get(_EXIF_ORIENTATION, 1))
    if mirrored is None or not _same_proportions(stated[::-1], size):
        raise InputError(
            f"{where}: the labels are for a {stated[0]:g} x {stated[1]:g} image but {photo} is "
            f"{size[0]} x {size[1]}; supply the image that was labelled."
        )

    def turn(xy: Array) -> Array:
        fractions = (xy / stated)[:, ::-1]
        return np.where(mirrored, 1 - fractions, fractions) * size

    return Sheet(split, photo, size, _moved(shapes, turn))


def _same_proportions(stated: Array, size: tuple[int, int]) -> bool:
    return bool(abs(stated[0] * size[1] / (stated[1] * size[0]) - 1) < 0.01)


def _moved(shapes: list[Shape], move: Callable[[Array], Array]) -> list[Shape]:
    return [
        replace(
            shape,
            box_xyxy=box_around([move(shape.box_xyxy.reshape(2, 2))]),
            outlines=[move(outline) for outline in shape.outlines],
            cut_and_tip_uv=move(shape.cut_and_tip_uv),
        )
        if (shape.box_xyxy[:2] < shape.box_xyxy[2:]).all()
        else shape  # stays inside out, to be reported
        for shape in shapes
    ]
