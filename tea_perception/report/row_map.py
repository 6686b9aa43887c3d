"""Every tracked shoot of a run, placed in the frame in which shoots stand still."""

from typing import Any, NamedTuple

import numpy as np

from tea_perception import geometry
from tea_perception.frame import Frame
from tea_perception.grades import GRADES
from tea_perception.pipeline import Result
from tea_perception.settings import Settings

MAX_SHOOTS = 12_000
MAX_PATH_POINTS = 1_000


class _Shoot(NamedTuple):
    position_m: list[float]
    time_s: float
    offered: bool
    #: The grade of an offered shoot; else the latest reason why it was withheld.
    label: str


class RowMap:
    """A long row keeps every second shoot, then every fourth, and so on, from end to end."""

    def __init__(self, settings: Settings) -> None:
        self._tracking_frame = settings.tracking_frame or settings.target_frame
        self._optical_frame = ""
        self._shoots: dict[int, _Shoot] = {}
        self._id_stride = 1
        self._path_m: list[list[float]] = []
        self._path_stride = 1
        self._frames = 0

    def add(self, frame: Frame, result: Result, time_s: float) -> None:
        self._optical_frame = frame.frame_id
        tracking_from_output = np.eye(4)
        if frame.pose is not None:
            camera_from_output = geometry.invert(frame.pose.target_from_camera)
            tracking_from_output = frame.pose.tracking_from_camera @ camera_from_output
            self._add_camera(frame.pose.tracking_from_camera[:3, 3].tolist())
        grades = [GRADES[grade] for grade in result.targets.grades.tolist()]
        for batch, offered, labels in (
            (result.targets, True, grades),
            (result.withheld, False, result.withheld.reasons.tolist()),
        ):
            positions_m = geometry.move_points(tracking_from_output, batch.positions_m).tolist()
            for key, position_m, label in zip(batch.ids.tolist(), positions_m, labels, strict=True):
                known = self._shoots.get(key)
                if key % self._id_stride == 0 and (offered or not (known and known.offered)):
                    first_s = known.time_s if known else time_s
                    self._shoots[key] = _Shoot(position_m, first_s, offered, label)
        while len(self._shoots) > MAX_SHOOTS:
            self._id_stride *= 2
            self._shoots = {k: v for k, v in self._shoots.items() if k % self._id_stride == 0}

    def _add_camera(self, position_m: list[float]) -> None:
        if self._frames % self._path_stride == 0:
            self._path_m.append(position_m)
        self._frames += 1
        if len(self._path_m) > MAX_PATH_POINTS:
            self._path_m = self._path_m[::2]
            self._path_stride *= 2

    def page_data(self) -> dict[str, Any]:
        frame_id = self._tracking_frame or self._optical_frame
        return {
            "frame_id": frame_id,
            "z_is_up": frame_id != self._optical_frame,
            "one_in": self._id_stride,
            "path": np.round(self._path_m, 3).tolist(),
            "shoots": [
                [key, *(round(x, 4) for x in position_m), round(time_s, 2), int(offered), label]
                for key, (position_m, time_s, offered, label) in self._shoots.items()
            ],
        }
