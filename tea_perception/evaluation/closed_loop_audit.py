"""How well picks and targets agree with the simulator's truth: errors, covariances and ids."""

import copy
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from tea_perception import geometry
from tea_perception.batch import Array
from tea_perception.evaluation.closed_loop import NEAR_M, TOLERANCE_M, share
from tea_perception.pipeline import Result
from tea_perception.simulation.row import SimulatedRow

#: The squared Mahalanobis distance that holds 95% of a normal error in three dimensions.
_ELLIPSOID_95 = 7.81


@dataclass
class Audit:
    """Adds up over rows. A target's error counts once, in the frame in which it is last offered."""

    #: By row and target id: the error in metres, in degrees and in squared standard deviations.
    _errors: dict[tuple[int, int], tuple[float, float, float]] = field(default_factory=dict)
    _pick_distances: list[float] = field(default_factory=list)
    _pairs: set[tuple[int, int, int]] = field(default_factory=set)

    def add(self, row: SimulatedRow, result: Result) -> None:
        """For results in the simulator's base frame."""
        time_s = (result.stamp_ns - row.start_ns) / 1e9
        base_m, seed = row.odom_from_base(time_s)[:3, 3], row.settings.sim_seed
        stretch_m = base_m[0] - 0.6, base_m[0] + 1.0
        shoots = row.canopy.shoots(*stretch_m, time_s)
        tree = cKDTree(shoots.cut_m - base_m)

        def compare(positions_m: Array, covariances: Array) -> tuple[Array, Array, Array]:
            gaps_m, nearest = tree.query(positions_m)
            errors_m = positions_m - tree.data[nearest]
            scaled = np.linalg.solve(covariances, errors_m[..., None])[..., 0]
            return gaps_m, nearest, geometry.dot(errors_m, scaled)

        picks, targets, withheld = result.picks, result.targets, result.withheld
        gaps_m, _, distances = compare(picks.positions_m, picks.covariances)
        self._pick_distances += distances[gaps_m <= NEAR_M].tolist()

        gaps_m, nearest, distances = compare(targets.positions_m, targets.covariances)
        for at in np.flatnonzero(gaps_m <= NEAR_M):
            axis = Rotation.from_quat(targets.orientations_xyzw[at]).as_matrix()[:, 2]
            off_deg = float(geometry.angles_deg(axis, shoots.axes[nearest[at]]))
            self._errors[seed, targets.ids[at]] = (gaps_m[at], off_deg, distances[at])

        # Targets that only wait to come into reach count too, or most of a track would go unseen.
        waiting = withheld[withheld.reasons == "out_of_reach"]
        # Ids are matched at rest, since close shoots swing past each other's centres.
        calm = copy.copy(row.canopy)
        calm.sway_m = 0.0
        shoots = calm.shoots(*stretch_m)
        tracked_m = np.concatenate([targets.positions_m, waiting.positions_m])
        gaps_m, nearest = cKDTree(shoots.cut_m - base_m).query(tracked_m)
        close = gaps_m <= TOLERANCE_M
        ids = np.append(targets.ids, waiting.ids)[close]
        self._pairs.update(
            (seed, *pair) for pair in zip(ids, shoots.ids[nearest[close]], strict=True)
        )

    @property
    def errors_m(self) -> Array:
        return np.array([error[0] for error in self._errors.values()])

    @property
    def id_switches(self) -> tuple[int, int]:
        """A shoot's further ids plus a track's further shoots, and the number of tracks."""
        tracks = len({(seed, track) for seed, track, _ in self._pairs})
        shoots = len({(seed, shoot) for seed, _, shoot in self._pairs})
        return 2 * len(self._pairs) - tracks - shoots, tracks

    def lines(self) -> list[str]:
        if not self._errors:
            return ["No target was offered."]
        errors_m, off_deg, distances = np.array(list(self._errors.values())).T
        median_mm, tail_mm = 1000 * np.percentile(errors_m, [50, 95])
        return [
            f"Error of {len(errors_m)} targets: median {median_mm:.1f} mm, 95th percentile "
            f"{tail_mm:.1f} mm",
            f"Axis error: median {np.median(off_deg):.1f}, mean {off_deg.mean():.1f} degrees",
            f"Id switches: {share(*self.id_switches)}",
            f"Inside their 95% ellipsoid: {np.mean(distances < _ELLIPSOID_95):.0%} of targets, "
            f"{np.mean(np.array(self._pick_distances) < _ELLIPSOID_95):.0%} of picks",
        ]
