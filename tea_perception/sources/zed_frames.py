"""The ZED Mini's own coordinate frames, with the offsets of Stereolabs' robot description."""

from pathlib import Path

import numpy as np

from tea_perception.batch import Array
from tea_perception.frame import CameraPose
from tea_perception.geometry import transform_from
from tea_perception.settings import Settings
from tea_perception.sources.mount import read_mount
from tea_perception.sources.transforms import camera_pose

_NO_TURN = (0, 0, 0, 1)


def optical_frame(settings: Settings) -> str:
    return f"{settings.zed_name}_color_optical_frame"


def camera_transforms(settings: Settings) -> list[tuple[str, str, Array]]:
    """Parent, child and parent_from_child, from the mounting face down to the left eye."""
    link, left_eye = f"{settings.zed_name}_link", f"{settings.zed_name}_color_frame"
    return [
        (link, left_eye, transform_from((0, 0.0315, 0.01325), _NO_TURN)),
        (left_eye, optical_frame(settings), transform_from((0, 0, 0), (-0.5, 0.5, -0.5, 0.5))),
    ]


def mounted_pose(settings: Settings) -> CameraPose | None:
    """None where the settings name no frame, or one that only TF can reach."""
    from_camera = {optical_frame(settings): np.eye(4)}
    links = camera_transforms(settings)[::-1]
    if settings.mount:
        mount = read_mount(Path(settings.mount).expanduser())
        links.append((mount.parent_frame, mount.child_frame, mount.parent_from_child))
    for parent, child, parent_from_child in links:
        if child in from_camera:
            from_camera[parent] = parent_from_child @ from_camera[child]
    try:
        return camera_pose(settings, optical_frame(settings), lambda name, _: from_camera[name])
    except KeyError:
        return None
