"""Marked cut points that are still found when a still is rescaled, rolled, tinted or blurred.

One frame's count moves by a point or two with any change, so each figure is the mean of four
copies: plain and mirrored, each at two offsets against the network's grid.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.detection.detector import load_detector
from tea_perception.evaluation.marked_shoots import MarkedShoots
from tea_perception.evaluation.on_stills import marked_shoots_of, read_stills, score_marked_shoots
from tea_perception.evaluation.trial import Trial
from tea_perception.frame import Frame, Intrinsics
from tea_perception.settings import Settings
from tea_perception.settings.loading import load_settings
from tea_perception.simulation.faults import jpeg_compressed, motion_blurred

_TOLERANCE_PX = 13
_GREY = np.full((3, 3), 1 / 3)


@dataclass(frozen=True)
class Condition:
    #: Of the shoots against the frame, and of the frame itself.
    zoom: float = 1
    resolution: float = 1
    roll_deg: float = 0
    recolour: Callable[[Array], Array] = lambda color: color


def _mixed(bgr_from_bgr: Array) -> Condition:
    return Condition(recolour=lambda color: cv2.transform(color, bgr_from_bgr))


CONDITIONS = {
    "unchanged": Condition(),
    "half the resolution": Condition(resolution=0.5),
    "1.5 times the resolution": Condition(resolution=1.5),
    "shoots 0.4 times as large": Condition(zoom=0.4),
    "shoots 0.6 times as large": Condition(zoom=0.6),
    "shoots 1.7 times as large": Condition(zoom=1.7),
    "shoots 2.5 times as large": Condition(zoom=2.5),
    "rolled 30 degrees": Condition(roll_deg=30),
    "rolled 90 degrees": Condition(roll_deg=90),
    "upside down": Condition(roll_deg=180),
    "warm": _mixed(np.diag([0.75, 1, 1.2])),
    "cool": _mixed(np.diag([1.25, 1, 0.8])),
    "magenta": _mixed(np.diag([1.1, 0.85, 1.1])),
    "pale": _mixed((np.eye(3) + _GREY) / 2),
    "0.4 times as bright": _mixed(0.4 * np.eye(3)),
    "1.5 times as bright": _mixed(1.5 * np.eye(3)),
    "7 px of motion blur": Condition(recolour=lambda color: motion_blurred(color, 7, 0)),
    "JPEG quality 60": Condition(recolour=lambda color: jpeg_compressed(color, 60)),
}


def altered(
    frame: Frame, shoots: MarkedShoots, condition: Condition, mirror: int, offset_px: int
) -> tuple[Frame, MarkedShoots]:
    """On a canvas that holds all of it."""
    camera, scale = frame.intrinsics, condition.zoom * condition.resolution
    linear = cv2.getRotationMatrix2D((0, 0), condition.roll_deg, scale)[:, :2] * (mirror, 1)
    sides_px = np.array([camera.width, camera.height])
    size = np.rint(np.abs(linear) @ sides_px).astype(int).tolist()
    shift = (np.array(size) - 1) / 2 - linear @ (sides_px - 1) / 2 + scale * offset_px
    color = condition.recolour(frame.color)
    if scale < 1:  # as a coarser sensor would
        color = cv2.GaussianBlur(color, (5, 5), 0.35 / scale)
    depth_m = frame.depth_m_at(*np.meshgrid(np.arange(camera.width), np.arange(camera.height)))
    color, depth_m = (
        cv2.warpAffine(layer, np.column_stack([linear, shift]), size, flags=flags)
        for layer, flags in ((color, cv2.INTER_CUBIC), (depth_m, cv2.INTER_NEAREST))
    )
    centre_uv = linear @ (camera.cx, camera.cy) + shift
    camera = Intrinsics(*size, scale * camera.fx, scale * camera.fy, *centre_uv)
    marks = (uv @ linear.T + shift for uv in (shoots.tip_uv, shoots.cut_uv))
    return Frame(color, depth_m, camera), MarkedShoots(*marks)


def mean_counts(
    frame: Frame, shoots: MarkedShoots, condition: Condition, settings: Settings
) -> Array:
    """Points within tolerance, and picks. `settings.input_size` is for the unchanged frame."""
    copies = [altered(frame, shoots, condition, *way) for way in product((1, -1), (0, 7))]
    # A larger canvas must not shrink the shoots that the network sees.
    growth = max(copies[0][0].color.shape) / max(frame.color.shape) / condition.resolution
    trial = Trial(settings.model_copy(update={"input_size": round(growth * settings.input_size)}))
    tolerance_px, counts = _TOLERANCE_PX * condition.zoom * condition.resolution, []
    for copy, marks in copies:
        for _, result in trial.pick(copy, marks.detections()):
            figures = score_marked_shoots(result, marks, tolerance_px)[0]
            counts.append((figures["points_within_tolerance"], figures["picks"]))
    return np.asarray(np.mean(counts, 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("stills", type=Path, help="with a shoots.csv, as for `evaluate`")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    options = parser.parse_args()
    settings = load_settings(None, options.set)
    size = settings.input_size or load_detector(settings).info.input_size
    settings = settings.model_copy(update={"input_size": size})
    stills = {
        folder.name: (frame, marked_shoots_of(folder, frame))
        for folder, frame in read_stills(options.stills, settings)
    }
    print(f"{'Points (picks)':26}", *(f"{name:>12}" for name in stills))
    for name, condition in CONDITIONS.items():
        counts = (mean_counts(*still, condition, settings) for still in stills.values())
        print(f"{name:26}", *(f"{points:6.1f} ({picks:3.0f})" for points, picks in counts))


if __name__ == "__main__":
    main()
