"""Shoots followed from frame to frame, in a frame in which they stand still."""

import math

import numpy as np

from tea_perception import geometry
from tea_perception.batch import Array
from tea_perception.frame import Frame
from tea_perception.picking.picks import Picks
from tea_perception.settings.targets import TargetSettings
from tea_perception.targets.association import associate, twins
from tea_perception.targets.measurements import measure
from tea_perception.targets.tracks import Tracks
from tea_perception.targets.visibility import in_clear_view

_UNCONFIRMED_FRAMES = 5
#: However slow the frames come, one or two without a detection do not lose a target.
_LEAST_MISSING_FRAMES = 3
#: Fewer shoots than this cannot speak for the scene; their movement counts as sway.
_QUORUM = 3
_REPLACED_SHARE = 0.65
_SETTLE_S = 0.5
#: About the stretch over which one shoot is watched.
_WATCHED_M = 0.3


class Tracker:
    def __init__(self, first_id: int = 1) -> None:
        self.tracks = Tracks.blank(np.empty(0, int))
        self.next_id = first_id
        self.sway_variances: Array = np.empty(0)
        self.covariances: Array = np.empty((0, 3, 3))
        #: The scene shifted in this frame by more than wind explains, so old places mean nothing.
        self.displaced = False
        self.scene_moving = False
        #: Tracks that moved to another surface in this frame.
        self.resurfaced_ids: Array = np.empty(0, int)
        self._moved_s = -math.inf
        self._time_s = 0.0
        self._camera_m: Array = np.zeros(3)

    def update(
        self,
        frame: Frame,
        picks: Picks,
        tracking_from_camera: Array,
        time_s: float,
        settings: TargetSettings,
    ) -> None:
        step_s, self._time_s = time_s - self._time_s, time_s
        new = measure(picks, frame.intrinsics, tracking_from_camera)
        self._expire(settings)
        tracks = self.tracks
        scene_sway = tracks.scene_sway_variance()
        camera_m = tracking_from_camera[:3, 3].copy()
        travel_m, self._camera_m = min(math.dist(camera_m, self._camera_m), _WATCHED_M), camera_m
        tracks.spreads[:, :3, :3] += settings.odometry_drift**2 * _WATCHED_M * travel_m * np.eye(3)
        rows, matches, elsewhere = associate(
            tracks, new, camera_m, tracks.sway_variances(scene_sway)
        )
        unseen, fresh = _others(rows, len(tracks)), _others(matches, len(new))
        vanished = self._note_unseen(unseen, frame, tracking_from_camera, step_s, settings)

        offsets_m = (new.positions_m[matches] - tracks.positions_m[rows])[~elsewhere]
        self._watch_scene(offsets_m, min(vanished, len(fresh)), settings)
        if self.displaced:
            kept = np.sort(rows)
            tracks, rows = tracks[kept], np.searchsorted(kept, rows)
            tracks.start_afresh(rows)
            self.resurfaced_ids = np.empty(0, int)
        else:
            self.resurfaced_ids = tracks.weigh_dissent(rows, elsewhere)

        if len(fresh):
            rows = np.append(rows, len(tracks) + np.arange(len(fresh)))
            matches = np.append(matches, fresh)
            ids = self.next_id + np.arange(len(fresh))
            tracks = Tracks.concatenate([tracks, Tracks.blank(ids)])
            self.next_id += len(fresh)
        # Each pick goes to exactly one row, so the rows can follow the picks' order.
        rows = rows[np.argsort(matches)]
        fading = math.exp(-min(step_s / settings.fusion_s, 0.25))
        tracks.fuse(rows, new, scene_sway, fading)
        tracks.frames_unseen[:] += 1
        tracks.frames_unseen[rows] = tracks.missing_s[rows] = 0
        tracks.seen_s[rows] = time_s
        tracks.confirmed[tracks.streaks >= settings.confirm_frames] = True

        doubled = twins(tracks)
        self.tracks = tracks[_others(doubled, len(tracks))] if len(doubled) else tracks
        self.sway_variances = self.tracks.sway_variances(scene_sway)
        # The arm meets the shoot somewhere in its swing, so that is part of the pose's error.
        self.covariances = self.tracks.covariances(
            self.sway_variances / 2 + settings.pose_sigma_m**2
        )

    def _expire(self, settings: TargetSettings) -> None:
        tracks = self.tracks
        alive = self._time_s - tracks.seen_s <= settings.memory_s
        alive &= tracks.confirmed | (tracks.frames_unseen < _UNCONFIRMED_FRAMES)
        if not alive.all():
            self.tracks = tracks[alive]

    def _note_unseen(
        self,
        rows: Array,
        frame: Frame,
        tracking_from_camera: Array,
        step_s: float,
        settings: TargetSettings,
    ) -> int:
        """Returns how many of them have vanished from clear view since the frame before."""
        if not len(rows):
            return 0
        tracks = self.tracks
        tracks.streaks[rows] = 0
        camera_from_tracking = geometry.invert(tracking_from_camera)
        points_m = geometry.move_points(camera_from_tracking, tracks.positions_m[rows])
        missing = rows[
            in_clear_view(frame, points_m, tracks.extents_m[rows], tracks.ranges_m[rows])
        ]
        longest_s = settings.lost_after_s / (_LEAST_MISSING_FRAMES - 0.5)
        tracks.missing_s[missing] += min(step_s, longest_s)
        return int(np.count_nonzero(tracks.frames_unseen[missing] == 0))

    def _watch_scene(self, offsets_m: Array, swapped: int, settings: TargetSettings) -> None:
        """Slow motion shifts the shoots together. Fast motion swaps them for strangers."""
        replaced = swapped >= max(_QUORUM, _REPLACED_SHARE * (swapped + len(offsets_m)))
        shift_m = 0.0
        if len(offsets_m) >= _QUORUM:
            # The median's own scatter is taken off, or a few noisy shoots would stop the arms.
            low_m, middle_m, high_m = np.sort(offsets_m, 0)[np.arange(1, 4) * len(offsets_m) // 4]
            doubt_m = (high_m - low_m) * 1.5 / math.sqrt(len(offsets_m))
            shift_m = math.hypot(*np.maximum(np.abs(middle_m) - doubt_m, 0))
        if replaced or shift_m > settings.max_scene_shift_m:
            self._moved_s = self._time_s
        self.displaced = replaced or shift_m > 2 * settings.max_scene_shift_m
        self.scene_moving = self._time_s - self._moved_s < _SETTLE_S


def _others(rows: Array, count: int) -> Array:
    return np.flatnonzero(np.bincount(rows, minlength=count) == 0)
