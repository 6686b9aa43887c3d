"""Several methods on the same frames, through production's own detector and picker."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.detection.detector import Detector, load_detector
from tea_perception.detection.mdy7 import Mdy7Detector
from tea_perception.evaluation.points import percentile
from tea_perception.frame import Frame
from tea_perception.picking.picker import find_picks
from tea_perception.pipeline import Result
from tea_perception.settings import Settings
from tea_perception.settings.loading import validated
from tea_perception.targets.targets import Targets, Withheld

CURVE_MIN_SCORE = 0.01


@dataclass(frozen=True)
class Ideal:
    """Labels stand in for the detector: their boxes and, with `points`, cut points and tips."""

    points: bool = False


def _model_for(method: str, settings: Settings) -> str:
    """No model serves both mdy7 and another method, so the other side keeps its shipped one."""
    return settings.model if (method == "mdy7") == (settings.method == "mdy7") else ""


class Trial:
    """Methods that use the same model get the same detections, from one run of it."""

    def __init__(
        self, settings: Settings, other_methods: Sequence[str] = (), ideal: Ideal | None = None
    ) -> None:
        # Labels mark the cut point itself, so a deliberate offset from it is no error.
        common = {**settings.model_dump(), "cut_offset_m": 0.0}
        each = [
            validated({**common, "method": name, "model": _model_for(name, settings)})
            for name in (settings.method, *other_methods)
        ]
        self.settings = {str(one.method): one for one in each}
        self.first_settings, self.ideal = each[0], ideal
        self.detectors: dict[str, Detector] = {}
        if ideal is None:
            by_hash: dict[str, Detector] = {}
            for method, one in self.settings.items():
                detector = load_detector(one)
                self.detectors[method] = by_hash.setdefault(detector.sha256, detector)
        self.segmenters = {
            method: detector.segmenter
            for method, detector in self.detectors.items()
            if isinstance(detector, Mdy7Detector)
        }
        self._milliseconds: dict[tuple[str, str], list[float]] = defaultdict(list)

    def detect(self, color: Array, *, for_curve: bool = False) -> dict[str, Detections]:
        """Each method's detections: at its `min_score`, or all that a PR curve needs."""
        runs: dict[str, tuple[Detections, float]] = {}
        found = {}
        for method, detector in self.detectors.items():
            if detector.sha256 not in runs:
                working_score = self.settings[method].min_score
                detector.min_score = CURVE_MIN_SCORE if for_curve else working_score
                started = perf_counter()
                runs[detector.sha256] = detector(color), perf_counter() - started
            found[method], seconds = runs[detector.sha256]
            if not for_curve:
                self._milliseconds[method, "detection_ms"].append(1000 * seconds)
        return found

    def pick(self, frame: Frame, true: Detections) -> Iterator[tuple[str, Result]]:
        """Each method's picks, in the optical frame. `true` is used only in an ideal trial."""
        if self.ideal is None:
            found = self.detect(frame.color)
        else:
            boxes = Detections.from_boxes(true.boxes_xyxy, grades=true.grades)
            found = dict.fromkeys(self.settings, true if self.ideal.points else boxes)
        for method, detections in found.items():
            started = perf_counter()
            picks, rejected = find_picks(frame, detections, self.settings[method])
            self._milliseconds[method, "picking_ms"].append(1000 * (perf_counter() - started))
            stamp, untracked = (frame.stamp_ns, frame.frame_id), (Targets.empty(), Withheld.empty())
            yield method, Result(*stamp, detections, picks, rejected, *untracked, seconds={})

    def timing(self, method: str) -> dict[str, float | None]:
        """Medians without the first frame, which pays for loading and compiling."""
        return {
            stage: percentile(np.array(samples[1:]), 50)
            for (owner, stage), samples in self._milliseconds.items()
            if owner == method
        }
