"""What `replay`, `detect` and `label` need before their first frame."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.detection.detector import Detector
from tea_perception.inputs import open_source
from tea_perception.report.streaming import ReadAheadSource
from tea_perception.settings import Settings
from tea_perception.settings.loading import validated


@dataclass(frozen=True)
class Selection:
    """The part of a recording to read, in seconds from its start."""

    start_s: float | None = None
    end_s: float | None = None
    every: int = 1


def changed(settings: Settings, **values: Any) -> Settings:
    """Values that are None change nothing."""
    given = {name: value for name, value in values.items() if value is not None}
    return validated(settings.model_dump(exclude_unset=True) | given)


def open_recording(path: Path, settings: Settings, selection: Selection) -> ReadAheadSource:
    # An absolute path, so that a folder named `sim` or `zed` is still a folder.
    settings = changed(settings, source=str(path.absolute()), loop=False)
    source = open_source(settings, selection.start_s, selection.end_s, selection.every)
    return ReadAheadSource(source)


def whole_recording(path: Path) -> Path:
    """A file in a bag's folder stands for the folder, which a new file in it would change."""
    return path.parent if path.is_file() and path.with_name("metadata.yaml").exists() else path


def with_near_misses(detector: Detector, color: Array) -> Detections:
    """Every detection that scores at least half of `min_score`."""
    min_score = detector.min_score
    detector.min_score = min_score / 2
    try:
        return detector(color)
    finally:
        detector.min_score = min_score


def model_summary(detector: Detector) -> dict[str, str]:
    path = str(detector.model_path.absolute())
    return {"path": path, "sha256": detector.sha256, "provider": detector.provider}


def portable_settings(settings: Settings, given_only: bool = False) -> dict[str, Any]:
    """Settings that hold in any working directory, and never make a robot play a recording."""
    values = settings.model_dump(mode="json", exclude={"source", "loop"}, exclude_unset=given_only)
    for name in ("model", "lifter_model", "mount"):
        if values.get(name):
            values[name] = str(Path(values[name]).expanduser().absolute())
    return values
