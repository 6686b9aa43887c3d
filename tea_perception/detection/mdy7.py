"""MDY7-3PTB: segment the shoots, detect picking zones in what remains, take their centres."""

import hashlib
from dataclasses import replace
from pathlib import Path

from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.detection.detector import Detector, in_source_pixels, suppressed
from tea_perception.detection.layout import OwnInput
from tea_perception.detection.model_info import METADATA_KEY, ModelInfo
from tea_perception.detection.runtime import Network
from tea_perception.detection.segmenter import Segmenter, confidences, mask_of
from tea_perception.detection.zones import RIVAL_SCORE, shoots_of, without_background
from tea_perception.errors import InputError
from tea_perception.resources import resource_path
from tea_perception.settings.detection import DetectionSettings

SHIPPED_MODELS = {"mask": "models/mdy7_segmenter.onnx", "zones": "models/mdy7_zones.onnx"}
#: The network that is trained on images with their background.
DIRECT_NETWORK = "yolov7-direct"
#: Zones are small, so two on one stem overlap little.
_SAME_ZONE_IOU = 0.15
#: Small boxes score low. This lifts their scores, so that one `min_score` suits every method.
_SCORE_POWER = 2 / 3


class ZonesLayout(OwnInput):
    """Rows that start with a zone's x0, y0, x1, y1 and score."""

    def fits(self, outputs: list[Array]) -> bool:
        return outputs[0].ndim == 3 and outputs[0].shape[2] == 10 + len(self.info.classes)

    def decode(self, outputs: list[Array], min_score: float) -> Detections:
        rows = outputs[0][0]
        rows = rows[rows[:, 4] >= min_score]
        return Detections.from_boxes(rows[:, :4], rows[:, 4])


class Mdy7Detector(Detector):
    """A shoot's box is its segment's, and its cut point is its zone's centre.

    `network` and `info` are the zone detector's, and `sha256` stands for both models.
    """

    def __init__(self, settings: DetectionSettings) -> None:
        given = Path(settings.model).expanduser() if settings.model else None
        paths = {layout: resource_path(path) for layout, path in SHIPPED_MODELS.items()}
        paths.update(_models_at(given, settings) if given else {})
        self.segmenter = Segmenter(paths["mask"], settings)
        super().__init__(paths["zones"], settings, ZonesLayout)
        self.networks.append(self.segmenter.network)
        self.model_path = given or paths["mask"]
        digests = self.segmenter.network.sha256 + self.network.sha256
        self.sha256 = hashlib.sha256(digests.encode()).hexdigest()

    def __call__(self, color: Array) -> Detections:
        fitted, probabilities = self.segmenter.probabilities(color)
        mask = mask_of(probabilities)
        is_direct = self.info.network == DIRECT_NETWORK
        zones = self.zones(fitted.image if is_direct else without_background(fitted.image, mask))
        shoots = shoots_of(zones, mask)
        # The zone detector takes whatever the mask leaves for a shoot, a young leaf too.
        scores = shoots.scores * confidences(probabilities, shoots.boxes_xyxy)
        shoots = replace(shoots, scores=scores**_SCORE_POWER)
        shoots = in_source_pixels(shoots[shoots.scores >= self.min_score], fitted, color)
        return suppressed(shoots, self._settings.nms_iou, self._settings.max_detections)

    def zones(self, image: Array) -> Detections:
        """The second stage alone. Zones from `RIVAL_SCORE` up are kept at any `min_score`."""
        found = self._candidates(image, min(self.min_score ** (1 / _SCORE_POWER), RIVAL_SCORE))
        return suppressed(found, _SAME_ZONE_IOU, self._settings.max_detections)


def _models_at(path: Path, settings: DetectionSettings) -> dict[str, Path]:
    """By layout: the file, or the models in the folder and in its run folders."""
    files = sorted([*path.glob("*.onnx"), *path.glob("*/*.onnx")]) if path.is_dir() else [path]
    found: dict[str, Path] = {}
    for file in files:
        if file != path and file.name.startswith("."):
            continue
        metadata = Network(file, settings).metadata
        layout = ModelInfo.from_metadata(metadata, file).layout if METADATA_KEY in metadata else ""
        if layout in found:
            raise InputError(
                f"'{found[layout]}' and '{file}' are models of the same stage; give a folder with "
                "one segmenter and one zone detector."
            )
        if layout in SHIPPED_MODELS:
            found[layout] = file
    if not found:
        raise InputError(
            f"'{path}' gives the method mdy7 no segmenter and no zone detector; give a model of "
            "`train --network deeplab` or `yolov7`, or a folder with both."
        )
    return found
