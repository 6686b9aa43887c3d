"""Which measurement belongs to which track.

The line of sight decides, and depth only helps: a pick that took a leaf's depth still belongs to
its shoot, and would otherwise become a second target in mid-air.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree

from tea_perception import geometry
from tea_perception.batch import Array
from tea_perception.targets.measurements import Measurements, split_along
from tea_perception.targets.tracks import Tracks

_SEARCH_RAD = 0.12
_CANDIDATES = 4
#: Costs are squared standard deviations.
_GATE = 16.0
_OTHER_SURFACE_COST = 9.0
#: A shoot that has been away for longer must come back at its own depth.
_RECENT_FRAMES = 5
#: Room for what no covariance knows of: a gust, a jolt, a detector that changes its mind.
_SLACK_M = 0.003
#: Of two tracks that fit, the established one wins, so that a stray twin starves.
_UNCONFIRMED_COST = 4.0
_SAME_SHOOT_M = 0.008


def associate(
    tracks: Tracks, new: Measurements, camera_m: Array, sway_variances: Array
) -> tuple[Array, Array, Array]:
    """Rows of tracks and of measurements, paired one to one at the least total cost.

    The third array says which pairs lie on different surfaces.
    """
    if not len(tracks) or not len(new):
        return np.empty(0, int), np.empty(0, int), np.empty(0, bool)
    angles_rad, nearest = cKDTree(geometry.unit(tracks.last_m - camera_m)).query(
        new.rays, _CANDIDATES, distance_upper_bound=_SEARCH_RAD
    )
    picks, ranks = np.nonzero(angles_rad < np.inf)
    rows = nearest[picks, ranks]

    # A shoot in strong wind is far from its centre, but near to where it just was.
    anchors_m = np.stack([tracks.positions_m[rows], tracks.last_m[rows]])
    along, across = split_along(new.positions_m[picks] - anchors_m, new.rays[picks])
    slack = _SLACK_M**2 + sway_variances[rows] / 2
    depth_costs = along[0] / (2 * new.along_variances[picks] + slack)
    most = np.where(tracks.frames_unseen[rows] < _RECENT_FRAMES, _OTHER_SURFACE_COST, np.inf)
    costs = np.minimum(depth_costs, most) + across.min(0) / (new.across_variances[picks] + slack)

    pairs = np.flatnonzero(costs < _GATE)
    costs += _UNCONFIRMED_COST * ~tracks.confirmed[rows]
    pairs = pairs[_one_to_one(rows[pairs], picks[pairs], costs[pairs])]
    return rows[pairs], picks[pairs], depth_costs[pairs] > _OTHER_SURFACE_COST


def _one_to_one(rows: Array, picks: Array, costs: Array) -> Array:
    """Which of these pairs to keep. Most have no rival, which keeps the matrix small."""
    kept = (np.bincount(rows)[rows] == 1) & (np.bincount(picks)[picks] == 1)
    if not kept.all():
        rivals = np.flatnonzero(~kept)
        row_at, pick_at = (np.unique(x[rivals], return_inverse=True)[1] for x in (rows, picks))
        gains = np.zeros((row_at.max() + 1, pick_at.max() + 1))
        gains[row_at, pick_at] = _GATE + _UNCONFIRMED_COST - costs[rivals]
        won = np.zeros(gains.shape, bool)
        won[linear_sum_assignment(gains, maximize=True)] = True
        kept[rivals] = won[row_at, pick_at]
    return kept


def twins(tracks: Tracks) -> Array:
    """Rows that double a better track. Two shoots that were found in one frame are not twins."""
    pairs = cKDTree(tracks.positions_m).query_pairs(_SAME_SHOOT_M, output_type="ndarray")
    older, younger = pairs[tracks.frames_unseen[pairs].max(1) > 0].T
    return np.where(tracks.confirmed[younger] & ~tracks.confirmed[older], older, younger)
