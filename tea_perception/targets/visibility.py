"""Whether a shoot that was not found is gone, or merely cannot be seen."""

import numpy as np

from tea_perception.batch import Array
from tea_perception.frame import Frame

#: Nearer than this in front of the cut point is the shoot's own leaf, or depth noise.
_IN_FRONT_M = 0.03
_BORDER_PX = 4
#: Where depth is probed, as shares of the way from the cut point to each corner of the box.
_PROBE_SHARES = np.array([0.1, 0.5])[:, None, None]
_CORNERS = np.array([[0, 1], [2, 1], [0, 3], [2, 3]])
_COVERED_SHARE = 0.35
_HOLE_SHARE = 0.75
_PROVEN_RANGE_RATIO = 1.4


def in_clear_view(frame: Frame, points_m: Array, extents_m: Array, last_ranges_m: Array) -> Array:
    """For cut points in the optical frame: the whole shoot is in the image, and nothing covers it.

    An arm close to a stereo camera leaves a hole in the depth, so a hole counts as cover. A wrist
    camera passes the limits of its focus and its detector, so the range must be a proven one.
    """
    camera = frame.intrinsics
    depths_m = np.maximum(points_m[:, 2:], 1e-3)
    cut_uv = camera.project(np.column_stack([points_m[:, :2], depths_m]))[:, None]
    to_corners_px = (extents_m * camera.fx / depths_m)[:, _CORNERS]
    corners_uv = cut_uv + to_corners_px
    far_edges = (camera.width - _BORDER_PX, camera.height - _BORDER_PX)
    inside = ((corners_uv > _BORDER_PX) & (corners_uv < far_edges)).all((1, 2))

    probes_uv = cut_uv[:, None] + _PROBE_SHARES * to_corners_px[:, None]
    seen_m = frame.depth_m_at(probes_uv[..., 0], probes_uv[..., 1]).reshape(-1, 2 * len(_CORNERS))
    covered = (seen_m < depths_m - _IN_FRONT_M).mean(1) > _COVERED_SHARE
    covered |= np.isnan(seen_m).mean(1) > _HOLE_SHARE
    ratios = np.linalg.norm(points_m, axis=1) / last_ranges_m
    proven = (ratios < _PROVEN_RANGE_RATIO) & (ratios > 1 / _PROVEN_RANGE_RATIO)
    return inside & (points_m[:, 2] > 0) & ~covered & proven
