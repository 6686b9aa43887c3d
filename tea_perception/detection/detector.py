"""A colour image to detections: propose shoots, look closer at each, suppress duplicates."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.detection.close_up import CLOSE_UP_KEY, PROPOSAL_SCORE, CloseUp
from tea_perception.detection.consensus import with_agreed_cuts, without_parts
from tea_perception.detection.detections import Detections
from tea_perception.detection.fitting import Fitted
from tea_perception.detection.layout import Layout, OwnInput, ShootsLayout
from tea_perception.detection.model_info import METADATA_KEY
from tea_perception.detection.runtime import Network
from tea_perception.detection.ultralytics_layout import UltralyticsLayout, is_ultralytics
from tea_perception.errors import InputError
from tea_perception.resources import resource_path
from tea_perception.settings import Settings
from tea_perception.settings.detection import DetectionSettings

SHIPPED_MODEL = "models/tea_shoots.onnx"
_CANDIDATES_PER_DETECTION = 20


class Detector:
    """Call it with a BGR or BGRA image, from one thread. `min_score` may change between calls."""

    def __init__(
        self,
        model_path: Path,
        settings: DetectionSettings,
        layout_of: Callable[[Network, DetectionSettings], Layout] | None = None,
    ) -> None:
        self.model_path = model_path
        self.min_score = settings.min_score
        self._settings = settings
        self.network = Network(model_path, settings)
        self.sha256 = self.network.sha256
        self._layout = (layout_of or _layout_of)(self.network, settings)
        self.info = self._layout.info
        outputs = warm_up(self.network, self._layout)
        if not self._layout.fits(outputs):
            raise InputError(
                f"The model '{model_path}' gives an output of shape {outputs[0].shape}, which "
                "does not match its metadata; export it again."
            )
        has_close_up = settings.close_up and CLOSE_UP_KEY in self.network.metadata
        self._close_up = CloseUp(self.network, settings) if has_close_up else None
        self.networks = [self.network, *([self._close_up.network] if self._close_up else [])]

    @property
    def worst_placed(self) -> Network:
        """Each network finds its own provider, and a GPU may take one but not another."""
        return max(self.networks, key=lambda network: len(network.passed_over))

    @property
    def provider(self) -> str:
        return self.worst_placed.provider

    def __call__(self, color: Array) -> Detections:
        if self._close_up is None:
            found = self.proposals(color, self.min_score)
        elif len(found := self.proposals(color, min(self.min_score, PROPOSAL_SCORE))):
            found = self._close_up(color, found)
            found = self._merged(found[found.scores >= self.min_score])
        return without_parts(found) if _has_points(found) else found

    def proposals(self, color: Array, min_score: float) -> Detections:
        """The first look alone, at the whole frame."""
        return self._merged(self._candidates(color, min_score))

    def _merged(self, candidates: Detections) -> Detections:
        kept = suppressed(candidates, self._settings.nms_iou, self._settings.max_detections)
        return with_agreed_cuts(kept, candidates) if _has_points(candidates) else kept

    def _candidates(self, color: Array, min_score: float) -> Detections:
        fitted = self._layout.fitting(color)
        outputs = self.network.run(self._layout.tensor(fitted.image))
        return in_source_pixels(self._layout.decode(outputs, min_score), fitted, color)


def load_detector(settings: Settings) -> Detector:
    if settings.method == "mdy7":
        from tea_perception.detection.mdy7 import Mdy7Detector  # which builds on this module

        return Mdy7Detector(settings)
    path = Path(settings.model).expanduser() if settings.model else resource_path(SHIPPED_MODEL)
    return Detector(path, settings)


def warm_up(network: Network, layout: Layout | OwnInput) -> list[Array]:
    """Starts the network on a 16:9 frame, ready for every shape that the fitting can give."""
    fitting = layout.fitting

    def blank(width: int, height: int) -> Array:
        width, height = fitting.padded_size(width, height)
        return layout.tensor(np.zeros((height, width, 3), np.uint8))

    usual = blank(fitting.width, max(round(fitting.width * 9 / 16), 1))
    return network.start(usual, blank(1, 1).shape, blank(fitting.width, fitting.height).shape)


def in_source_pixels(found: Detections, fitted: Fitted, color: Array) -> Detections:
    """Clips the boxes, and drops those of which less than a pixel lies in the image."""
    found = found[np.flatnonzero(np.isfinite(found.boxes_xyxy).all(1))]
    corners = fitted.to_source(found.boxes_xyxy.reshape(-1, 2, 2)).clip(0, color.shape[1::-1])
    return replace(
        found,
        boxes_xyxy=corners.reshape(-1, 4),
        cut_uv=fitted.to_source(found.cut_uv) - 0.5,  # points have pixel centres at whole numbers
        tip_uv=fitted.to_source(found.tip_uv) - 0.5,
        cut_sigma_px=found.cut_sigma_px / fitted.scale_xy.mean(),
    )[(corners[:, 1] - corners[:, 0] >= 1).all(1)]


def suppressed(found: Detections, max_iou: float, max_count: int) -> Detections:
    """Strongest first. Grades take no part: one shoot must not come out under two of them."""
    found = found[np.argsort(-found.scores, kind="stable")[: _CANDIDATES_PER_DETECTION * max_count]]
    boxes = found.boxes_xyxy
    boxes_xywh = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    kept = cv2.dnn.NMSBoxes(boxes_xywh.tolist(), found.scores.tolist(), 0, max_iou)
    return found[np.asarray(kept, int).reshape(-1)[:max_count]]


def _has_points(found: Detections) -> bool:
    return len(found) > 0 and bool((found.cut_sigma_px > 0).all())


def _layout_of(network: Network, settings: DetectionSettings) -> Layout:
    if len(network.inputs) == 1 and METADATA_KEY in network.metadata:
        return ShootsLayout(network, settings)
    if len(network.inputs) == 1 and is_ultralytics(network.metadata):
        return UltralyticsLayout(network, settings)
    raise InputError(
        f"'{network.path}' is an ONNX model of an unknown kind; give one from `tea-perception "
        "train`, or an Ultralytics detect, segment or pose export."
    )
