"""The simulator's answer for one image. It scores results and never reaches the pipeline."""

from dataclasses import dataclass, replace

import numpy as np

from tea_perception.batch import Array, Batch
from tea_perception.detection.detections import Detections


@dataclass(frozen=True, eq=False)
class Truth(Batch):
    """Every shoot that the image reaches, hidden ones too. 3D values are in the optical frame.

    A box bounds the whole shoot. `visible_share` is the share of its pixels that nothing hides,
    and `inside` is false where the image border cuts it.
    """

    ids: Array
    boxes_xyxy: Array
    grades: Array
    cut_uv: Array
    tip_uv: Array
    cut_m: Array
    axes: Array
    visible_share: Array
    inside: Array

    def detections(self, min_visible: float = 0.7) -> Detections:
        """What a perfect detector would give."""
        seen = self[self.inside & (self.visible_share >= min_visible)]
        boxes = Detections.from_boxes(seen.boxes_xyxy, grades=seen.grades)
        return replace(
            boxes, cut_uv=seen.cut_uv, tip_uv=seen.tip_uv, cut_sigma_px=np.ones(len(seen))
        )
