"""Does removing the background help YOLOv7 to find picking zones?

Give two zone detectors that were trained alike, one as `yolov7` and one as `yolov7-direct`:

    python benchmarks/segment_first.py masked/model.onnx direct/model.onnx [--stills FOLDER]

Zones are scored as they leave the network. Times are CPU time on one thread.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from time import process_time

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.datasets.labelled import Labels
from tea_perception.detection.detections import Detections
from tea_perception.detection.detector import in_source_pixels
from tea_perception.detection.mdy7 import Mdy7Detector
from tea_perception.detection.segmenter import mask_of
from tea_perception.detection.zones import picking_zones, without_background
from tea_perception.evaluation.detection_tally import DetectionTally
from tea_perception.evaluation.marked_shoots import read_marked_shoots
from tea_perception.evaluation.pick_tally import scored_shoots
from tea_perception.evaluation.points import distances, pair_within
from tea_perception.evaluation.trial import CURVE_MIN_SCORE
from tea_perception.images.photos import read_photo
from tea_perception.settings import Settings
from tea_perception.simulation.scenes import benchmark_scene

TOLERANCE_PX = 13
#: The zone score at which a sure segment passes the default `min_score`.
MIN_SCORE = 0.35


class Rivals:
    def __init__(self, masked_model: str, direct_model: str) -> None:
        self.masked, self.direct = (
            Mdy7Detector(Settings(model=model, threads=1, min_score=CURVE_MIN_SCORE))
            for model in (masked_model, direct_model)
        )
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def zones(self, color: Array, true_mask: Array | None = None) -> dict[str, Detections]:
        started = process_time()
        fitted, probabilities = self.masked.segmenter.probabilities(color)
        mask = mask_of(probabilities)
        self.seconds["segmenter"].append(process_time() - started)
        runs = {
            "direct": (self.direct, fitted.image),
            "segment first": (self.masked, without_background(fitted.image, mask)),
        }
        if true_mask is not None:
            levels = cv2.resize(true_mask * np.uint8(255), None, None, *fitted.scale_xy)
            mask = np.zeros_like(mask)
            mask[: levels.shape[0], : levels.shape[1]] = levels > 127
            runs["true masks"] = self.masked, without_background(fitted.image, mask)
        found = {}
        for name, (detector, image) in runs.items():
            started = process_time()
            found[name] = in_source_pixels(detector.zones(image), fitted, color)
            self.seconds[name].append(process_time() - started)
        return found


def score_scenes(rivals: Rivals, count: int) -> None:
    tallies: dict[str, DetectionTally] = defaultdict(
        lambda: DetectionTally(TOLERANCE_PX, crowds=False)
    )
    for frame, view in map(benchmark_scene, range(count)):
        truth = view.truth
        zones = picking_zones(truth.boxes_xyxy, truth.cut_uv + 0.5)
        labels = Labels(zones, truth.grades, truth.cut_uv, truth.tip_uv, ~scored_shoots(truth))
        for name, found in rivals.zones(frame.color, view.shoot_ids >= 0).items():
            tallies[name].add(found[found.scores >= MIN_SCORE], found, labels)
    for name, tally in tallies.items():
        figures = tally.figures()
        shares = (f"{key} {figures[key] or 0:.3f}" for key in ("precision", "recall", "f1", "ap50"))
        print(f"simulated, {name}: {figures['shoots']} zones", *shares, sep=", ")


def score_still(rivals: Rivals, folder: Path) -> None:
    color = read_photo(folder / "color.png")
    shoots = read_marked_shoots(folder.parent / "shoots.csv", *color.shape[1::-1])
    for name, found in rivals.zones(color).items():
        boxes = found.boxes_xyxy[found.scores >= MIN_SCORE]
        gaps_px = distances((boxes[:, :2] + boxes[:, 2:] - 1) / 2, shoots.cut_uv)
        near = len(pair_within(gaps_px, TOLERANCE_PX)[0])
        print(f"real, {name}: {near} of {len(shoots)} points, from {len(boxes)} zones")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("masked_model")
    parser.add_argument("direct_model")
    parser.add_argument("--scenes", type=int, default=20)
    parser.add_argument("--stills", type=Path, help="a stills folder with a shoots.csv above it")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    rivals = Rivals(options.masked_model, options.direct_model)
    score_scenes(rivals, options.scenes)
    if options.stills:
        score_still(rivals, options.stills)
    for name in ("segmenter", "segment first", "direct"):
        print(f"{name}, alone: {1000 * np.median(rivals.seconds[name]):.0f} ms")


if __name__ == "__main__":
    main()
