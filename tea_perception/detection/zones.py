"""Picking zones, and the part of a shoot mask that belongs to each."""

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.geometry import unit

#: A zone's side over the long side of its shoot's box: 10 mm on a shoot of 25 mm.
ZONE_SHARE = 0.4
#: Weaker zones take no pixels from others, so that `min_score` changes no shoot's box.
RIVAL_SCORE = 0.3
#: How far from its cut point a shoot may extend, in the sizes that its zone implies.
_REACH = 1.35
_CUT_SIGMA_IN_SIDES = 0.2
_MIN_PIXELS = 8
_BRIDGE = np.ones((3, 3), np.uint8)


def picking_zones(shoots_xyxy: Array, cut_uv: Array) -> Array:
    """Squares round the cut points, as xyxy."""
    halves = ZONE_SHARE / 2 * (shoots_xyxy[:, 2:] - shoots_xyxy[:, :2]).max(1, keepdims=True)
    return np.hstack([cut_uv - halves, cut_uv + halves])


def without_background(image: Array, mask: Array) -> Array:
    return cv2.copyTo(image, mask)


def shoots_of(zones: Detections, mask: Array) -> Detections:
    """Each zone's shoot: its segment's box and far end. A zone on no segment is dropped.

    All coordinates are continuous pixels of `mask`. Shoots that touch share a segment, whose
    pixels then go to the shoot whose middle is nearest.
    """
    low, high = zones.boxes_xyxy[:, :2], zones.boxes_xyxy[:, 2:]
    cut_uv, sides = (low + high) / 2, (high - low).mean(1)
    sizes = sides / ZONE_SHARE
    _, segments = cv2.connectedComponents(cv2.dilate(mask, _BRIDGE))
    bodies, middles_uv = [], cut_uv.copy()
    touched: list[set[int]] = []
    for row, (cut, side, size) in enumerate(zip(cut_uv, sides, sizes, strict=True)):
        offsets, ids = _pixels_around(cut, _REACH * size, mask, segments)
        gaps = np.hypot(*offsets.T)
        own = np.unique(ids[gaps <= 0.8 * side])
        on_segment = (ids[:, None] == own).any(1) & (gaps <= _REACH * size)
        bodies.append(cut + offsets[on_segment])
        touched.append(set(own.tolist()))
        middles_uv[row] += size / 2 * unit(offsets[on_segment & (gaps <= 0.6 * size)].sum(0))

    boxes, tip_uv = np.full((len(zones), 4), np.nan), np.full((len(zones), 2), np.nan)
    strong = np.flatnonzero(zones.scores >= RIVAL_SCORE).tolist()
    for row, (cut, body) in enumerate(zip(cut_uv, bodies, strict=True)):
        if rivals := [other for other in strong if other != row and touched[other] & touched[row]]:
            gaps = np.linalg.norm(body[:, None] - middles_uv[[row, *rivals]], axis=2)
            body = body[gaps.argmin(1) == 0]
        if len(body) >= _MIN_PIXELS:
            boxes[row] = *np.minimum(body.min(0) - 0.5, cut), *np.maximum(body.max(0) + 0.5, cut)
            axis = unit(body.mean(0) - cut)
            tip_uv[row] = cut + axis * ((body - cut) @ axis).max()
    shoots = Detections(
        boxes, zones.scores, zones.grades, cut_uv, tip_uv, _CUT_SIGMA_IN_SIDES * sides
    )
    return shoots[np.isfinite(boxes[:, 0])]


def _pixels_around(
    centre_uv: Array, reach: float, mask: Array, segments: Array
) -> tuple[Array, Array]:
    """The mask's pixels in a square, as offsets from its centre, and the segment of each."""
    x0, y0, x1, y1 = np.maximum([*centre_uv - reach, *centre_uv + reach + 1], 0).astype(int)
    rows, columns = np.nonzero(mask[y0:y1, x0:x1])
    offsets = np.column_stack([columns + x0, rows + y0]) + 0.5 - centre_uv
    return offsets, segments[y0:y1, x0:x1][rows, columns]
