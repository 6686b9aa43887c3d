"""A camera's calibration, to and from `CameraInfo` messages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tea_perception.errors import BadFrame
from tea_perception.frame import Intrinsics

_IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
_MAX_SHRINK = 8


@dataclass(frozen=True)
class Calibration:
    """`raw` with the distortion describes the sensor's image, and `rectified` the corrected one."""

    raw: Intrinsics
    rectified: Intrinsics
    model: str = "plumb_bob"
    distortion: tuple[float, ...] = ()
    rotation: tuple[float, ...] = _IDENTITY

    @property
    def is_distorted(self) -> bool:
        return any(self.distortion)

    def resized(self, width: int, height: int) -> "Calibration":
        raw, rectified = self.raw.resized(width, height), self.rectified.resized(width, height)
        return replace(self, raw=raw, rectified=rectified)

    def fitted(self, width: int, height: int) -> "Calibration":
        """For an image that was scaled by a whole factor after its camera info was made.

        Any other size is refused: sensor modes of one shape, such as the ZED's HD720 and HD1080,
        have different fields of view.
        """
        stated = (self.raw.width, self.raw.height)
        if stated == (width, height):
            return self
        for factor in range(2, _MAX_SHRINK + 1):
            if (width * factor, height * factor) == stated:
                return self.resized(width, height)
        raise BadFrame(
            "size_mismatch",
            f"The colour image is {width} x {height} but its camera info describes {stated[0]} x "
            f"{stated[1]}; supply the camera info of this image size.",
        )


def calibration_from(
    size: tuple[int, int],
    k: Sequence[float],
    p: Sequence[float],
    model: str = "plumb_bob",
    d: Sequence[float] = (),
    r: Sequence[float] = _IDENTITY,
    binning: tuple[int, int] = (0, 0),
    roi_xywh: tuple[int, int, int, int] = (0, 0, 0, 0),
) -> Calibration:
    """From the fields of a `CameraInfo`. Where K or P is left at zero, the other stands in."""
    x, y, width, height = roi_xywh if all(roi_xywh[2:]) else (0, 0, *size)
    across, down = max(binning[0], 1), max(binning[1], 1)
    from_k, from_p = (k[0], k[4], k[2], k[5]), (p[0], p[5], p[2], p[6])

    def pinhole(values: Sequence[float]) -> Intrinsics:
        fx, fy, cx, cy = map(float, values)
        scaled = (fx / across, fy / down, (cx - x) / across, (cy - y) / down)
        return Intrinsics(int(width // across), int(height // down), *scaled)

    raw, rectified = pinhole(from_k if k[0] else from_p), pinhole(from_p if p[0] else from_k)
    if not np.isfinite([*d, *r]).all():
        raise BadFrame(
            "uncalibrated",
            "The camera info's distortion or rectification is not a number; calibrate the camera.",
        )
    rotation = tuple(map(float, r)) if any(r) else _IDENTITY
    return Calibration(raw, rectified, model, tuple(map(float, d)), rotation)


def calibration_of(info: Any) -> Calibration:
    """From a `CameraInfo` of ROS 2, or of ROS 1 with its upper-case names."""
    k, p, d, r = (getattr(info, name if hasattr(info, "k") else name.upper()) for name in "kpdr")
    roi = (info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height)
    size, binning = (info.width, info.height), (info.binning_x, info.binning_y)
    return calibration_from(size, k, p, info.distortion_model, d, r, binning, roi)


def camera_info_fields(camera: Intrinsics) -> dict[str, Any]:
    """The `CameraInfo` fields of a rectified image. The matrices are flat float64 arrays."""
    matrix = camera.matrix
    return {
        "width": camera.width,
        "height": camera.height,
        "distortion_model": "plumb_bob",
        "d": np.zeros(5),
        "k": matrix.ravel(),
        "r": np.eye(3).ravel(),
        "p": np.column_stack([matrix, np.zeros(3)]).ravel(),
    }
