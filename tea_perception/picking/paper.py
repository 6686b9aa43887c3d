"""The first paper's method, step for step, as the baseline."""

from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.frame import Frame
from tea_perception.picking.lifted import ACCEPTED, Lifted
from tea_perception.picking.line_fit import Traces, fit_lines
from tea_perception.settings import Settings

#: The widest of the 150 buds that the paper measured.
LEAF_WIDTH_M = 0.01934
_DEPTH_SAMPLES = 128


@dataclass(frozen=True, eq=False)
class Steps:
    corner_uv: Array
    sharpened: Array
    depth_m: Array
    by_color: Array
    in_band: Array
    contour: Array


def segment(frame: Frame, box_xyxy: Array) -> Steps:
    (x0, y0), (x1, y1) = np.floor(box_xyxy[:2]).astype(int), np.ceil(box_xyxy[2:]).astype(int)
    smooth = cv2.bilateralFilter(np.ascontiguousarray(frame.color[y0:y1, x0:x1, :3]), 5, 50, 50)
    sharpened = (smooth - cv2.Laplacian(smooth, cv2.CV_16S)).clip(0, 255).astype(np.uint8)
    _, green = cv2.threshold(sharpened[..., 1], 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    by_color = cv2.morphologyEx(green, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0

    depth_m = frame.depth_m_at(np.arange(x0, x1)[None], np.arange(y0, y1)[:, None])
    in_band = depth_m < np.fmin.reduce(depth_m, None) + LEAF_WIDTH_M

    contour = np.zeros(by_color.shape, np.uint8)
    kept = (by_color & in_band).astype(np.uint8)
    if outlines := cv2.findContours(kept, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.drawContours(contour, [max(outlines, key=cv2.contourArea)], -1, (1,), cv2.FILLED)
    return Steps(np.array([x0, y0]), sharpened, depth_m, by_color, in_band, contour > 0)


def trace(frame: Frame, detections: Detections) -> tuple[Array, Traces]:
    """Each detection's reason, and its trace, which holds numbers if it is accepted."""
    count = len(detections)
    cut_uv, tip_uv = np.full((2, count, 2), np.nan)
    along, depth_m = np.zeros((2, count, _DEPTH_SAMPLES), np.float32)
    reasons = np.full(count, ACCEPTED, object)
    for row, box in enumerate(detections.boxes_xyxy):
        steps = segment(frame, box)
        points = np.argwhere(steps.contour)[:, ::-1]
        if len(points) < 2:
            reasons[row] = "no_contour" if steps.in_band.any() else "no_depth"
            continue
        major_axis = np.linalg.eigh(np.cov(points.T))[1][:, 1]
        downward = points @ (major_axis if major_axis[1] >= 0 else -major_axis)
        cut_uv[row], tip_uv[row] = steps.corner_uv + points[[downward.argmax(), downward.argmin()]]

        measured = np.flatnonzero(steps.in_band[steps.contour])
        chosen = measured[np.linspace(0, len(measured) - 1, _DEPTH_SAMPLES).astype(int)]
        along[row] = (downward.max() - downward[chosen]) / np.ptp(downward)
        depth_m[row] = steps.depth_m[steps.contour][chosen]
    sigma_px = 0.2 * detections.sizes_px
    return reasons, Traces(cut_uv, tip_uv, sigma_px, along, depth_m)


def measure(frame: Frame, detections: Detections, settings: Settings) -> tuple[Array, Lifted]:
    reasons, traces = trace(frame, detections)
    return reasons, fit_lines(frame, traces[reasons == ACCEPTED], settings.depth_sigma_m)
