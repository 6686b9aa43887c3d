"""Found points against true ones, in pixels or metres."""

from typing import SupportsFloat

import numpy as np

from tea_perception.batch import Array


def distances(found: Array, true: Array) -> Array:
    return np.linalg.norm(found[:, None] - true[None], axis=-1)


def pair_within(gaps: Array, tolerance: float) -> tuple[Array, Array]:
    """Rows and columns of the most one-to-one pairs within tolerance; of those, the closest."""
    from scipy.optimize import linear_sum_assignment

    near = gaps <= tolerance
    rows, columns = linear_sum_assignment(np.where(near, gaps, 1 + gaps[near].sum()))
    kept = near[rows, columns]
    return rows[kept], columns[kept]


def pair_in_boxes(points_uv: Array, boxes_xyxy: Array) -> tuple[Array, Array]:
    """The most one-to-one pairs of a point and a box that holds it."""
    low, high = boxes_xyxy[:, :2], boxes_xyxy[:, 2:]
    offsets = np.abs(2 * points_uv[:, None] - low - high) / np.maximum(high - low, 1e-9)
    return pair_within(offsets.max(2), 1)


def share(part: SupportsFloat, whole: float) -> float | None:
    return float(part) / float(whole) if whole else None


def mean(values: Array) -> float | None:
    return share(values.sum(), len(values))


def percentile(values: Array, percent: float) -> float | None:
    return float(np.percentile(values, percent)) if len(values) else None
