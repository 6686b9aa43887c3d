"""One plain shoot with an exact answer: a bud on a stem, in front of old leaves."""

from dataclasses import replace

import cv2
import numpy as np

from tea_perception.detection.detections import Detections
from tea_perception.frame import Frame, Intrinsics

CAMERA = Intrinsics(320, 240, 1100, 1100, 159.5, 119.5)
SHOOT_BGR, LEAF_BGR = (60, 190, 170), (70, 85, 60)
SHOOT_M, BACKGROUND_M = 0.4, 0.5


def drawn_shoot(cut_uv=(160, 150), tip_uv=(160, 90), shoot_bgr=SHOOT_BGR):
    """The stem has the background's depth, as stereo gives it."""
    cut, tip = np.array(cut_uv, float), np.array(tip_uv, float)
    body, stem = np.zeros((2, CAMERA.height, CAMERA.width), np.uint8)
    length_px, angle_deg = np.hypot(*(tip - cut)), np.degrees(np.arctan2(*(tip - cut)[::-1]))
    cv2.ellipse(body, (tuple(cut + 0.6 * (tip - cut)), (0.8 * length_px, 14), angle_deg), 1, -1)
    cv2.line(stem, cut_uv, tip_uv, 1, 3)
    color = np.where((body | stem)[..., None], shoot_bgr, LEAF_BGR).astype(np.uint8)
    depth_m = np.where(body, SHOOT_M, BACKGROUND_M).astype(np.float32)
    x, y, width, height = cv2.boundingRect(body | stem)
    found = Detections.from_boxes([x - 2, y - 2, x + width + 2, y + height + 2], 0.9, 1)
    found = replace(found, cut_uv=cut[None], tip_uv=tip[None], cut_sigma_px=np.ones(1))
    return Frame(color, depth_m, CAMERA), found


def boxes_only(detections):
    return Detections.from_boxes(detections.boxes_xyxy)
