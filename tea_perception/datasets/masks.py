"""Between outlines and masks. Outlines run along pixel edges: pixel 0 spans 0 to 1."""

from typing import Any

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.datasets.labelled import LabelledImage

BACKGROUND, SHOOT, UNLABELLED = 0, 1, 255
_FRACTION_BITS = 4


def shoot_mask(image: LabelledImage, width: int, height: int) -> Array:
    """A uint8 class for each pixel of the upright image, whose size is given.

    Ignored objects are `UNLABELLED`, and so is the box of a shoot that has no outline.
    """
    mask = np.full((height, width), BACKGROUND, np.uint8)
    labels = image.labels
    drawn = []
    for box, ignored, outlines in zip(
        labels.boxes_xyxy, labels.ignored, image.outlines, strict=True
    ):
        value = SHOOT if outlines and not ignored else UNLABELLED
        corners = box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)
        drawn += [(value, outline) for outline in outlines or [corners]]
    # Shoots come last, so that they cover what is unlabelled. One call a polygon, because
    # OpenCV leaves the overlap of two polygons empty.
    for value, outline in sorted(drawn, key=lambda item: item[0] == SHOOT):
        fixed_point = np.rint((outline - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
        cv2.fillPoly(mask, [fixed_point], (value,), shift=_FRACTION_BITS)
    return mask


def run_length_outlines(encoded: dict[str, Any]) -> list[Array]:
    """The outer contours of a COCO run-length mask. Raises `ValueError` for a damaged one."""
    height, width = map(int, encoded["size"])
    counts = encoded["counts"]
    runs = np.array(_unpack(counts) if isinstance(counts, str) else counts, np.int64)
    if runs.sum() != height * width or height * width > 64e6:
        raise ValueError("its runs do not fill its size")
    columns = np.repeat((np.arange(len(runs)) % 2).astype(np.uint8), runs).reshape(width, height)
    contours, _ = cv2.findContours(columns, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [contour[:, 0, ::-1] + 0.5 for contour in contours]


def _unpack(text: str) -> list[int]:
    """Each character carries five bits of a signed number, and a sixth that says more follow."""
    runs: list[int] = []
    value = bits = 0
    for character in text:
        code = ord(character) - ord("0")
        value += (code & 0b11111) << bits
        bits += 5
        if code & 0b100000:
            continue
        if code & 0b10000:
            value -= 1 << bits
        # From the fourth on, a number is the change from the last run of the same colour.
        runs.append(value + runs[-2] if len(runs) > 2 else value)
        value = bits = 0
    return runs
