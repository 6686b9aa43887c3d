"""Results drawn on their colour image."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from tea_perception import geometry
from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.frame import Frame
from tea_perception.grades import GRADES

if TYPE_CHECKING:
    from tea_perception.pipeline import Result

# BGR colours that stand out on leaves, and from each other for colour-blind eyes.
PICKED = (255, 220, 60)
REJECTED = (40, 130, 255)
TARGET = (255, 255, 255)
CUT_POINT = (200, 40, 255)
_SHADOW = (20, 20, 20)
_AXIS_LENGTH_M = 0.02
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def shrunk(color: Array, max_side_px: int | None) -> Array:
    """A BGR copy whose longer side is at most `max_side_px`."""
    height, width = color.shape[:2]
    scale = (max_side_px or np.inf) / max(height, width)
    if scale >= 1:
        return cv2.cvtColor(color, cv2.COLOR_BGRA2BGR) if color.shape[2] == 4 else color.copy()
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    # Area averaging is several times slower, and needed only where pixels would be left out.
    small = cv2.resize(
        color, size, interpolation=cv2.INTER_LINEAR if scale >= 0.5 else cv2.INTER_AREA
    )
    return cv2.cvtColor(small, cv2.COLOR_BGRA2BGR) if small.shape[2] == 4 else small


class _Canvas:
    """Takes source-image pixels, and leaves out whatever is not a number."""

    def __init__(self, color: Array, max_side_px: int | None) -> None:
        self.image = shrunk(color, max_side_px)
        self.scale = self.image.shape[1] / color.shape[1]
        self.zoom = max(1.0, max(self.image.shape) / 1280)
        self.thickness = round(self.zoom * 1.4)

    def _points(self, *coordinates: Array) -> list[tuple[int, int]]:
        scaled = np.reshape(coordinates, (-1, 2)) * self.scale
        if not np.isfinite(scaled).all():
            return []
        return [(u, v) for u, v in scaled.clip(-30000, 30000).round().astype(int).tolist()]

    def box(self, box_xyxy: Array, color: tuple[int, ...], text: str) -> None:
        if corners := self._points(box_xyxy):
            cv2.rectangle(self.image, corners[0], corners[1], color, self.thickness)
            self._tag(corners[0], color, text)

    def line(self, start_uv: Array, end_uv: Array) -> None:
        if ends := self._points(start_uv, end_uv):
            cv2.line(self.image, ends[0], ends[1], CUT_POINT, self.thickness, cv2.LINE_AA)

    def dot(self, pixel_uv: Array) -> None:
        for centre in self._points(pixel_uv):
            cv2.circle(self.image, centre, round(4 * self.zoom), _SHADOW, -1, cv2.LINE_AA)
            cv2.circle(self.image, centre, round(3 * self.zoom), CUT_POINT, -1, cv2.LINE_AA)

    def ring(self, pixel_uv: Array, text: str) -> None:
        radius = round(8 * self.zoom)
        for u, v in self._points(pixel_uv):
            if 0 <= u < self.image.shape[1] and 0 <= v < self.image.shape[0]:
                cv2.circle(self.image, (u, v), radius, TARGET, self.thickness, cv2.LINE_AA)
                self._tag((u + radius + 2, v + 2 * radius), TARGET, text)

    def _tag(self, bottom_left: tuple[int, int], color: tuple[int, ...], text: str) -> None:
        size, weight = 0.36 * self.zoom, round(self.zoom)
        (width, height), below = cv2.getTextSize(text, _FONT, size, weight)
        rows, columns = self.image.shape[:2]
        u = max(0, min(bottom_left[0], columns - width - 2))
        v = min(max(bottom_left[1], height + below + 1), rows - 1)
        behind = self.image[max(0, v - height - below - 1) : v, u : u + width + 2]
        behind //= 3
        cv2.putText(self.image, text, (u + 1, v - below), _FONT, size, color, weight, cv2.LINE_AA)


def _caption(grade: int, score: float) -> str:
    short_names = {"bud_one_leaf": "bud+1", "bud_two_leaves": "bud+2", "unknown": "shoot"}
    return f"{short_names.get(GRADES[grade], GRADES[grade])} {score:.2f}"


def pixels_of(positions_m: Array, frame: Frame, frame_id: str) -> Array:
    """Where points of the output frame appear; NaN behind the camera."""
    if frame.pose is not None and frame_id != frame.frame_id:
        camera_from_target = geometry.invert(frame.pose.target_from_camera)
        positions_m = geometry.move_points(camera_from_target, positions_m)
    return frame.intrinsics.project(np.where(positions_m[:, 2:] > 0, positions_m, np.nan))


def axis_ends_uv(result: "Result", frame: Frame) -> Array:
    ends_m = result.picks.positions_m + _AXIS_LENGTH_M * result.picks.axes
    return pixels_of(ends_m, frame, result.frame_id)


def draw_overlay(
    color: Array, result: "Result", frame: Frame | None = None, max_side_px: int | None = None
) -> Array:
    """A new BGR image: picks in blue with their cut points, and rejections in orange.

    With the `frame`, each pick also shows its axis, and each target a white ring with its id.
    """
    canvas = _Canvas(color, max_side_px)
    picks, targets = result.picks, result.targets
    for box, reason in zip(result.rejected.boxes_xyxy, result.rejected.reasons, strict=True):
        canvas.box(box, REJECTED, str(reason))
    for box, grade, score in zip(picks.boxes_xyxy, picks.grades, picks.scores, strict=True):
        canvas.box(box, PICKED, _caption(grade, score))
    if frame is not None:
        for start_uv, end_uv in zip(picks.pixel_uv, axis_ends_uv(result, frame), strict=True):
            canvas.line(start_uv, end_uv)
        targets_uv = pixels_of(targets.positions_m, frame, result.frame_id)
        for target_id, pixel_uv in zip(targets.ids, targets_uv, strict=True):
            canvas.ring(pixel_uv, f"#{target_id}")
    for pixel_uv in picks.pixel_uv:
        canvas.dot(pixel_uv)
    return canvas.image


def draw_detections(color: Array, detections: Detections, max_side_px: int | None = None) -> Array:
    """A new BGR image with each box and, where the model predicts them, cut point and tip."""
    canvas = _Canvas(color, max_side_px)
    for row, box in enumerate(detections.boxes_xyxy):
        canvas.box(box, PICKED, _caption(detections.grades[row], detections.scores[row]))
        canvas.line(detections.cut_uv[row], detections.tip_uv[row])
        canvas.dot(detections.cut_uv[row])
    return canvas.image
