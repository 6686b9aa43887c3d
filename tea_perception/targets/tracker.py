"""Shoots followed from frame to frame, in a frame in which they stand still."""

import math

import numpy as np

from tea_perception import geometry
from tea_perception.batch import Array
from tea_perception.frame import Frame
from tea_perception.picking.picks import Picks
from tea_perception.settings.targets import TargetSettings
from tea_perception.targets.association import associate, on_same_ray, twins
from tea_perception.targets.measurements import Measurements, measure
from tea_perception.targets.tracks import Tracks
from tea_perception.targets.visibility import in_clear_view

_UNCONFIRMED_FRAMES = 5
#: However slow the frames come, one or two without a detection do not lose a target.
_LEAST_MISSING_FRAMES = 3
#: Fewer shoots than this cannot speak for the scene; their movement counts as sway.
_QUORUM = 3
_REPLACED_SHARE = 0.65
_SETTLE_S = 0.5


class Tracker:
    def __init__(self, first_id: int = 1) -> None:
        self.tracks = Tracks.blank(np.empty(0, int))
        self.next_id = first_id
        self.sway_variances: Array = np.empty(0)
        #: The scene shifted in this frame by more than wind explains, so old places mean nothing.
        self.displaced = False
        self.scene_moving = False
        self._moved_s = -math.inf
        self._time_s = 0.0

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
        rows, matches = associate(tracks, new, tracks.sway_variances(scene_sway))

        unseen, fresh = _others(rows, len(tracks)), _others(matches, len(new))
        replaced = False
        if len(unseen):
            clear, strangers = self._explain_unseen(unseen, frame, new, tracking_from_camera)
            longest_s = settings.lost_after_s / (_LEAST_MISSING_FRAMES - 0.5)
            tracks.missing_s[unseen[clear]] += min(step_s, longest_s)
            vanished = np.count_nonzero(tracks.frames_unseen[unseen[clear]] == 0)
            appeared = np.count_nonzero(strangers[fresh])
            replaced = min(vanished, appeared) >= max(
                _QUORUM, len(rows) * _REPLACED_SHARE / (1 - _REPLACED_SHARE)
            )
        self._watch_scene(new.positions_m[matches] - tracks.positions_m[rows], replaced, settings)
        if self.displaced:
            kept = np.sort(rows)
            tracks, rows = tracks[kept], np.searchsorted(kept, rows)
            tracks.start_afresh()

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

    def _expire(self, settings: TargetSettings) -> None:
        tracks = self.tracks
        alive = self._time_s - tracks.seen_s <= settings.memory_s
        alive &= tracks.confirmed | (tracks.frames_unseen < _UNCONFIRMED_FRAMES)
        if not alive.all():
            self.tracks = tracks[alive]

    def _explain_unseen(
        self, rows: Array, frame: Frame, new: Measurements, tracking_from_camera: Array
    ) -> tuple[Array, Array]:
        """Which of these tracks should have been found, and which picks are on none's ray."""
        tracks = self.tracks
        tracks.streaks[rows] = 0
        same_ray = on_same_ray(tracks.last_m[rows], new.rays, tracking_from_camera[:3, 3])
        tracks.note_depth(rows[same_ray.any(1)], True)
        camera_from_tracking = geometry.invert(tracking_from_camera)
        points_m = geometry.move_points(camera_from_tracking, tracks.positions_m[rows])
        return in_clear_view(frame, points_m, tracks.extents_m[rows]), ~same_ray.any(0)

    def _watch_scene(self, offsets_m: Array, replaced: bool, settings: TargetSettings) -> None:
        """Slow motion shifts the shoots together; fast motion `replaced` them with strangers."""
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
