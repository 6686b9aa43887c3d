"""Pick scores on stills folders whose clear shoots are marked in a `shoots.csv`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.errors import BadFrame, InputError
from tea_perception.evaluation.marked_shoots import MarkedShoots, read_marked_shoots
from tea_perception.evaluation.points import distances, pair_within, percentile, share
from tea_perception.evaluation.scores import Scores
from tea_perception.evaluation.trial import Trial
from tea_perception.frame import Frame
from tea_perception.images.photos import write_image
from tea_perception.pipeline import Result
from tea_perception.report.overlay import draw_overlay
from tea_perception.settings import Settings
from tea_perception.sources.stills import StillsSource, stills_folders

_FOUND_BGR, _MISSED_BGR = (255, 255, 255), (0, 0, 255)


def _shoots_file(stills_folder: Path) -> Path:
    for folder in (stills_folder, stills_folder.resolve().parent):
        for path in sorted(folder.iterdir()):
            if path.name.lower() == "shoots.csv":
                return path
    raise InputError(
        f"There is no shoots.csv in or directly above {stills_folder}; write one with the columns "
        "tip_u, tip_v, pick_u and pick_v."
    )


def marked_shoots_of(stills_folder: Path, frame: Frame) -> MarkedShoots:
    camera = frame.intrinsics
    return read_marked_shoots(_shoots_file(stills_folder), camera.width, camera.height)


def score_stills(
    trial: Trial,
    stills: Iterable[tuple[Path, Frame]],
    tolerance_px: float,
    overlays: Path | None = None,
) -> list[Scores]:
    scores = []
    for folder, frame in stills:
        name = folder.absolute().name
        shoots = marked_shoots_of(folder, frame)
        for method, result in trial.pick(frame, shoots.detections()):
            figures, nearest_px, found = score_marked_shoots(result, shoots, tolerance_px)
            errors = {"From a covered shoot to the nearest pick (px)": nearest_px}
            scores.append(Scores(method, name, figures, errors=errors))
            if overlays:
                overlay = draw_overlay(frame.color, result, frame)
                for (u, v), is_found in zip(np.rint(shoots.cut_uv).tolist(), found, strict=True):
                    color = _FOUND_BGR if is_found else _MISSED_BGR
                    cv2.circle(
                        overlay, (int(u), int(v)), round(tolerance_px), color, 2, cv2.LINE_AA
                    )
                overlays.mkdir(exist_ok=True)
                write_image(overlays / f"{name}-{method}.jpg", overlay)
    return scores


def score_marked_shoots(
    result: Result, shoots: MarkedShoots, tolerance_px: float
) -> tuple[dict[str, Any], Array, Array]:
    """The figures, each covered shoot's distance to the nearest pick, and which were found."""
    picks = result.picks
    gaps_px = distances(picks.pixel_uv, shoots.cut_uv)
    found = np.isin(np.arange(len(shoots)), pair_within(gaps_px, tolerance_px)[1])
    covered = shoots.covered_by(picks.boxes_xyxy)
    nearest_px = gaps_px.min(0, initial=np.inf)[covered]
    figures = {
        "shoots": len(shoots),
        "shoots_detected": int(shoots.covered_by(result.detections.boxes_xyxy).sum()),
        "shoots_covered": int(covered.sum()),
        "points_within_tolerance": int(found.sum()),
        "point_success": share(found.sum(), len(shoots)),
        "point_median_px": percentile(nearest_px, 50),
        "missed_shoots": (np.flatnonzero(~found) + 1).tolist(),
        "picks": len(picks),
        "rejections": dict(Counter(map(str, result.rejected.reasons)).most_common()),
    }
    return figures, nearest_px, found


def read_stills(path: Path, settings: Settings) -> Iterator[tuple[Path, Frame]]:
    if not settings.mount:  # a robot's parameter file names frames that a still has no TF for
        settings = settings.model_copy(update={"target_frame": "", "tracking_frame": ""})
    for folder, frame in zip(stills_folders(path), StillsSource(path, settings), strict=True):
        if isinstance(frame, BadFrame):
            raise frame
        yield folder, frame
