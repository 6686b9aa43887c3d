"""The totals of a run."""

from collections import Counter
from typing import Any

from tea_perception.grades import GRADES
from tea_perception.pipeline import Result


class Tally:
    """Each count is summed over frames, except `distinct_targets`."""

    def __init__(self) -> None:
        self.frames = 0
        self.elapsed_s = 0.0
        self._first_stamp_ns = 0
        self._last_stamp_ns = 0
        self._frame_id = ""
        self._detections = 0
        self._targets = 0
        self._grades: Counter[int] = Counter()
        self._rejected: Counter[str] = Counter()
        self._withheld: Counter[str] = Counter()
        # Ids count up from zero, so one bit each stays small over a whole shift.
        self._offered_bits = 0

    def add(self, result: Result) -> None:
        if not self.frames:
            self._first_stamp_ns = self._last_stamp_ns = int(result.stamp_ns)
        # Only forward steps count, since a clock may be set back during a recording.
        self.elapsed_s += max(0, int(result.stamp_ns) - self._last_stamp_ns) / 1e9
        self._last_stamp_ns = int(result.stamp_ns)
        self._frame_id = result.frame_id
        self.frames += 1
        self._detections += len(result.detections)
        self._targets += len(result.targets)
        self._grades.update(result.picks.grades.tolist())
        self._rejected.update(result.rejected.reasons.tolist())
        self._withheld.update(result.withheld.reasons.tolist())
        if ids := result.targets.ids.tolist():
            lowest = min(ids)
            self._offered_bits |= sum(1 << (each - lowest) for each in ids) << lowest

    def summary(self) -> dict[str, Any]:
        return {
            "frames": self.frames,
            "frame_id": self._frame_id,
            "first_stamp_ns": self._first_stamp_ns,
            "duration_s": round(self.elapsed_s, 3),
            "detections": self._detections,
            "picks": self._grades.total(),
            "picks_by_grade": {GRADES[grade]: n for grade, n in sorted(self._grades.items())},
            "rejected": dict(self._rejected.most_common()),
            "targets": self._targets,
            "distinct_targets": self._offered_bits.bit_count(),
            "withheld": dict(self._withheld.most_common()),
        }
