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

_SHOOT_PROBABILITY = 0.5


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

    def fitted_mask(self, color: Array) -> tuple[Fitted, Array]:
        """The image as the network sees it, and the mask of that."""
        fitted, probabilities = self._run(color)
        return fitted, (probabilities > _SHOOT_PROBABILITY).view(np.uint8)

    def __call__(self, color: Array) -> Array:
        """The mask at the image's own size."""
        fitted, probabilities = self._run(color)
        size = color.shape[1::-1]
        width, height = np.rint(fitted.scale_xy * size).astype(int)
        enlarged = cv2.resize(probabilities[:height, :width], size)
        return (enlarged > _SHOOT_PROBABILITY).view(np.uint8)

    def _run(self, color: Array) -> tuple[Fitted, Array]:
        fitted = self._input.fitting(color)
        return fitted, self.network.run(self._input.tensor(fitted.image))[0][0]
