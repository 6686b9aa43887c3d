"""Results as the lines of `picks.jsonl` and `detections.jsonl`."""

from typing import TYPE_CHECKING, Any

import numpy as np

from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.grades import GRADES
from tea_perception.targets.targets import Targets

if TYPE_CHECKING:
    from tea_perception.pipeline import Result

Record = dict[str, Any]
PICKS = "picks.jsonl"
DETECTIONS = "detections.jsonl"

_PIXEL, _SCORE, _METRE, _QUATERNION = 2, 4, 6, 7


def rounded(values: Array, decimals: int) -> list[Any]:
    """JSON has no NaN, so a row that holds one becomes null."""
    values = np.asarray(values, float)
    rows = values.round(decimals).tolist()
    finite = np.isfinite(values)
    if not finite.all():
        for row in np.flatnonzero(~finite.reshape(len(values), -1).all(1)):
            rows[row] = None
    return rows


def _rows(**columns: list[Any]) -> list[Record]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _grade_names(grades: Array) -> list[str]:
    return [GRADES[grade] for grade in grades.tolist()]


def target_records(targets: Targets) -> list[Record]:
    return _rows(
        id=targets.ids.tolist(),
        position=rounded(targets.positions_m, _METRE),
        orientation=rounded(targets.orientations_xyzw, _QUATERNION),
        sigma_m=rounded(targets.sigmas_m, _METRE),
        sway_m=rounded(targets.sway_m, _METRE),
        score=rounded(targets.scores, _SCORE),
        grade=_grade_names(targets.grades),
    )


def frame_record(result: "Result") -> Record:
    picks, rejected, withheld = result.picks, result.rejected, result.withheld
    return {
        "stamp_ns": int(result.stamp_ns),
        "frame_id": result.frame_id,
        "picks": _rows(
            box=rounded(picks.boxes_xyxy, _PIXEL),
            score=rounded(picks.scores, _SCORE),
            grade=_grade_names(picks.grades),
            pixel=rounded(picks.pixel_uv, _PIXEL),
            position=rounded(picks.positions_m, _METRE),
            orientation=rounded(picks.orientations_xyzw, _QUATERNION),
            sigma_m=rounded(picks.sigmas_m, _METRE),
        ),
        "rejected": _rows(
            box=rounded(rejected.boxes_xyxy, _PIXEL), reason=rejected.reasons.tolist()
        ),
        "targets": target_records(result.targets),
        "withheld": _rows(
            id=withheld.ids.tolist(),
            position=rounded(withheld.positions_m, _METRE),
            reason=withheld.reasons.tolist(),
        ),
    }


def photo_record(name: str, detections: Detections) -> Record:
    rows = _rows(
        box=rounded(detections.boxes_xyxy, _PIXEL),
        score=rounded(detections.scores, _SCORE),
        grade=_grade_names(detections.grades),
        cut_point=rounded(detections.cut_uv, _PIXEL),
        tip=rounded(detections.tip_uv, _PIXEL),
    )
    return {"image": name, "detections": rows}
