"""3D scores against the simulator's truth, gathered scene by scene."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from tea_perception import geometry
from tea_perception.batch import Array
from tea_perception.detection.zones import picking_zones
from tea_perception.evaluation.points import (
    distances,
    mean,
    pair_in_boxes,
    pair_within,
    percentile,
    share,
)
from tea_perception.picking.picks import Picks, Rejections
from tea_perception.simulation.truth import Truth

MIN_VISIBLE = 0.7
# An oblique view reaches well past the distance at which an arm works.
WORKING_RANGE_M = (0.4, 0.6)
_SUCCESS_M, _TOOL_TOLERANCE_M, _SAME_SHOOT_M = 0.005, 0.010, 0.020
# Squared Mahalanobis distances that hold 50% and 95% of a 3D normal distribution.
_CHI2_MEDIAN, _CHI2_95 = 2.366, 7.815


def scored_shoots(truth: Truth) -> Array:
    return truth.inside & (truth.visible_share >= MIN_VISIBLE) & _in_range(truth.cut_m)


def _in_range(points_m: Array) -> Array:
    return (points_m[:, 2] >= WORKING_RANGE_M[0]) & (points_m[:, 2] <= WORKING_RANGE_M[1])


class PickTally:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._misses: Counter[str] = Counter()
        self._rejections: Counter[str] = Counter()
        self._samples: dict[str, list[float]] = defaultdict(list)

    def add(self, picks: Picks, rejected: Rejections, truth: Truth) -> None:
        scored = scored_shoots(truth)
        gaps_m = distances(picks.positions_m, truth.cut_m)
        missed = scored.copy()
        missed[pair_within(gaps_m, _SUCCESS_M)[1]] = False
        self._misses.update(_miss_causes(truth.boxes_xyxy[missed], picks, rejected))
        self._rejections.update(map(str, rejected.reasons))
        safe = (gaps_m <= _TOOL_TOLERANCE_M).any(1)
        in_range = _in_range(picks.positions_m)
        _, in_zone = pair_in_boxes(picks.pixel_uv, picking_zones(truth.boxes_xyxy, truth.cut_uv))
        self._counts.update(
            in_zone=len(in_zone),
            shoots_in_zone=int(scored[in_zone].sum()),
            shoots=int(scored.sum()),
            shoots_within_tool=int(scored[pair_within(gaps_m, _TOOL_TOLERANCE_M)[1]].sum()),
            picks=len(picks),
            safe=int(safe.sum()),
            in_range=int(in_range.sum()),
            safe_in_range=int((safe & in_range).sum()),
        )
        rows, shoots = pair_within(gaps_m, _SAME_SHOOT_M)
        angles_deg = geometry.angles_deg(picks.axes[rows], truth.axes[shoots])
        self._samples["axis_deg"].extend(angles_deg[scored[shoots]])
        if gaps_m.size:
            errors_m = picks.positions_m - truth.cut_m[gaps_m.argmin(1)]
            weights = np.linalg.inv(picks.covariances + 1e-14 * np.eye(3))
            self._samples["error_mm"].extend(1000 * gaps_m.min(1))
            self._samples["sigma_mm"].extend(1000 * picks.sigmas_m)
            self._samples["chi2"].extend(np.einsum("ni,nij,nj->n", errors_m, weights, errors_m))

    def errors(self) -> dict[str, Array]:
        return {
            "Position error (mm)": np.array(self._samples["error_mm"]),
            "Axis error (degrees)": np.array(self._samples["axis_deg"]),
        }

    def figures(self) -> dict[str, Any]:
        counts = self._counts
        shoots, picks, misses = counts["shoots"], counts["picks"], self._misses.total()
        errors_mm, axes_deg = self.errors().values()
        chi2 = np.array(self._samples["chi2"])
        return {
            "shoots": shoots,
            "shoots_within_5_mm": share(shoots - misses, shoots),
            "shoots_within_10_mm": share(counts["shoots_within_tool"], shoots),
            "shoots_with_point_in_zone": share(counts["shoots_in_zone"], shoots),
            "misses": misses,
            "misses_by_cause": dict(self._misses.most_common()),
            "picks": picks,
            "picks_within_10_mm": share(counts["safe"], picks),
            "points_in_zone": share(counts["in_zone"], picks),
            "picks_in_range": counts["in_range"],
            "picks_in_range_within_10_mm": share(counts["safe_in_range"], counts["in_range"]),
            "error_median_mm": percentile(errors_mm, 50),
            "error_p90_mm": percentile(errors_mm, 90),
            "axis_mean_deg": mean(axes_deg),
            "axis_median_deg": percentile(axes_deg, 50),
            "sigma_median_mm": percentile(np.array(self._samples["sigma_mm"]), 50),
            "sigma_coverage_95": share((chi2 <= _CHI2_95).sum(), picks),
            "error_to_sigma": percentile(np.sqrt(chi2 / _CHI2_MEDIAN), 50),
            "rejections": dict(self._rejections.most_common()),
        }


def _miss_causes(missed_xyxy: Array, picks: Picks, rejected: Rejections) -> list[str]:
    """What became of the detection that overlaps each missed shoot most."""
    causes = ["not_detected", *["misplaced"] * len(picks), *map(str, rejected.reasons)]
    detected_xyxy = np.concatenate([picks.boxes_xyxy, rejected.boxes_xyxy])
    overlaps = np.nan_to_num(geometry.box_ious(missed_xyxy, detected_xyxy))
    return [causes[column] for column in np.insert(overlaps, 0, 0.5, axis=1).argmax(1)]
