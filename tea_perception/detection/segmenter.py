"""Which pixels of an image are shoot."""

from pathlib import Path

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.detection.detector import warm_up
from tea_perception.detection.fitting import Fitted
from tea_perception.detection.layout import OwnInput
from tea_perception.detection.runtime import Network
from tea_perception.errors import InputError
from tea_perception.settings.detection import DetectionSettings

#: A little under a half, since a lost stem costs more than a wide edge.
_SHOOT_PROBABILITY = 0.45
#: The focal loss keeps probabilities away from 1.
_SURE_PROBABILITY = 0.8


class Segmenter:
    """Runs a model of the layout `mask`. Masks are uint8: 1 on shoots and 0 elsewhere."""

    def __init__(self, model_path: Path, settings: DetectionSettings) -> None:
        self.network = Network(model_path, settings)
        self._input = OwnInput(self.network, settings)
        self.info = self._input.info
        shape = warm_up(self.network, self._input)[0].shape
        if len(shape) != 3 or shape[2] != self._input.fitting.padded_size(self.size_px, 1)[0]:
            raise InputError(
                f"The model '{model_path}' gives an output of shape {shape}, which is no mask of "
                "its input; export it again."
            )

    @property
    def size_px(self) -> int:
        return self._input.fitting.width

    def probabilities(self, color: Array) -> tuple[Fitted, Array]:
        """The image as the network sees it, and how likely each of its pixels is shoot."""
        fitted = self._input.fitting(color)
        return fitted, self.network.run(self._input.tensor(fitted.image))[0][0]

    def __call__(self, color: Array) -> Array:
        """The mask at the image's own size."""
        fitted, probabilities = self.probabilities(color)
        size = color.shape[1::-1]
        width, height = np.rint(fitted.scale_xy * size).astype(int)
        return mask_of(cv2.resize(probabilities[:height, :width], size))


def mask_of(probabilities: Array) -> Array:
    return (probabilities > _SHOOT_PROBABILITY).view(np.uint8)


def confidences(probabilities: Array, boxes_xyxy: Array) -> Array:
    """From 0 for a box whose best pixel barely joins the mask, to 1 for a sure one."""
    boxes = np.maximum(boxes_xyxy, 0).astype(int).tolist()
    peaks = [probabilities[y0:y1, x0:x1].max(initial=0) for x0, y0, x1, y1 in boxes]
    return np.interp(peaks, (_SHOOT_PROBABILITY, _SURE_PROBABILITY), (0, 1))
