"""From the frames that the settings name, and any way to look transforms up, to a `CameraPose`."""

from collections.abc import Callable

import numpy as np

from tea_perception.batch import Array
from tea_perception.errors import BadFrame
from tea_perception.frame import CameraPose
from tea_perception.settings import Settings

#: `lookup(target, source)` gives target_from_source at the image's time, or raises `NoTransform`.
Lookup = Callable[[str, str], Array]

# The ZED wrapper changed its spelling in 5.1, and its robot description did not follow.
_OPTICAL_ENDINGS = ("_camera_optical_frame", "_camera_frame_optical")


class NoTransform(BadFrame):
    """`unlinked` says that the two frames are not joined at any time."""

    def __init__(self, message: str, unlinked: bool = False) -> None:
        super().__init__("no_transform", message)
        self.unlinked = unlinked


def spellings(frame_id: str) -> list[str]:
    """The names under which TF may know a frame, its own first."""
    name = frame_id.lstrip("/")
    for ending, other in (_OPTICAL_ENDINGS, _OPTICAL_ENDINGS[::-1]):
        if name.endswith(ending):
            return [name, name.removesuffix(ending) + other]
    return [name]


def needs_pose(settings: Settings) -> bool:
    return bool(settings.target_frame or settings.tracking_frame)


def from_camera(target: str, camera_frame: str, lookup: Lookup) -> Array:
    """An empty `target` is the camera itself."""
    target, names = target.lstrip("/"), spellings(camera_frame)
    if not target or target in names:
        return np.eye(4)
    faults = []
    for name in names:
        try:
            return lookup(target, name)
        except NoTransform as fault:
            faults.append(fault)
    raise min(faults, key=lambda fault: fault.unlinked)


def camera_pose(settings: Settings, camera_frame: str, lookup: Lookup) -> CameraPose | None:
    """None when the settings name no frame. Raises `NoTransform`."""
    if not needs_pose(settings):
        return None
    target_from_camera = from_camera(settings.target_frame, camera_frame, lookup)
    if settings.tracking_frame in ("", settings.target_frame):
        return CameraPose(target_from_camera, target_from_camera)
    return CameraPose(
        target_from_camera, from_camera(settings.tracking_frame, camera_frame, lookup)
    )
