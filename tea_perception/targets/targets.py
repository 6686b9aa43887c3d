"""What the arm gets, and what it is spared."""

from dataclasses import dataclass

import numpy as np

from tea_perception import geometry
from tea_perception.batch import Array, Batch


@dataclass(frozen=True, eq=False)
class Targets(Batch):
    """Confirmed, fused, reachable shoots in picking order, in the output frame.

    A position is the centre of the shoot's swing, `sway_m` the swing's amplitude, and the
    covariance includes it.
    """

    ids: Array
    positions_m: Array
    orientations_xyzw: Array
    covariances: Array
    scores: Array
    grades: Array
    sway_m: Array

    @classmethod
    def empty(cls) -> "Targets":
        ids, grades = np.empty(0, int), np.empty(0, int)
        poses = np.empty((0, 3)), np.empty((0, 4)), np.empty((0, 3, 3))
        return cls(ids, *poses, np.empty(0), grades, np.empty(0))

    @property
    def sigmas_m(self) -> Array:
        return geometry.worst_sigmas_m(self.covariances)


@dataclass(frozen=True, eq=False)
class Withheld(Batch):
    """Tracked shoots that are not offered, in the output frame, each with its reason."""

    ids: Array
    positions_m: Array
    reasons: Array

    @classmethod
    def empty(cls) -> "Withheld":
        return cls(np.empty(0, int), np.empty((0, 3)), np.empty(0, str))
