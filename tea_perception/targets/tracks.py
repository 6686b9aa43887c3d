"""What is known of each shoot, and how a new measurement adds to it."""

from dataclasses import dataclass, fields

import numpy as np

from tea_perception import geometry
from tea_perception.batch import Array, Batch
from tea_perception.grades import GRADES
from tea_perception.targets.measurements import Measurements, split_along

#: A detector errs alike on like pictures, so this share of a pick's variance never averages out.
LASTING_SHARE = 0.2
#: A young track takes the scene's sway for its own, with the weight of this many measurements.
_SCENE_SWAY_WEIGHT = 3.0
_DEPTH_JUMP_SIGMAS = 2.5
_HARMLESS_JUMP_M = 0.002
_CONFLICT_RATE = 0.2
_NO_IDEA_M2 = 1.0
_EYE = np.eye(3)


@dataclass(frozen=True, eq=False)
class Tracks(Batch):
    """In the tracking frame, by rising id. The arrays are changed in place."""

    ids: Array
    #: The centre of the shoot's swing, and the error of that centre.
    positions_m: Array
    covariances: Array
    sides: Array
    #: The quaternion last given out, whose sign the next one follows.
    orientations_xyzw: Array
    confirmed: Array
    streaks: Array
    #: The share of recent frames that put the shoot at another depth.
    conflicts: Array

    # The last sighting.
    last_m: Array
    extents_m: Array
    seen_s: Array
    frames_unseen: Array
    #: Time since then in which the shoot should have been visible.
    missing_s: Array

    # The filter: its covariance if all errors were independent, the shift that a depth bias of
    # one standard deviation has given it, and the sway variance that its weights assume.
    spreads: Array
    biases_m: Array
    sways_allowed_for: Array

    # Sums over measurements, in which old ones fade.
    weights: Array
    axis_sums: Array
    grade_votes: Array
    #: Squared scatter across the line of sight, beyond what the measurements' noise explains.
    scatters: Array

    @classmethod
    def blank(cls, ids: Array) -> "Tracks":
        shapes = {
            **dict.fromkeys(("positions_m", "sides", "last_m", "axis_sums", "biases_m"), (3,)),
            **dict.fromkeys(("covariances", "spreads"), (3, 3)),
            **dict.fromkeys(("orientations_xyzw", "extents_m"), (4,)),
            "grade_votes": (len(GRADES),),
        }
        arrays = {f.name: np.zeros((len(ids), *shapes.get(f.name, ()))) for f in fields(cls)}
        return cls(**{**arrays, "ids": ids, "confirmed": np.zeros(len(ids), bool)})

    @property
    def axes(self) -> Array:
        return geometry.unit(self.axis_sums)

    @property
    def grades(self) -> Array:
        return self.grade_votes.argmax(1)

    @property
    def scores(self) -> Array:
        return self.grade_votes.sum(1) / self.weights

    def scene_sway_variance(self) -> float:
        fresh = (self.weights > 2 * _SCENE_SWAY_WEIGHT) & (self.frames_unseen == 0)
        variances = np.sort(self.scatters[fresh] / self.weights[fresh])
        return max(0.0, variances[len(variances) // 2]) if len(variances) >= 3 else 0.0

    def sway_variances(self, scene_variance: float) -> Array:
        """The mean squared distance of each shoot from the centre of its swing."""
        borrowed = _SCENE_SWAY_WEIGHT if scene_variance else 1e-9
        own = np.maximum(self.weights - 1, 0)
        return np.maximum(self.scatters + borrowed * scene_variance, 0) / (own + borrowed)

    def fuse(self, rows: Array, new: Measurements, scene_sway: float, fading: float) -> None:
        """Add one measurement to each of `rows`, as a Kalman filter for a point at rest does.

        Errors are long along the line of sight, so views from several places fix the depth as
        triangulation would. The bias passes through the same gains: only such views shrink it.
        """
        weights = self.weights[rows] * fading
        known = weights > 0
        self._check_depth(rows, new, self.sway_variances(scene_sway)[rows], known)
        positions_m = np.where(known[:, None], self.positions_m[rows], new.positions_m)
        offsets_m = new.positions_m - positions_m
        _, across = split_along(offsets_m, new.rays)

        def add(sums: Array, values: Array | float) -> Array:
            sums[rows] = total = sums[rows] * fading + values
            return total

        add(self.scatters, across * weights / (weights + 1) - new.across_variances * known)
        add(self.grade_votes, np.eye(len(GRADES))[new.grades] * new.scores[:, None])
        axes = geometry.unit(add(self.axis_sums, new.axes))
        weights = add(self.weights, 1.0)

        # Sway that shows only now was in the earlier measurements too, and they lose weight alike.
        sways = self.sway_variances(scene_sway)[rows] / 2
        allowed = self.sways_allowed_for[rows]
        overlooked = np.maximum(sways - allowed, 0)
        self.sways_allowed_for[rows] = np.maximum(sways, allowed + (sways - allowed) / weights)
        doubts = np.where(known, overlooked / np.maximum(weights - 1, 0.5), _NO_IDEA_M2)
        prior = self.spreads[rows] / fading + doubts[:, None, None] * _EYE
        noise = new.covariances + sways[:, None, None] * _EYE
        gains = prior @ np.linalg.inv(prior + noise)

        self.positions_m[rows] = positions_m + _times(gains, offsets_m)
        spreads = gains @ noise
        self.spreads[rows] = spreads = (spreads + spreads.transpose(0, 2, 1)) / 2
        biases_m = self.biases_m[rows]
        biases_m += _times(gains, new.rays * new.bias_sigmas_m[:, None] - biases_m)
        self.biases_m[rows] = biases_m
        self.covariances[rows] = (
            spreads * (1 + LASTING_SHARE * (weights - 1))[:, None, None]
            + biases_m[:, :, None] * biases_m[:, None] * (1 - 1 / weights)[:, None, None]
        )
        sides = np.where(self.confirmed[rows, None], self.sides[rows], new.sides)
        self.sides[rows] = geometry.perpendicular(sides, axes)
        self.last_m[rows] = new.positions_m
        self.extents_m[rows] = new.extents_m

    def note_depth(self, rows: Array, conflicting: Array | bool) -> None:
        self.conflicts[rows] += _CONFLICT_RATE * (conflicting - self.conflicts[rows])

    def start_afresh(self) -> None:
        """Forget the measurements, but not which shoot is which."""
        for sums in (
            self.weights,
            self.sways_allowed_for,
            self.axis_sums,
            self.grade_votes,
            self.scatters,
            self.streaks,
            self.conflicts,
        ):
            sums[:] = 0
        self.confirmed[:] = False

    def _check_depth(
        self, rows: Array, new: Measurements, sway_variances: Array, known: Array
    ) -> None:
        """The mean of two surfaces is on neither, so depth must not jump between sightings."""
        jumps, _ = split_along(new.positions_m - self.last_m[rows], new.rays)
        noise = np.maximum(new.along_variances - new.bias_sigmas_m**2, 0)
        expected = 2 * noise + sway_variances / 2 + _HARMLESS_JUMP_M**2
        jumped = known & (jumps > _DEPTH_JUMP_SIGMAS**2 * expected)
        self.note_depth(rows, jumped)
        self.streaks[rows] = self.streaks[rows] * ~jumped + 1


def _times(matrices: Array, vectors: Array) -> Array:
    return np.einsum("nij,nj->ni", matrices, vectors)
