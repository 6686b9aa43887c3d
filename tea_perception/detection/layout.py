"""How one kind of model takes its input and lays out its output."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.detection.fitting import Fitting
from tea_perception.detection.model_info import ModelInfo
from tea_perception.detection.runtime import Network
from tea_perception.errors import InputError
from tea_perception.grades import grade_of
from tea_perception.settings.detection import DetectionSettings


class Layout(Protocol):
    info: ModelInfo
    fitting: Fitting

    def tensor(self, image: Array) -> Array:
        """The network's input for a fitted BGR image."""

    def fits(self, outputs: list[Array]) -> bool:
        """Whether the outputs have the shape that the metadata promises."""

    def decode(self, outputs: list[Array], min_score: float) -> Detections:
        """Candidates before suppression, in continuous input pixels."""


class OwnInput:
    """The input of every model of ours: uint8 BGR, [1, H, W, 3]."""

    def __init__(self, network: Network, settings: DetectionSettings) -> None:
        self.info = ModelInfo.from_metadata(network.metadata, network.path)
        size = settings.input_size or self.info.input_size
        self.fitting = Fitting(size, size, self.info.stride)

    def tensor(self, image: Array) -> Array:
        return image[None]


class ShootsLayout(OwnInput):
    """Rows of x0, y0, x1, y1, score, cut u, v, tip u, v, cut sigma, then class probabilities."""

    def __init__(self, network: Network, settings: DetectionSettings) -> None:
        super().__init__(network, settings)
        if self.info.layout == "lifts":
            raise InputError(f"The model '{network.path}' is a lifter; give it as lifter_model.")
        if self.info.layout != "shoots":
            output = "a mask" if self.info.layout == "mask" else "picking zones"
            raise InputError(
                f"The model '{network.path}' gives {output}, not shoots; give a shoot detector, "
                "or choose the method mdy7."
            )
        self._grades = np.array([grade_of(name) for name in self.info.classes])

    def fits(self, outputs: list[Array]) -> bool:
        return outputs[0].ndim == 3 and outputs[0].shape[2] == 10 + len(self._grades)

    def decode(self, outputs: list[Array], min_score: float) -> Detections:
        rows = outputs[0][0]
        rows = rows[rows[:, 4] >= min_score].astype(float)
        found = Detections.from_boxes(rows[:, :4], rows[:, 4], self._grades[rows[:, 10:].argmax(1)])
        if not self.info.has_points:
            return found
        return replace(found, cut_uv=rows[:, 5:7], tip_uv=rows[:, 7:9], cut_sigma_px=rows[:, 9])
