"""Reads Ultralytics' detect, segment and pose ONNX exports, without Ultralytics."""

from ast import literal_eval
from dataclasses import replace

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.detection.fitting import Fitting
from tea_perception.detection.model_info import ModelInfo
from tea_perception.detection.runtime import Network
from tea_perception.errors import InputError
from tea_perception.grades import NOT_FOR_PICKING, grade_of, plain_name
from tea_perception.settings.detection import DetectionSettings

_PADDING_GREY = 114
_MIN_POINT_CONFIDENCE = 0.5
_COCO_CLASSES = {"person", "bicycle", "car"}


def is_ultralytics(metadata: dict[str, str]) -> bool:
    return {"task", "names", "imgsz", "stride"} <= metadata.keys()


class UltralyticsLayout:
    """The classic output has a column for each candidate: centre, size, class scores, extras.

    An end-to-end or NMS export has a row for each: corners, score, class, extras. The extras are
    keypoints, or mask weights that we do not need.
    """

    def __init__(self, network: Network, settings: DetectionSettings) -> None:
        metadata, path = network.metadata, network.path
        task, head = metadata["task"], metadata.get("head", "") + metadata.get("description", "")
        if task not in ("detect", "segment", "pose") or "detr" in head.lower():
            kind = "RT-DETR" if task == "detect" else task
            raise InputError(
                f"The model '{path}' is an Ultralytics {kind} export; give a YOLO detect, segment "
                "or pose export."
            )
        try:
            names = literal_eval(metadata["names"])
            self._points, self._point_width = literal_eval(metadata.get("kpt_shape", "0, 0"))
            with_nms = literal_eval(metadata.get("args", "{}")).get("nms")
            self.info = ModelInfo(
                network=f"Ultralytics {task}",
                input_size=max(literal_eval(metadata["imgsz"])),
                stride=int(metadata["stride"]),
                classes=[str(names[index]) for index in range(len(names))],
                has_points=self._points > 0,
            )
            batch, _, height, width = network.inputs[0].shape
        except (ValueError, SyntaxError, TypeError, LookupError, AttributeError) as error:
            raise InputError(
                f"The model '{path}' has damaged Ultralytics metadata; export it again."
            ) from error
        if isinstance(batch, int) and batch != 1:
            raise InputError(f"The model '{path}' takes {batch} images; export it with batch=1.")
        if self.info.classes == ["person"] or set(self.info.classes) >= _COCO_CLASSES:
            raise InputError(
                f"The model '{path}' finds people, not tea shoots; give one trained on tea."
            )
        self._decoded = bool(with_nms) or metadata.get("end2end") == "True"
        self._dtype = np.float16 if network.inputs[0].type == "tensor(float16)" else np.float32
        plain_names = [plain_name(name) for name in self.info.classes]
        self._for_picking = ~np.isin(plain_names, NOT_FOR_PICKING)
        self._grades = np.array([grade_of(name) for name in plain_names])
        if isinstance(height, int) and isinstance(width, int):
            if settings.input_size not in (0, max(width, height)):
                raise InputError(
                    f"The model '{path}' is fixed at {width} x {height}; leave input_size at 0, "
                    "or export it with dynamic=True."
                )
            self.fitting = Fitting(width, height, None, _PADDING_GREY, centred=True)
        else:
            size = settings.input_size or self.info.input_size
            self.fitting = Fitting(size, size, self.info.stride, _PADDING_GREY, centred=True)

    def tensor(self, image: Array) -> Array:
        return cv2.dnn.blobFromImage(image, 1 / 255, swapRB=True).astype(self._dtype, copy=False)

    def fits(self, outputs: list[Array]) -> bool:
        mask_weights = outputs[1].shape[1] if len(outputs) > 1 and outputs[1].ndim == 4 else 0
        extras = self._points * self._point_width + mask_weights
        axis, fields = (2, 6) if self._decoded else (1, 4 + len(self._grades))
        return outputs[0].ndim == 3 and outputs[0].shape[axis] == fields + extras

    def decode(self, outputs: list[Array], min_score: float) -> Detections:
        table = outputs[0][0]
        if self._decoded:
            rows = table[table[:, 4] >= min_score].astype(float)
            boxes, scores, classes = rows[:, :4], rows[:, 4], rows[:, 5].astype(int)
            extras = rows[:, 6:]
        else:
            end = 4 + len(self._grades)
            rows = table[:, table[4:end].max(0) >= min_score].T.astype(float)
            boxes = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2])
            scores, classes, extras = rows[:, 4:end].max(1), rows[:, 4:end].argmax(1), rows[:, end:]
        found = Detections.from_boxes(boxes, scores, self._grades[classes])
        found = replace(found, cut_uv=self._point(extras, 0), tip_uv=self._point(extras, 1))
        return found[self._for_picking[classes]]

    def _point(self, extras: Array, index: int) -> Array:
        if index >= self._points:
            return np.full((len(extras), 2), np.nan)
        point = extras[:, index * self._point_width : (index + 1) * self._point_width]
        seen = (point[:, 2:] >= _MIN_POINT_CONFIDENCE).all(1, keepdims=True)
        return np.where(seen, point[:, :2], np.nan)
