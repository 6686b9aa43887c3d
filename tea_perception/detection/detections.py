"""What a detector finds in one image, in source-image pixels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tea_perception.batch import Array, Batch
from tea_perception.grades import UNKNOWN


@dataclass(frozen=True, eq=False)
class Detections(Batch):
    """Points and `cut_sigma_px` are NaN where the detector gives none."""

    boxes_xyxy: Array
    scores: Array
    grades: Array
    cut_uv: Array
    tip_uv: Array
    cut_sigma_px: Array

    @classmethod
    def from_boxes(
        cls, boxes_xyxy: ArrayLike, scores: ArrayLike = 1.0, grades: ArrayLike = UNKNOWN
    ) -> "Detections":
        boxes = np.asarray(boxes_xyxy, float).reshape(-1, 4)
        count = len(boxes)
        return cls(
            boxes,
            np.full(count, scores, float),
            np.full(count, grades, int),
            cut_uv=np.full((count, 2), np.nan),
            tip_uv=np.full((count, 2), np.nan),
            cut_sigma_px=np.full(count, np.nan),
        )

    @property
    def sizes_px(self) -> Array:
        """Each box's longer side."""
        return (self.boxes_xyxy[:, 2:] - self.boxes_xyxy[:, :2]).max(1)

    @classmethod
    def empty(cls) -> "Detections":
        return cls.from_boxes([])


Detect = Callable[[Array], Detections]
