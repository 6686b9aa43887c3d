"""Fits an image to a network's input, and maps the network's pixels back."""

from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.batch import Array


@dataclass(frozen=True, eq=False)
class Fitted:
    """`image` is padded BGR in which a source position p lies at p * scale_xy + offset_xy."""

    image: Array
    scale_xy: Array
    offset_xy: Array

    def to_source(self, input_xy: Array) -> Array:
        """Both are continuous coordinates, in which the image's left and top edges are 0."""
        return (input_xy - self.offset_xy) / self.scale_xy


@dataclass(frozen=True)
class Fitting:
    """Scales an image into `width` x `height`, keeping its aspect, and pads it.

    With a `stride` it pads to the next multiple of that; with none, to the whole size.
    """

    width: int
    height: int
    stride: int | None
    fill: int = 0
    centred: bool = False

    def padded_size(self, width: int, height: int) -> tuple[int, int]:
        if self.stride is None:
            return self.width, self.height
        return width + -width % self.stride, height + -height % self.stride

    def __call__(self, color: Array) -> Fitted:
        rows, columns = color.shape[:2]
        scale = min(self.width / columns, self.height / rows)
        width, height = max(round(columns * scale), 1), max(round(rows * scale), 1)
        image = resized(color, width, height)
        if image.shape[2] == 4:
            image = cv2.cvtColor(image, cv2.COLOR_BGRA2BGR)
        spare_x, spare_y = np.subtract(self.padded_size(width, height), (width, height)).tolist()
        left, top = (spare_x // 2, spare_y // 2) if self.centred else (0, 0)
        if spare_x or spare_y:
            borders = top, spare_y - top, left, spare_x - left
            image = cv2.copyMakeBorder(image, *borders, cv2.BORDER_CONSTANT, value=[self.fill] * 3)
        scale_xy = np.array([width / columns, height / rows])
        return Fitted(np.ascontiguousarray(image), scale_xy, np.array([left, top]))


def resized(image: Array, width: int, height: int) -> Array:
    """Bilinear in steps of at most 2, which skip no pixel, so that thin stems survive.

    INTER_AREA would do too, but is several times slower unless the ratio is whole.
    """
    if image.shape[:2] == (1, 1):  # which OpenCV 4.5 cannot resize
        return np.tile(image, (height, width, 1))
    while image.shape[:2] != (height, width):
        rows, columns = image.shape[:2]
        step = max(width, (columns + 1) // 2), max(height, (rows + 1) // 2)
        image = cv2.resize(image, step, interpolation=cv2.INTER_LINEAR)
    return image
