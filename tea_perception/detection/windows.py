"""Windows round boxes, each resampled to one small square."""

from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.batch import Array, Batch

CLOSE_UP_PX = 48
_MARGIN = 1.5


@dataclass(frozen=True, eq=False)
class Windows(Batch):
    """In continuous pixels. A negative half side mirrors its window."""

    centres_uv: Array
    half_sides_px: Array

    @classmethod
    def around(cls, boxes_xyxy: Array) -> "Windows":
        low, high = boxes_xyxy[:, :2], boxes_xyxy[:, 2:]
        # A thin bud is stretched sideways, where the detail is, but room is left for its leaves.
        sides_px = np.sqrt((high - low) * (high - low).max(1, keepdims=True))
        return cls((low + high) / 2, _MARGIN * sides_px / 2)

    def to_source(self, places: Array) -> Array:
        """`places` are windows x points x 2, from -1 to 1 across each window."""
        return self.centres_uv[:, None] + places * self.half_sides_px[:, None]

    def to_places(self, source_uv: Array) -> Array:
        return (source_uv - self.centres_uv[:, None]) / self.half_sides_px[:, None]

    def cut_from(self, image: Array) -> Array:
        """Black outside the image."""
        steps = (2 * np.arange(CLOSE_UP_PX) + 1) / CLOSE_UP_PX - 1
        lines = (self.to_source(steps[:, None]) - 0.5).astype(np.float32)
        u, v = np.tile(lines[..., 0], CLOSE_UP_PX), np.repeat(lines[..., 1], CLOSE_UP_PX, 1)
        squares = cv2.remap(image, u, v, cv2.INTER_LINEAR)
        if image.shape[2] == 4:
            squares = cv2.cvtColor(squares, cv2.COLOR_BGRA2BGR)
        return squares.reshape(len(self), CLOSE_UP_PX, CLOSE_UP_PX, 3)
