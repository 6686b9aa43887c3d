"""Several cells predict each shoot. Together they place its cut point better than the best one."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.detection.detections import Detections
from tea_perception.geometry import dot

#: A vote counts while its box's edges lie within this share of the kept box's size.
_SAME_BOX_SHARE = 0.4
_PART_SHARE, _STEM_SHARE = 0.75, 0.15
_NEIGHBOURS = 4


def with_agreed_cuts(kept: Detections, candidates: Detections) -> Detections:
    """`kept` are the candidates that suppression left, so each has at least its own vote."""
    gaps_px, rows = cKDTree(kept.boxes_xyxy).query(candidates.boxes_xyxy, p=np.inf)
    agrees = gaps_px <= _SAME_BOX_SHARE * kept.sizes_px[rows]
    weights = agrees * (candidates.scores / candidates.cut_sigma_px) ** 2
    sums = [np.bincount(rows, weights * values) for values in (*candidates.cut_uv.T, 1)]
    return replace(kept, cut_uv=np.column_stack(sums[:2]) / sums[2][:, None])


def without_parts(kept: Detections) -> Detections:
    """A bud is often found both alone and with its leaves; two cuts on one stem would be offered.

    Where one box lies mostly in another and its cut point is on that one's stem, the weaker goes.
    `kept` is strongest first.
    """
    low, high = kept.boxes_xyxy[:, :2], kept.boxes_xyxy[:, 2:]
    ranks = list(range(1, min(_NEIGHBOURS + 1, len(kept)) + 1))
    _, near = cKDTree(low + high).query(low + high, ranks)
    overlap = np.minimum(high[:, None], high[near]) - np.maximum(low[:, None], low[near])
    areas = (high - low).prod(1)
    nested = overlap.clip(0).prod(2) > _PART_SHARE * np.minimum(areas[:, None], areas[near])
    rows = np.arange(len(kept))[:, None]
    is_outer = areas[:, None] > areas[near]
    outer, inner = np.where(is_outer, rows, near), np.where(is_outer, near, rows)
    stems, offsets = (kept.tip_uv - kept.cut_uv)[outer], kept.cut_uv[inner] - kept.cut_uv[outer]
    along = (dot(offsets, stems) / (dot(stems, stems) + 1e-9)).clip(0, 1)
    gaps_px = np.linalg.norm(offsets - along[..., None] * stems, axis=2)
    on_stem = gaps_px < _STEM_SHARE * kept.sizes_px[outer]
    return kept[~(nested & on_stem & (near < rows)).any(1)]
