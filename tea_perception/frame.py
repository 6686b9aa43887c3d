"""One moment of an RGB-D camera."""

import math
from dataclasses import dataclass

import numpy as np

from tea_perception.batch import Array
from tea_perception.errors import BadFrame

OPTICAL_FRAME = "camera_color_optical_frame"


@dataclass(frozen=True)
class Intrinsics:
    """The pinhole model of a rectified image. Pixel centres lie at whole coordinates."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        positive = (self.width, self.height, self.fx, self.fy)
        if not all(map(math.isfinite, (*positive, self.cx, self.cy))) or min(positive) <= 0:
            raise BadFrame(
                "uncalibrated",
                f"The camera info is uncalibrated ({self.width} x {self.height}, fx {self.fx}, "
                f"fy {self.fy}); calibrate the camera or supply its real camera info.",
            )

    @property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    def project(self, points_m: Array) -> Array:
        return points_m[..., :2] / points_m[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def back_project(self, pixel_uv: Array, depth_m: Array) -> Array:
        z = depth_m[..., None]
        return np.concatenate([(pixel_uv - (self.cx, self.cy)) / (self.fx, self.fy) * z, z], -1)

    def resized(self, width: int, height: int) -> "Intrinsics":
        """For a resampled image of the same view; another sensor mode is not one."""
        x, y = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5
        return Intrinsics(width, height, self.fx * x, self.fy * y, cx, cy)


@dataclass(frozen=True, eq=False)
class CameraPose:
    """Where the camera was at the capture time, as 4 x 4 transforms from its optical frame."""

    target_from_camera: Array
    tracking_from_camera: Array


@dataclass(frozen=True, eq=False)
class Frame:
    """Images keep the source's own layout, so that nothing converts a whole frame.

    `color` is BGR or BGRA. `depth` is uint16 millimetres or float32 metres along the optical
    axis. It shows the same view as `color`, at any size.
    """

    color: Array
    depth: Array
    intrinsics: Intrinsics
    stamp_ns: int = 0
    frame_id: str = OPTICAL_FRAME
    pose: CameraPose | None = None

    def __post_init__(self) -> None:
        color, depth, camera = self.color, self.depth, self.intrinsics
        if color.dtype != np.uint8 or color.ndim != 3 or color.shape[2] not in (3, 4):
            raise BadFrame("bad_color", "The colour image must be 8-bit BGR or BGRA.")
        if depth.ndim != 2 or depth.dtype not in (np.uint16, np.float32) or not depth.size:
            raise BadFrame(
                "bad_depth",
                "The depth image must be one channel of 16-bit millimetres or 32-bit metres.",
            )
        height, width = color.shape[:2]
        if (width, height) != (camera.width, camera.height):
            raise BadFrame(
                "size_mismatch",
                f"The colour image is {width} x {height} but its camera info describes "
                f"{camera.width} x {camera.height}; supply the camera info of this image size.",
            )
        if abs(depth.shape[1] * height / width - depth.shape[0]) > 1:
            raise BadFrame(
                "size_mismatch",
                f"The {depth.shape[1]} x {depth.shape[0]} depth image cannot show the same view as "
                f"the {width} x {height} colour image; supply depth that is aligned to colour.",
            )

    def depth_m_at(self, u: Array, v: Array) -> Array:
        """Float32 metres at colour pixels; NaN where there is no depth or no image."""
        rows, columns = self.depth.shape
        column = np.floor((u + 0.5) * (columns / self.intrinsics.width)).astype(np.intp)
        row = np.floor((v + 0.5) * (rows / self.intrinsics.height)).astype(np.intp)
        inside = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
        depth_m = self.depth[row * inside, column * inside].astype(np.float32)
        if self.depth.dtype == np.uint16:
            depth_m /= np.float32(1000)
        return np.where(inside & (depth_m > 0) & (depth_m < np.inf), depth_m, np.float32(np.nan))
