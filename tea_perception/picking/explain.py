"""Pictures of each step that a method takes on a shoot."""

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.frame import Frame
from tea_perception.picking import paper, refined, screening
from tea_perception.picking.patches import COLUMNS, ROWS
from tea_perception.settings import Settings

_SIDE_PX = 96
_CUT_BGR, _AXIS_BGR = (0, 0, 255), (255, 255, 255)


def explain(frame: Frame, detections: Detections, settings: Settings) -> list[dict[str, Array]]:
    """For each detection, BGR pictures by title. A box with no area has none."""
    detections = screening.clipped(detections, frame.intrinsics)
    return [
        {} if no_area else _explain_one(frame, detections[[row]], settings.method == "paper")
        for row, no_area in enumerate(screening.has_no_area(detections.boxes_xyxy))
    ]


def _explain_one(frame: Frame, shoot: Detections, is_baseline: bool) -> dict[str, Array]:
    box = shoot.boxes_xyxy[0]
    scale = _SIDE_PX / (1.4 * (box[2:] - box[:2]).max())
    picture_from_image = np.diag([scale, scale, 1])
    picture_from_image[:2, 2] = _SIDE_PX / 2 - scale * (box[:2] + box[2:] - 1) / 2

    # Masks lie on a grid of their own, which three of its pixels place in the image.
    steps: paper.Steps | refined.Segments
    if is_baseline:
        steps, traced = paper.segment(frame, box), paper.trace(frame, shoot)
        ends_uv = (traced.cut_uv[0], traced.tip_uv[0])
        shape, corners_uv = (
            steps.contour.shape,
            steps.corner_uv + np.array([(0, 0), (1, 0), (0, 1)]),
        )
    else:
        shoot = refined.with_ends(frame, shoot)
        patches, steps = refined.shoot_patches(frame, shoot)
        ends_uv = (shoot.cut_uv[0], shoot.tip_uv[0])
        shape, corners_uv = (
            (ROWS, COLUMNS),
            np.column_stack([patches.u[0], patches.v[0]])[[0, 1, COLUMNS]],
        )
    image_from_mask = np.vstack(
        [np.column_stack([*(corners_uv[1:] - corners_uv[0]), corners_uv[0]]), (0, 0, 1)]
    )

    size = (_SIDE_PX, _SIDE_PX)
    crop = np.ascontiguousarray(cv2.warpAffine(frame.color, picture_from_image[:2], size)[..., :3])

    def showing(mask: Array) -> Array:
        levels = mask.reshape(shape).astype(np.float32)
        kept = cv2.warpAffine(levels, (picture_from_image @ image_from_mask)[:2], size) > 0.5
        return np.where(kept[..., None], crop, crop // 6)

    point = crop.copy()
    if np.isfinite(ends_uv).all():
        cut, tip = (
            (np.array(ends_uv) * scale + picture_from_image[:2, 2]).round().astype(int).tolist()
        )
        cv2.line(point, cut, tip, _AXIS_BGR, 1, cv2.LINE_AA)
        cv2.circle(point, cut, 3, _CUT_BGR, -1, cv2.LINE_AA)
    return {
        "crop": crop,
        "depth band": showing(steps.in_band),
        "Otsu mask": showing(steps.by_color),
        "contour": showing(steps.contour),
        "point": point,
    }
