"""Reasons to give no pose, before and after a shoot is measured."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.frame import Intrinsics
from tea_perception.geometry import worst_sigmas_m
from tea_perception.picking.lifted import ACCEPTED, Lifted
from tea_perception.settings import Settings

_BORDER_SHARE = 0.0015
_SAME_SHOOT_M = 0.004
_ROUGH_SIGMAS = 2


def clipped(detections: Detections, camera: Intrinsics) -> Detections:
    """Boxes lie in the image, and a point far from its box is dropped. No number is infinite."""
    size = (camera.width, camera.height)
    is_number = np.isfinite(detections.boxes_xyxy).all(1, keepdims=True)
    boxes = np.where(is_number, detections.boxes_xyxy, 0).clip(0, size * 2)
    middles, sides = (boxes[:, 2:] + boxes[:, :2]) / 2, (boxes[:, 2:] - boxes[:, :2]).max(1)
    cut_uv, tip_uv = (
        np.where((np.abs(uv - middles).max(1) <= sides)[:, None], uv, np.nan)
        for uv in (detections.cut_uv, detections.tip_uv)
    )
    sigma_px = np.minimum(detections.cut_sigma_px, camera.width)
    scores = np.nan_to_num(detections.scores, posinf=0, neginf=0)
    return replace(
        detections,
        boxes_xyxy=boxes,
        scores=scores,
        cut_uv=cut_uv,
        tip_uv=tip_uv,
        cut_sigma_px=sigma_px,
    )


def has_no_area(boxes_xyxy: Array) -> Array:
    return (boxes_xyxy[:, 2:] - boxes_xyxy[:, :2]).min(1) < 1


def at_border(boxes_xyxy: Array, camera: Intrinsics) -> Array:
    gaps_px = np.hstack([boxes_xyxy[:, :2], (camera.width, camera.height) - boxes_xyxy[:, 2:]])
    return gaps_px.min(1) < _BORDER_SHARE * camera.width


def doubts(shoots: Lifted, scores: Array, settings: Settings) -> Array:
    lengths_m = shoots.lengths_m
    possible = (lengths_m >= settings.min_shoot_length_m) & (
        lengths_m <= settings.max_shoot_length_m
    )
    uncertain = worst_sigmas_m(shoots.covariances) > _ROUGH_SIGMAS * settings.max_pick_sigma_m
    reasons = np.select([~possible, uncertain], ["impossible_size", "uncertain"], ACCEPTED)
    kept = np.flatnonzero(reasons == ACCEPTED)
    pairs = kept[cKDTree(shoots.cut_m[kept]).query_pairs(_SAME_SHOOT_M, output_type="ndarray")]
    reasons[np.where(scores[pairs[:, 0]] < scores[pairs[:, 1]], *pairs.T)] = "duplicate"
    return reasons
