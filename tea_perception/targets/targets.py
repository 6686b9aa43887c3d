"""What the arm gets, and what it is spared."""

from dataclasses import dataclass

from tea_perception import geometry
from tea_perception.batch import Array, Batch


@dataclass(frozen=True, eq=False)
class Targets(Batch):
    """Confirmed, fused, reachable shoots in picking order, in the output frame."""

    ids: Array
    positions_m: Array
    orientations_xyzw: Array
    covariances: Array
    scores: Array
    grades: Array
    sway_m: Array

    @property
    def sigmas_m(self) -> Array:
        return geometry.worst_sigmas_m(self.covariances)


@dataclass(frozen=True, eq=False)
class Withheld(Batch):
    """Tracked shoots that are not offered, in the output frame, each with its reason."""

    ids: Array
    positions_m: Array
    reasons: Array
