"""Pictures of each step that a method takes on a shoot."""

from collections.abc import Iterator

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.frame import Frame
from tea_perception.picking import paper, refined, screening
from tea_perception.picking.patches import COLUMNS, ROWS
from tea_perception.settings import Settings

#: A shoot's three masks, the image positions of three of their pixels, and its two ends.
_Steps = tuple[Array, Array, Array]
_SIDE_PX = 96
_CUT_BGR, _AXIS_BGR = (0, 0, 255), (255, 255, 255)


def explain(frame: Frame, detections: Detections, settings: Settings) -> list[dict[str, Array]]:
    """For each detection, BGR pictures by title. A box with no area has none."""
    detections = screening.clipped(detections, frame.intrinsics)
    has_area = ~screening.has_no_area(detections.boxes_xyxy)
    shoots = detections[has_area]
    method = _paper_steps if settings.method == "paper" else _refined_steps
    traced = zip(shoots.boxes_xyxy, method(frame, shoots), strict=False)
    pictures = (_pictures(frame, box, *steps) for box, steps in traced)
    return [next(pictures) if shown else {} for shown in has_area]


def _paper_steps(frame: Frame, shoots: Detections) -> Iterator[_Steps]:
    _, traces = paper.trace(frame, shoots)
    for box, *ends_uv in zip(shoots.boxes_xyxy, traces.cut_uv, traces.tip_uv, strict=True):
        steps = paper.segment(frame, box)
        masks = np.array([steps.in_band, steps.by_color, steps.contour])
        yield masks, steps.corner_uv + np.array([(0, 0), (1, 0), (0, 1)]), np.array(ends_uv)


def _refined_steps(frame: Frame, shoots: Detections) -> Iterator[_Steps]:
    shoots = refined.with_ends(frame, shoots)
    patches, steps = refined.shoot_patches(frame, shoots)
    masks = np.stack([steps.in_band, steps.by_color, steps.contour], 1)
    corners_uv = np.stack([patches.u, patches.v], -1)[:, [0, 1, COLUMNS]]
    ends_uv = np.stack([shoots.cut_uv, shoots.tip_uv], 1)
    yield from zip(masks.reshape(-1, 3, ROWS, COLUMNS), corners_uv, ends_uv, strict=True)


def _pictures(
    frame: Frame, box: Array, masks: Array, corners_uv: Array, ends_uv: Array
) -> dict[str, Array]:
    scale = _SIDE_PX / (1.4 * (box[2:] - box[:2]).max())
    picture_from_image = np.diag([scale, scale, 1])
    picture_from_image[:2, 2] = _SIDE_PX / 2 - scale * (box[:2] + box[2:] - 1) / 2
    image_from_mask = np.vstack(
        [np.column_stack([*(corners_uv[1:] - corners_uv[0]), corners_uv[0]]), (0, 0, 1)]
    )

    size = (_SIDE_PX, _SIDE_PX)
    crop = np.ascontiguousarray(cv2.warpAffine(frame.color, picture_from_image[:2], size)[..., :3])

    def showing(mask: Array) -> Array:
        levels = cv2.warpAffine(
            mask * np.uint8(255), (picture_from_image @ image_from_mask)[:2], size
        )
        return cv2.copyTo(crop, (levels > 127).view(np.uint8), crop // 6)

    point = crop.copy()
    if np.isfinite(ends_uv).all():
        cut, tip = (ends_uv * scale + picture_from_image[:2, 2]).round().astype(int).tolist()
        cv2.line(point, cut, tip, _AXIS_BGR, 1, cv2.LINE_AA)
        cv2.circle(point, cut, 3, _CUT_BGR, -1, cv2.LINE_AA)
    return {
        "crop": crop,
        "depth band": showing(masks[0]),
        "Otsu mask": showing(masks[1]),
        "contour": showing(masks[2]),
        "point": point,
    }
