"""The targets stage: track picks, withhold what is unfit, order the rest, and share them out."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tea_perception import geometry
from tea_perception.batch import Array
from tea_perception.errors import BadFrame, InputError
from tea_perception.frame import CameraPose, Frame
from tea_perception.grades import GRADES
from tea_perception.picking.picks import Picks
from tea_perception.settings.targets import TargetSettings
from tea_perception.targets.arms import Dispatcher, Offer
from tea_perception.targets.filters import swings_m, withheld_reasons
from tea_perception.targets.ordering import picking_order
from tea_perception.targets.targets import Targets, Withheld
from tea_perception.targets.tracker import Tracker

_UP = np.array([0.0, 0.0, 1.0])
_NO_POSE = CameraPose(np.eye(4), np.eye(4))
#: Frames that share a stamp, as stills do, count as this far apart.
_SAME_STAMP_STEP_S = 1 / 15


@dataclass(frozen=True)
class Status:
    """The last frame's targets by grade and withheld shoots by reason, then totals since start."""

    grades: dict[str, int]
    withheld: dict[str, int]
    sway_mm: float
    scene_moving: bool
    warning: str
    picked: int = 0
    missed: int = 0
    timed_out: int = 0
    unmatched_reports: int = 0
    resets: int = 0


class TargetKeeper:
    """Not thread-safe. Its only clock is the frames' stamps."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._settings = TargetSettings()
        self._targets: Targets
        self._start(first_id=1)

    def reset(self) -> None:
        """Forget targets, assignments and picked places. Ids are not used again."""
        self._counts["resets"] += 1
        self._start(self._tracker.next_id)

    def update(
        self, frame: Frame, picks: Picks, settings: TargetSettings
    ) -> tuple[Targets, Withheld]:
        """Takes picks in the optical frame; answers in `target_frame`, or else the optical one."""
        tracking_from_camera, output_from_tracking = _transforms(frame, settings)
        self._advance(frame, settings)
        tracker, places = self._tracker, self._dispatcher.places
        tracker.update(frame, picks, tracking_from_camera, self._time_s, settings)
        tracks = tracker.tracks

        if tracker.displaced:
            places.expire_by(self._time_s + settings.memory_s)
        places.leave_behind(tracker.resurfaced_ids)
        places.follow(tracks.ids, tracks.positions_m, self._time_s, not tracker.scene_moving)
        picked, misses, _ = places.recall(tracks.ids, tracks.positions_m)

        positions_m = geometry.move_points(output_from_tracking, tracks.positions_m)
        up = -geometry.IMAGE_DOWN if self._tracking_frame == frame.frame_id else _UP
        given_up = misses >= settings.max_attempts
        reasons = withheld_reasons(tracker, positions_m, up, picked, given_up, settings)
        held = reasons != ""
        self._withheld = Withheld(tracks.ids[held], positions_m[held], reasons[held])

        rows = np.flatnonzero(~held)
        earlier_ids = self._targets.ids.tolist()
        rows = rows[picking_order(tracks.ids[rows], tracks.positions_m[rows], earlier_ids)]
        self._targets = self._express(rows, positions_m[rows], output_from_tracking)
        offer = Offer(
            frame.stamp_ns,
            self._time_s,
            tracks.ids[rows],
            positions_m[rows],
            tracks.positions_m[rows],
        )
        self._dispatcher.offer(offer, settings)
        return self._targets, self._withheld

    def next_pick(self, arm: str) -> Targets:
        """No row or one, as of the last update: the target that is this arm's alone."""
        if not len(self._targets):
            return self._targets
        if arm not in self._settings.arms:
            raise InputError(f"There is no arm called '{arm}'; add it to the setting arms.")
        row = self._dispatcher.assign(arm, self._settings)
        return self._targets[:0] if row is None else self._targets[[row]]

    def report(self, arm: str, stamp_ns: int, position_m: ArrayLike, picked: bool) -> bool:
        """Takes the stamp and position that the arm acted on; says whether they were offered."""
        return self._dispatcher.report(arm, stamp_ns, np.asarray(position_m, float), picked)

    def status(self) -> Status:
        tracker = self._tracker
        sways_m = swings_m(tracker.sway_variances[tracker.tracks.confirmed])
        grades = np.bincount(self._targets.grades, minlength=len(GRADES)).tolist()
        warning = (
            f"The whole scene moves in '{self._tracking_frame}', so targets are withheld; stand "
            "still, or set tracking_frame to a frame that is fixed to the ground, such as odom."
        )
        return Status(
            dict(zip(GRADES, grades, strict=True)),
            dict(Counter(self._withheld.reasons.tolist())),
            1000 * float(np.median(sways_m)) if len(sways_m) else 0.0,
            tracker.scene_moving,
            warning if tracker.scene_moving else "",
            **self._counts,
        )

    def _start(self, first_id: int) -> None:
        self._tracker = Tracker(first_id)
        self._dispatcher = Dispatcher(self._counts)
        self._stamp_ns: int | None = None
        self._time_s = 0.0
        self._tracking_frame = ""
        self._targets = Targets.empty()
        self._withheld = Withheld.empty()

    def _advance(self, frame: Frame, settings: TargetSettings) -> None:
        tracking_frame = settings.tracking_frame or settings.target_frame or frame.frame_id
        if self._stamp_ns is not None:
            if frame.stamp_ns < self._stamp_ns or tracking_frame != self._tracking_frame:
                self.reset()
            else:
                self._time_s += (frame.stamp_ns - self._stamp_ns) / 1e9 or _SAME_STAMP_STEP_S
        self._stamp_ns, self._tracking_frame, self._settings = (
            frame.stamp_ns,
            tracking_frame,
            settings,
        )

    def _express(self, rows: Array, positions_m: Array, output_from_tracking: Array) -> Targets:
        tracks = self._tracker.tracks
        orientations = geometry.orientations_xyzw(
            geometry.turn_vectors(output_from_tracking, tracks.axes[rows]),
            geometry.turn_vectors(output_from_tracking, tracks.sides[rows]),
        )
        orientations[geometry.dot(orientations, tracks.orientations_xyzw[rows]) < 0] *= -1
        tracks.orientations_xyzw[rows] = orientations
        return Targets(
            tracks.ids[rows],
            positions_m,
            orientations,
            geometry.turn_covariances(output_from_tracking, self._tracker.covariances[rows]),
            tracks.scores[rows],
            tracks.grades[rows],
            swings_m(self._tracker.sway_variances[rows]),
        )


def checked_pose(frame: Frame, settings: TargetSettings) -> CameraPose:
    wanted = settings.tracking_frame or settings.target_frame
    pose = frame.pose if wanted else _NO_POSE
    if pose is None or not np.isfinite([pose.target_from_camera, pose.tracking_from_camera]).all():
        raise BadFrame(
            "no_transform",
            f"There is no transform from '{frame.frame_id}' to '{wanted}'; supply TF or "
            "a mount transform, or leave target_frame and tracking_frame empty.",
        )
    return pose


def _transforms(frame: Frame, settings: TargetSettings) -> tuple[Array, Array]:
    """`tracking_from_camera` and `output_from_tracking`."""
    pose = checked_pose(frame, settings)
    output_from_camera = pose.target_from_camera if settings.target_frame else np.eye(4)
    camera_from_tracking = geometry.invert(pose.tracking_from_camera)
    return pose.tracking_from_camera, output_from_camera @ camera_from_tracking
