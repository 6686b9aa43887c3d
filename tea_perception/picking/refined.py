"""The default method: the paper's three steps, each guided by the shoot's own axis."""

from dataclasses import dataclass, replace

import numpy as np

from tea_perception.batch import Array, Batch
from tea_perception.detection.detections import Detections
from tea_perception.frame import Frame
from tea_perception.geometry import unit
from tea_perception.picking.contour import contour_ends, main_contour
from tea_perception.picking.depth_band import outside_band, shoot_depths_m
from tea_perception.picking.gravity import up_in_camera
from tea_perception.picking.lifted import ACCEPTED, Lifted
from tea_perception.picking.lifter import lift
from tea_perception.picking.otsu import above_otsu, shoot_likeness
from tea_perception.picking.patches import ACROSS, ALONG, Patches, sample_patches
from tea_perception.picking.sightings import Sightings, sightings_of
from tea_perception.settings import Settings

# Where a patch is most surely shoot: near the axis, between the ends.
_CORE = (np.exp(-0.5 * (ACROSS / 0.22) ** 2) * ((ALONG > -0.06) & (ALONG < 0.95))).astype(
    np.float32
)
_NEAR_AXIS = (_CORE + np.float32(0.03)) * (1 - ALONG / 4)
_BOX_MIDDLE = np.exp(-0.5 * (ACROSS**2 + (2 * ALONG - 1) ** 2) / 0.6**2).astype(np.float32)
_IN_BOX = (np.abs(ACROSS) < 0.85) & (np.abs(ALONG - 0.5) < 0.5)
_AT_CUT = (np.abs(ACROSS) < 0.2) & (np.abs(ALONG) < 0.11)
_MIN_DEPTH_SHARE = 0.12
_COVER_M = 0.025


@dataclass(frozen=True, eq=False)
class Segments(Batch):
    """Each step's mask, and the depth in the middle of the band."""

    by_color: Array
    in_band: Array
    contour: Array
    centres_m: Array


def segment(frame: Frame, patches: Patches, sizes_px: Array, on_axis: bool) -> Segments:
    weights = _NEAR_AXIS if on_axis else _BOX_MIDDLE
    by_color = above_otsu(shoot_likeness(patches, _CORE if on_axis else None))
    measured = by_color & (patches.depth_m > 0)
    centres_m = shoot_depths_m(np.where(measured, patches.depth_m, 0), measured * weights)
    sizes_m = sizes_px * centres_m / frame.intrinsics.fx
    in_band = ~outside_band(patches.depth_m, centres_m, sizes_m)
    contour = main_contour(by_color & in_band, weights, share=0.3 if on_axis else 1)
    return Segments(by_color, in_band, contour, centres_m)


def with_ends(frame: Frame, detections: Detections) -> Detections:
    """Where the detector gave no cut point or no tip, takes it from the contour in the box."""
    has_cut, has_tip = (np.isfinite(uv.sum(1)) for uv in (detections.cut_uv, detections.tip_uv))
    cut_uv, tip_uv = detections.cut_uv.copy(), detections.tip_uv.copy()
    if (lacking := ~(has_cut & has_tip)).any():
        x0, y0, x1, y1 = (detections.boxes_xyxy[lacking] - 0.5).T
        bottom_uv, top_uv = (np.column_stack([(x0 + x1) / 2, y]) for y in (y1, y0))
        patches = sample_patches(frame, bottom_uv, top_uv, 0.6 * (x1 - x0))
        segments = segment(frame, patches, detections.sizes_px[lacking], False)
        contour, in_box = segments.contour, segments.by_color & _IN_BOX
        up, rays = up_in_camera(frame), frame.intrinsics.back_project(top_uv, np.ones(len(x0)))
        ends = contour_ends(patches, contour, in_box, unit(up[:2] - rays[:, :2] * up[2]))
        for points, given, found in zip((cut_uv, tip_uv), (has_cut, has_tip), ends, strict=True):
            found[~contour.any(1)] = np.nan
            points[~given] = found[~given[lacking]]
    # Seen from straight above, the two ends meet and give no direction.
    tip_uv[np.hypot(*(tip_uv - cut_uv).T) < 0.5, 1] -= 1
    # A point with no stated spread gets the spread that contours show in simulation.
    stated = detections.cut_sigma_px > 0
    sigma_px = np.where(stated, detections.cut_sigma_px, 0.1 * detections.sizes_px)
    return replace(detections, cut_uv=cut_uv, tip_uv=tip_uv, cut_sigma_px=sigma_px)


def shoot_patches(frame: Frame, detections: Detections) -> tuple[Patches, Segments]:
    """Patches that run from cut point to tip. `detections` come from `with_ends`."""
    sizes_px = detections.sizes_px
    has_ends = np.isfinite(detections.cut_uv + detections.tip_uv)
    cut_uv, tip_uv = (
        np.where(has_ends, detections.cut_uv, 0),
        np.where(has_ends, detections.tip_uv, 1),
    )
    patches = sample_patches(frame, cut_uv, tip_uv, 0.35 * sizes_px)
    return patches, segment(frame, patches, sizes_px, True)


def sight(frame: Frame, detections: Detections) -> tuple[Array, Sightings]:
    """Each detection's reason, and the sightings of those that are accepted."""
    detections = with_ends(frame, detections)
    patches, segments = shoot_patches(frame, detections)
    has_depth = patches.depth_m > 0
    weights = (segments.contour & has_depth) * _NEAR_AXIS
    in_front = patches.depth_m[:, _AT_CUT] < segments.centres_m[:, None] - _COVER_M
    has_ends = np.isfinite(detections.cut_uv + detections.tip_uv).all(1)
    shapeless = ~has_ends | ~segments.by_color.any(1)
    too_sparse = weights.sum(1) <= _MIN_DEPTH_SHARE * (segments.by_color @ _NEAR_AXIS)
    faults = {
        "no_depth": np.where(shapeless, has_ends & ~has_depth.any(1), too_sparse),
        "no_contour": shapeless,
        "hidden": in_front.mean(1) > 0.7,
    }
    reasons = np.select(list(faults.values()), list(faults), ACCEPTED)
    seen = reasons == ACCEPTED
    masks = [segments.by_color[seen], segments.contour[seen]]
    return reasons, sightings_of(frame, detections[seen], patches[seen], masks, weights[seen])


def measure(frame: Frame, detections: Detections, settings: Settings) -> tuple[Array, Lifted]:
    reasons, sightings = sight(frame, detections)
    return reasons, lift(sightings, settings)
