"""One frame's 3D measurements, and the shoots that gave none."""

from dataclasses import dataclass, replace

import numpy as np

from tea_perception import geometry
from tea_perception.batch import Array, Batch

REJECTION_REASONS = {
    "bad_box": "The box has no area inside the image, or is not a number.",
    "at_border": "The image border cuts the shoot.",
    "no_depth": "Too little of the shoot has valid depth.",
    "no_contour": "Nothing in the box separates from its background.",
    "hidden": "Something nearer covers the cut point.",
    "impossible_size": "At this depth the shoot would be too short or too long.",
    "uncertain": "The position is too uncertain to cut at.",
    "duplicate": "A better detection gave the same cut point.",
}


@dataclass(frozen=True, eq=False)
class Picks(Batch):
    """`axes` are the poses' unit +Z and `sides` their unit +X.

    `covariances` is the whole error of one measurement. `bias_sigmas_m` is the part of it, along
    the line of sight, that lasts from frame to frame, so that averaging cannot remove it.
    """

    boxes_xyxy: Array
    scores: Array
    grades: Array
    pixel_uv: Array
    positions_m: Array
    axes: Array
    sides: Array
    covariances: Array
    bias_sigmas_m: Array

    @classmethod
    def empty(cls) -> "Picks":
        shapes = ((4,), (), (), (2,), (3,), (3,), (3,), (3, 3), ())
        picks = cls(*(np.empty((0, *shape)) for shape in shapes))
        return replace(picks, grades=np.empty(0, int))

    @property
    def orientations_xyzw(self) -> Array:
        return geometry.orientations_xyzw(self.axes, self.sides)

    @property
    def sigmas_m(self) -> Array:
        return geometry.worst_sigmas_m(self.covariances)

    def transformed(self, new_from_old: Array) -> "Picks":
        return replace(
            self,
            positions_m=geometry.move_points(new_from_old, self.positions_m),
            axes=geometry.turn_vectors(new_from_old, self.axes),
            sides=geometry.turn_vectors(new_from_old, self.sides),
            covariances=geometry.turn_covariances(new_from_old, self.covariances),
        )


@dataclass(frozen=True, eq=False)
class Rejections(Batch):
    """`reasons` holds keys of `REJECTION_REASONS`."""

    boxes_xyxy: Array
    reasons: Array
