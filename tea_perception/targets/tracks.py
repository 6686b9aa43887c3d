"""What is known of each shoot, and how a new measurement adds to it."""

from dataclasses import dataclass, fields

import numpy as np

from tea_perception import geometry
from tea_perception.batch import Array, Batch
from tea_perception.grades import GRADES
from tea_perception.targets import fusion
from tea_perception.targets.measurements import Measurements, split_along

#: A detector errs alike on like pictures, so this share of its variance never averages out.
_LASTING_ACROSS_SHARE = 0.4
#: A young track takes the scene's sway for its own, with the weight of this many measurements.
_SCENE_SWAY_WEIGHT = 3.0
_DEPTH_JUMP_SIGMAS = 2.5
_HARMLESS_JUMP_M = 0.002
_JUMP_RATE = 0.2
#: A track moves to another surface once that has this share of its sightings.
_WINNING_DISSENT = 0.5
_GRADE_VOTES = np.eye(len(GRADES))
_SUMS = ("weights", "axis_sums", "axis_evidence", "grade_votes", "scatters", "jitters", "declared")
_SHAPES = {
    **dict.fromkeys(("axes", "sides", "last_m", "last_rays", "axis_sums"), (3,)),
    **dict.fromkeys(("states", "orientations_xyzw", "extents_m"), (4,)),
    "spreads": (4, 4),
    "axis_evidence": (3, 4),
    "grade_votes": (len(GRADES),),
}


