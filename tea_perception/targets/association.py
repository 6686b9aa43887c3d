"""Which measurement belongs to which track."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree

from tea_perception import geometry
from tea_perception.batch import Array
from tea_perception.targets.measurements import Measurements, split_along
from tea_perception.targets.tracks import Tracks

_SEARCH_M = 0.05
_CANDIDATES = 4
#: Squared standard deviations. A true pair lies beyond it about once in a thousand.
_GATE = 16.0
#: Room for what no covariance knows of: a gust, a jolt, a detector that changes its mind.
_SLACK_M = 0.003
#: Of two tracks that fit, the established one wins, so that a stray twin starves.
_UNCONFIRMED_COST = 4.0
_SAME_RAY_M = 0.006
_SAME_SHOOT_M = 0.008


def associate(tracks: Tracks, new: Measurements, sway_variances: Array) -> tuple[Array, Array]:
    """Rows of tracks and of measurements, paired one to one at the least total cost."""
    if not len(tracks) or not len(new):
        return np.empty(0, int), np.empty(0, int)
    distances_m, nearest = cKDTree(tracks.last_m).query(
        new.positions_m, _CANDIDATES, distance_upper_bound=_SEARCH_M
    )
    picks, ranks = np.nonzero(distances_m < np.inf)
    rows = nearest[picks, ranks]

    # A shoot in strong wind is far from its centre, but near to where it just was.
    anchors_m = np.stack([tracks.positions_m[rows], tracks.last_m[rows]])
    along, across = split_along(new.positions_m[picks] - anchors_m, new.rays[picks])
    slack = _SLACK_M**2 + sway_variances[rows] / 2
    costs = along / (2 * new.along_variances[picks] + slack)
    costs = (costs + across / (new.across_variances[picks] + slack)).min(0)
    fit = costs < _GATE
    rows, picks, costs = rows[fit], picks[fit], costs[fit]
    costs += _UNCONFIRMED_COST * ~tracks.confirmed[rows]

    contested = (np.bincount(rows)[rows] > 1) | (np.bincount(picks)[picks] > 1)
    if not contested.any():
        return rows, picks
    won_rows, won_picks = _assign(rows[contested], picks[contested], costs[contested])
    return np.append(rows[~contested], won_rows), np.append(picks[~contested], won_picks)


def _assign(rows: Array, picks: Array, costs: Array) -> tuple[Array, Array]:
    rows, row_at = np.unique(rows, return_inverse=True)
    picks, pick_at = np.unique(picks, return_inverse=True)
    gains = np.zeros((len(rows), len(picks)))
    gains[row_at, pick_at] = _GATE + _UNCONFIRMED_COST - costs
    row_at, pick_at = linear_sum_assignment(gains, maximize=True)
    paired = gains[row_at, pick_at] > 0
    return rows[row_at[paired]], picks[pick_at[paired]]


def on_same_ray(points_m: Array, rays: Array, camera_m: Array) -> Array:
    """For each point and each ray from the camera, whether the ray passes through the point."""
    offsets_m = points_m - camera_m
    return geometry.dot(offsets_m, offsets_m)[:, None] - (offsets_m @ rays.T) ** 2 < _SAME_RAY_M**2


def twins(tracks: Tracks) -> Array:
    """Rows that double a better track. Two shoots that were found in one frame are not twins."""
    pairs = cKDTree(tracks.positions_m).query_pairs(_SAME_SHOOT_M, output_type="ndarray")
    older, younger = pairs[tracks.frames_unseen[pairs].max(1) > 0].T
    return np.where(tracks.confirmed[younger] & ~tracks.confirmed[older], older, younger)
