"""The whole method: detect shoots, find each cut point in 3D, and keep targets over time."""

from dataclasses import dataclass
from time import perf_counter

from tea_perception.detection.detections import Detect, Detections
from tea_perception.detection.detector import load_detector
from tea_perception.frame import Frame
from tea_perception.picking.lifter import reload_lifter
from tea_perception.picking.picker import measure_shoots, without_rough
from tea_perception.picking.picks import Picks, Rejections
from tea_perception.settings import Settings
from tea_perception.targets.keeper import TargetKeeper, checked_pose
from tea_perception.targets.targets import Targets, Withheld


@dataclass(frozen=True, eq=False)
class Result:
    """Every 3D value is in `frame_id`. `seconds` is the time that each stage took."""

    stamp_ns: int
    frame_id: str
    detections: Detections
    picks: Picks
    rejected: Rejections
    targets: Targets
    withheld: Withheld
    seconds: dict[str, float]


class Locator:
    """Everything after detection, so that any detector can feed it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.keeper = TargetKeeper()
        reload_lifter(settings)

    def locate(self, frame: Frame, detections: Detections) -> Result:
        settings = self.settings
        checked_pose(frame, settings)  # refuses a bad pose before picking reads gravity from it
        started = perf_counter()
        picks, rejected = measure_shoots(frame, detections, settings)
        picked = perf_counter()
        targets, withheld = self.keeper.update(frame, picks, settings)
        picks, rejected = without_rough(picks, rejected, settings)
        if settings.target_frame and frame.pose is not None:
            picks = picks.transformed(frame.pose.target_from_camera)
        seconds = {"picking": picked - started, "targets": perf_counter() - picked}
        frame_id = settings.target_frame or frame.frame_id
        return Result(
            frame.stamp_ns, frame_id, detections, picks, rejected, targets, withheld, seconds
        )


class Pipeline:
    def __init__(self, settings: Settings | None = None, detect: Detect | None = None) -> None:
        settings = settings or Settings()
        self.detect = detect or load_detector(settings)
        self.locator = Locator(settings)

    def process(self, frame: Frame) -> Result:
        return self.finish(frame, *self.begin(frame))

    def begin(self, frame: Frame) -> tuple[Detections, float]:
        """The detections and their seconds. It may run in another thread than `finish`."""
        started = perf_counter()
        return self.detect(frame.color), perf_counter() - started

    def finish(self, frame: Frame, detections: Detections, detection_s: float) -> Result:
        result = self.locator.locate(frame, detections)
        result.seconds["detection"] = detection_s
        return result