@dataclass(frozen=True, eq=False)
class Tracks(Batch):
    """In the tracking frame, by rising id. The arrays are changed in place."""

    ids: Array
    confirmed: Array
    #: Frames in a row that found the shoot at a steady depth.
    streaks: Array
    #: The share of recent sightings whose depth jumped from the one before.
    jumps: Array
    #: Sightings that put the shoot on another surface, less those since that did not.
    dissent: Array
    axes: Array
    sides: Array
    #: The quaternion last given out, whose sign the next one follows.
    orientations_xyzw: Array

    # The filter, and the sway variance that its weights assume.
    states: Array
    spreads: Array
    sways_allowed_for: Array

    # The last sighting.
    last_m: Array
    last_rays: Array
    extents_m: Array
    ranges_m: Array
    seen_s: Array
    frames_unseen: Array
    #: Time since then in which the shoot should have been visible.
    missing_s: Array

    # Sums over sightings, in which old ones fade. The last three are variances across the line of
    # sight: about the centre, from one frame to the next, and as the picks declare it.
    weights: Array
    axis_sums: Array
    axis_evidence: Array
    grade_votes: Array
    scatters: Array
    jitters: Array
    declared: Array

    @classmethod
    def blank(cls, ids: Array) -> "Tracks":
        arrays = {f.name: np.zeros((len(ids), *_SHAPES.get(f.name, ()))) for f in fields(cls)}
        return cls(**{**arrays, "ids": ids, "confirmed": np.zeros(len(ids), bool)})

    @property
    def positions_m(self) -> Array:
        """The centre of each shoot's swing."""
        return self.states[:, :3]

    @property
    def grades(self) -> Array:
        return self.grade_votes.argmax(1)

    @property
    def scores(self) -> Array:
        return self.grade_votes.sum(1) / self.weights

    def covariances(self, round_variances: Array) -> Array:
        """Of the positions, with `round_variances` added in every direction."""
        lasting = _LASTING_ACROSS_SHARE / 2 * self.declared / self.weights
        return self.spreads[:, :3, :3] + (lasting + round_variances)[:, None, None] * np.eye(3)

    def scene_sway_variance(self) -> float:
        fresh = (self.weights > 2 * _SCENE_SWAY_WEIGHT) & (self.frames_unseen == 0)
        variances = np.sort(self.sway_variances(0.0)[fresh])
        return variances[len(variances) // 2] if len(variances) >= 3 else 0.0

    def sway_variances(self, scene_variance: float) -> Array:
        """The mean squared distance from the centre that noise does not explain.

        Sway is smooth, so noise is at most the jitter. That holds even where picks declare more.
        """
        borrowed = _SCENE_SWAY_WEIGHT if scene_variance else 1e-9
        own = self.scatters - np.minimum(self.jitters, self.declared) + borrowed * scene_variance
        return np.maximum(own, 0) / (np.maximum(self.weights - 1, 0) + borrowed)

    def weigh_dissent(self, rows: Array, elsewhere: Array) -> Array:
        """Restart the tracks that another surface has outvoted, and return their ids."""
        self.dissent[rows] = dissent = np.maximum(self.dissent[rows] + 2 * elsewhere - 1, 0)
        outvoted = rows[dissent > np.maximum(_WINNING_DISSENT * self.weights[rows], 1)]
        if len(outvoted):
            self.start_afresh(outvoted)
        return self.ids[outvoted]

    def fuse(self, rows: Array, new: Measurements, scene_sway: float, fading: float) -> None:
        """Add one measurement to each of `rows`, after which earlier ones count `fading` times."""
        weights = self.weights[rows] * fading
        known = weights > 0
        states, spreads = self.states[rows], self.spreads[rows]
        states[~known], spreads[~known] = fusion.first_guess(new.positions_m[~known])
        _, from_centre = split_along(new.positions_m - states[:, :3], new.rays)
        jumps, from_last = split_along(new.positions_m - self.last_m[rows], new.rays)

        def add(sums: Array, values: Array | float) -> Array:
            sums[rows] = total = sums[rows] * fading + values
            return total

        add(self.scatters, from_centre * weights / (weights + 1))
        add(self.jitters, from_last / 2 * known)
        add(self.declared, new.across_variances)
        add(self.grade_votes, _GRADE_VOTES[new.grades] * new.scores[:, None])
        evidence = fusion.axis_evidence(new, geometry.unit(add(self.axis_sums, new.axes)))
        self.axes[rows] = axes = fusion.best_axes(add(self.axis_evidence, evidence))
        add(self.weights, 1.0)
        sways = self.sway_variances(scene_sway)[rows]

        # Sway that shows only now was in the earlier measurements too, and they lose weight alike.
        allowed = self.sways_allowed_for[rows]
        self.sways_allowed_for[rows] = np.maximum(
            sways, allowed + (sways - allowed) / (weights + 1)
        )
        wander_m2 = np.maximum(sways - allowed, 0) / np.maximum(weights, 0.5) / 2
        wander_m2 += (new.across_variances + sways) / 2 * (1 - fading) ** 2
        turns_rad = np.linalg.norm(new.rays - self.last_rays[rows], axis=1)
        fusion.predict(states, spreads, turns_rad, wander_m2)
        fusion.correct(states, spreads, new, sways)
        self.states[rows], self.spreads[rows] = states, spreads

        # The mean of two surfaces is on neither, so depth must not jump between sightings.
        noise = np.maximum(new.along_variances - new.bias_sigmas_m**2, 0)
        expected = 2 * noise + sways / 2 + _HARMLESS_JUMP_M**2
        jumped = known & (jumps > _DEPTH_JUMP_SIGMAS**2 * expected)
        self.jumps[rows] += _JUMP_RATE * (jumped - self.jumps[rows])
        self.streaks[rows] = self.streaks[rows] * ~jumped + 1

        sides = np.where(self.confirmed[rows, None], self.sides[rows], new.sides)
        self.sides[rows] = geometry.perpendicular(sides, axes)
        self.last_m[rows], self.last_rays[rows] = new.positions_m, new.rays
        self.extents_m[rows], self.ranges_m[rows] = new.extents_m, new.ranges_m

    def start_afresh(self, rows: Array) -> None:
        """Forget the measurements, but not which shoot is which."""
        for name in (*_SUMS, "sways_allowed_for", "streaks", "dissent"):
            getattr(self, name)[rows] = 0
        self.confirmed[rows] = False
