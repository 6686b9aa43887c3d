"""The few frames that the report shows, with every shoot's outcome and steps."""

import math
from typing import Any

import numpy as np

from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.frame import Frame
from tea_perception.geometry import box_ious
from tea_perception.picking.explain import explain
from tea_perception.pipeline import Result
from tea_perception.report import pictures
from tea_perception.report.overlay import axis_ends_uv, pixels_of, shrunk
from tea_perception.report.records import Record, frame_record, photo_record, rounded
from tea_perception.settings import Settings

MAX_SAMPLES = 16
#: A sample takes as long as a few frames, so a short run gets fewer.
_FRAMES_PER_SAMPLE = 40
# With these limits a sample stays under 1.1 MB, and so the report under 20 MB.
_COLOR_BYTES, _DEPTH_BYTES, _SHEET_BYTES = 440_000, 70_000, 400_000
_MAX_SHOOTS, _MAX_EXPLAINED = 400, 150
_COLOR_SIDE_PX = 1280
_SAME_PLACE_M = 0.015
_SAME_SHOOT_IOU = 0.15


class Samples:
    """Evenly spread, however wrong the expected count is."""

    def __init__(
        self, expected_count: int | None, settings: Settings, count: int | None = None
    ) -> None:
        self.kept: list[dict[str, Any]] = []
        self._settings = settings
        expected = expected_count or 100
        count = min(MAX_SAMPLES, count or math.ceil(expected / _FRAMES_PER_SAMPLE))
        self._stride = expected / min(count, expected)
        # The first frames have no confirmed targets yet, so they explain least.
        self._next_index = (self._stride - 1) / 2 if expected_count else 0

    def wants(self, index: int) -> bool:
        return index >= self._next_index

    def add(
        self, index: int, time_s: float, frame: Frame, result: Result, weak: Detections
    ) -> None:
        """`weak` are the detections that scored a little under `min_score`."""
        described = _described(frame, result, weak, self._settings)
        self.kept.append({"index": index, "time_s": time_s, **described})
        if len(self.kept) > MAX_SAMPLES:
            self.kept = self.kept[::2]
            self._stride *= 2
        self._next_index = max(self._next_index, index - 1) + self._stride


def _described(frame: Frame, result: Result, weak: Detections, settings: Settings) -> Record:
    record = frame_record(result)
    found = photo_record("", result.detections)["detections"]
    boxes = np.concatenate([result.picks.boxes_xyxy, result.rejected.boxes_xyxy])
    rows = _detection_rows(boxes, result.detections)
    ends_uv = rounded(axis_ends_uv(result, frame), 1)
    picks = [
        {**pick, "kind": "picked", "axis_end": end_uv, "track": track}
        for pick, end_uv, track in zip(record["picks"], ends_uv, _tracks(record), strict=True)
    ]
    rejected = [
        {
            "grade": found[row]["grade"],
            "score": found[row]["score"] or 0,
            **each,
            "kind": "rejected",
        }
        for each, row in zip(record["rejected"], rows[len(picks) :], strict=True)
    ]
    shoots = picks + rejected
    steps = explain(frame, result.detections[rows[:_MAX_EXPLAINED]], settings)
    sheet, places = pictures.contact_sheet([tile for each in steps for tile in each.values()])
    remaining = iter(places)
    for shoot, names in zip(shoots, steps, strict=False):
        shoot["steps"] = [[name, *next(remaining)] for name in names]
    weak = weak[box_ious(weak.boxes_xyxy, boxes).max(1, initial=0) < _SAME_SHOOT_IOU]
    shoots += [{**each, "kind": "weak"} for each in photo_record("", weak)["detections"]]
    depth, depth_range_m = pictures.depth_picture(frame)
    targets_uv = rounded(pixels_of(result.targets.positions_m, frame, result.frame_id), 1)
    return {
        "frame_id": result.frame_id,
        "size": [frame.intrinsics.width, frame.intrinsics.height],
        "color": pictures.jpeg_url(shrunk(frame.color, _COLOR_SIDE_PX), _COLOR_BYTES),
        "depth": pictures.jpeg_url(depth, _DEPTH_BYTES),
        "depth_range_m": depth_range_m,
        "sheet": pictures.jpeg_url(sheet, _SHEET_BYTES, quality=90),
        "sheet_size": [sheet.shape[1], sheet.shape[0]],
        "shoots": shoots[:_MAX_SHOOTS],
        "targets": list(filter(None, targets_uv))[:_MAX_SHOOTS],
    }


def _detection_rows(boxes_xyxy: Array, detections: Detections) -> list[int]:
    """The detection behind each outcome, whose box may have been clipped to the image."""
    ious = np.nan_to_num(box_ious(boxes_xyxy, detections.boxes_xyxy))
    rows = []
    for overlaps in ious:
        rows.append(int(overlaps.argmax()))
        ious[:, rows[-1]] = -1
    return rows


def _tracks(record: Record) -> list[Record | None]:
    """The target, offered or withheld, at the place of each pick."""
    tracks = [{**each, "order": order} for order, each in enumerate(record["targets"], 1)]
    tracks += record["withheld"]
    if not tracks or not record["picks"]:
        return [None] * len(record["picks"])
    picks_m, tracks_m = (
        np.array([x["position"] for x in part]) for part in (record["picks"], tracks)
    )
    distances_m = np.linalg.norm(picks_m[:, None] - tracks_m, axis=2)
    return [tracks[row.argmin()] if row.min() < _SAME_PLACE_M else None for row in distances_m]
