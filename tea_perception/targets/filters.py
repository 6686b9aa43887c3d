"""Why a tracked shoot is not offered."""

import math

import numpy as np

from tea_perception import geometry
from tea_perception.batch import Array
from tea_perception.grades import GRADES
from tea_perception.settings.targets import TargetSettings
from tea_perception.targets.tracker import Tracker

#: Where several hold, the first is given.
WITHHELD_REASONS = {
    "picked": "An arm has picked at this place.",
    "given_up": "Arms have missed it max_attempts times.",
    "scene_moving": "The whole scene moves in the tracking frame.",
    "unsteady_depth": "Its depth jumps from frame to frame.",
    "unconfirmed": "It has not yet been found in confirm_frames frames in a row.",
    "lost": "Its place is in clear view, and it has not been found for lost_after_s.",
    "doubtful": "Its mean detection score is under min_target_score.",
    "swaying": "It swings further than max_sway_m.",
    "uncertain": "Its position is less sure than max_sigma_m, or frames disagree on its axis.",
    "keep_out": "It is in a keep-out box.",
    "out_of_reach": "No arm reaches it.",
    "tilted": "It leans further than max_tilt_deg.",
    "grade": "Its grade is not among grades.",
}
_REASON_NAMES = np.array([*WITHHELD_REASONS, ""])
_MOST_JUMPS = 0.4
_MOST_DISSENT = 0.25
_LEAST_AXIS_AGREEMENT = math.cos(math.radians(35))


def swings_m(sway_variances: Array) -> Array:
    """The amplitude of a sine wave with this variance."""
    return np.sqrt(2 * sway_variances)


def reachable(positions_m: Array, settings: TargetSettings) -> Array:
    """A row for each position in the output frame, and a column for each arm."""
    reached = np.ones((len(positions_m), len(settings.arms)), bool)
    if settings.reach_box_m:
        reached &= _in_boxes(positions_m, settings.reach_box_m)
    if settings.reach_shell_m:
        shells_m = np.reshape(settings.reach_shell_m, (-1, 5))
        radii_m = np.linalg.norm(positions_m[:, None] - shells_m[:, :3], axis=-1)
        reached &= (radii_m >= shells_m[:, 3]) & (radii_m <= shells_m[:, 4])
    return reached


def withheld_reasons(
    tracker: Tracker,
    positions_m: Array,
    up: Array,
    picked: Array,
    given_up: Array,
    settings: TargetSettings,
) -> Array:
    """A reason for each track, or "". `positions_m` is in the output frame, and `up` is not."""
    tracks = tracker.tracks
    axis_agreement = np.linalg.norm(tracks.axis_sums, axis=1) / tracks.weights
    # A side that the axis has swung onto has no length left, and would give no orientation.
    no_orientation = (axis_agreement < _LEAST_AXIS_AGREEMENT) | ~tracks.sides.any(1)
    disputed = tracks.dissent > _MOST_DISSENT * tracks.weights
    faults = {
        "picked": picked,
        "given_up": given_up,
        "scene_moving": np.full(len(tracks), tracker.scene_moving),
        "unsteady_depth": (tracks.jumps > _MOST_JUMPS) | disputed,
        "unconfirmed": ~tracks.confirmed,
        "lost": tracks.missing_s >= settings.lost_after_s,
        "doubtful": tracks.scores < settings.min_target_score,
        "swaying": swings_m(tracker.sway_variances) > settings.max_sway_m,
        "uncertain": (geometry.worst_sigmas_m(tracker.covariances) > settings.max_sigma_m)
        | no_orientation,
        "out_of_reach": ~reachable(positions_m, settings).any(1),
    }
    if settings.keep_out_boxes_m:
        faults["keep_out"] = _in_boxes(positions_m, settings.keep_out_boxes_m).any(1)
    if settings.max_tilt_deg < 180:
        faults["tilted"] = geometry.angles_deg(tracks.axes, up) > settings.max_tilt_deg
    if settings.grades:
        faults["grade"] = ~np.isin(GRADES, settings.grades)[tracks.grades]
    never = np.zeros(len(tracks), bool)
    table = np.array([*(faults.get(reason, never) for reason in WITHHELD_REASONS), ~never])
    return _REASON_NAMES[table.argmax(0)]


def _in_boxes(positions_m: Array, numbers_m: list[float]) -> Array:
    boxes_m = np.reshape(numbers_m, (-1, 2, 3))
    points_m = positions_m[:, None]
    inside = (points_m >= boxes_m[:, 0]) & (points_m <= boxes_m[:, 1])
    return np.asarray(inside.all(-1))
