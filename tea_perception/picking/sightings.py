"""What the lifter is told of each shoot: its patch, and how that lies in space."""

from dataclasses import dataclass

import numpy as np

from tea_perception.batch import Array, Batch
from tea_perception.detection.detections import Detections
from tea_perception.frame import Frame
from tea_perception.geometry import dot, unit
from tea_perception.picking.gravity import knows_gravity, up_in_camera
from tea_perception.picking.patches import ALONG, COLUMNS, ROWS, Patches

#: The planes that come before the numbers in each row of `Sightings.inputs`. Colour is left out:
#: Otsu's mask says as much, and looks the same in the simulator and in a field.
PLANES = ("relief_m", "has_depth", "by_color", "contour")
NUMBERS = (
    "span_m",
    "size_m",
    "pixel_m",
    "cut_sigma_m",
    "knows_gravity",
    "up_along",
    "up_across",
    "up_away",
    "line_at_cut_m",
    "line_rise_m",
    "line_scatter_m",
)
INPUT_COUNT = len(PLANES) * ROWS * COLUMNS + len(NUMBERS)
_MOST_RELIEF_M = 0.08


@dataclass(frozen=True, eq=False)
class Sightings(Batch):
    """`bases` has three rows for each shoot: along it in the image, across it, and its cut's ray.

    `ranges_m` is the distance to its contour, from which the relief is measured. `spans_m` is its
    length as seen from the camera.
    """

    bases: Array
    ranges_m: Array
    spans_m: Array
    inputs: Array

    def number(self, name: str) -> Array:
        return self.inputs[:, NUMBERS.index(name) - len(NUMBERS)]


def _line_through(relief_m: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The fitted line's relief at the cut point, its rise to the tip, and the scatter round it."""
    middles = weights @ ALONG
    # The addition keeps a contour of a row or two from giving a wild slope.
    spreads = weights @ ALONG**2 - middles**2 + 0.003
    weighted_m = weights * relief_m
    rises_m = weighted_m @ ALONG / spreads
    scatter_m2 = dot(weighted_m, relief_m) - rises_m**2 * spreads
    return -rises_m * middles, rises_m, np.sqrt(np.maximum(scatter_m2, 0))


def sightings_of(
    frame: Frame, detections: Detections, patches: Patches, masks: list[Array], weights: Array
) -> Sightings:
    """`masks` are Otsu's and the contour. Each row of `weights` has some, on valid depths only."""
    camera, ones = frame.intrinsics, np.ones(len(detections))
    x, y = (patches.u - camera.cx) / camera.fx, (patches.v - camera.cy) / camera.fy
    has_depth = patches.depth_m > 0
    distances_m = np.where(has_depth, patches.depth_m, 0) * np.sqrt(x * x + y * y + 1)
    weights = weights / weights.sum(1, keepdims=True)
    ranges_m = dot(weights, distances_m)
    relief_m = (distances_m - ranges_m[:, None]).clip(-_MOST_RELIEF_M, _MOST_RELIEF_M) * has_depth

    away = unit(camera.back_project(detections.cut_uv, ones))
    upward = unit(camera.back_project(detections.tip_uv, ones)) - away
    across = unit(np.cross(away, upward))
    bases = np.stack([np.cross(across, away), across, away], 1)
    spans_m = np.sqrt(dot(upward, upward)) * ranges_m
    pixel_m = ranges_m * away[:, 2] / camera.fx
    numbers = [
        spans_m,
        detections.sizes_px * pixel_m,
        pixel_m,
        detections.cut_sigma_px * pixel_m,
        ones * knows_gravity(frame),
        bases @ up_in_camera(frame),
        *_line_through(relief_m, weights),
    ]
    planes = [relief_m, has_depth, *masks]
    inputs = np.concatenate([*planes, np.column_stack(numbers)], 1, dtype=np.float32)
    return Sightings(bases, ranges_m, spans_m, inputs)
