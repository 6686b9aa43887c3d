"""Which way is up, as the camera sees it."""

import numpy as np

from tea_perception.batch import Array
from tea_perception.frame import Frame
from tea_perception.geometry import unit

_USUAL_UP = unit(np.array([0.0, -1.0, -0.8]))


def knows_gravity(frame: Frame) -> bool:
    return frame.pose is not None and not np.allclose(frame.pose.tracking_from_camera, np.eye(4))


def up_in_camera(frame: Frame) -> Array:
    """The tracking frame's +Z; without one, that of an upright camera that looks down a little."""
    if frame.pose and knows_gravity(frame):
        return frame.pose.tracking_from_camera[2, :3]
    return _USUAL_UP
