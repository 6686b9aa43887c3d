"""Detection scores on a labelled dataset."""

from collections.abc import Iterable
from itertools import compress

from tea_perception.datasets.labelled import LabelledImage, Labels
from tea_perception.datasets.masks import shoot_mask
from tea_perception.detection.detections import Detections
from tea_perception.evaluation.boxes import shoot_ap50
from tea_perception.evaluation.detection_tally import DetectionTally
from tea_perception.evaluation.masks import MaskTally
from tea_perception.evaluation.scores import Scores
from tea_perception.evaluation.trial import Trial
from tea_perception.images.photos import read_photo


def score_dataset(
    trial: Trial, images: Iterable[LabelledImage], split: str, tolerance_px: float
) -> list[Scores]:
    tallies = {method: DetectionTally(tolerance_px, crowds=True) for method in trial.settings}
    ranked: dict[str, list[tuple[Detections, Labels]]] = {method: [] for method in tallies}
    masked = {method: MaskTally() for method in tallies}
    for image in images:
        color = read_photo(image.path)
        detections, candidates = trial.detect(color), trial.detect(color, for_curve=True)
        for method, tally in tallies.items():
            tally.add(detections[method], candidates[method], image.labels)
            ranked[method].append((candidates[method], image.labels))
        # A plain box leaves its shoot's pixels unknown, which would spare a segmenter its misses.
        if trial.segmenters and all(compress(image.outlines, ~image.labels.ignored)):
            true_mask = shoot_mask(image, *color.shape[1::-1])
            for method, segmenter in trial.segmenters.items():
                masked[method].add(true_mask, segmenter(color))
    scores = []
    for method, tally in tallies.items():
        figures = {"images": len(ranked[method]), **tally.figures(), **trial.timing(method)}
        figures["shoot_ap50"] = shoot_ap50(ranked[method]) if figures["shoots"] else None
        figures |= masked[method].figures()
        errors = {"Cut point error of the model (px)": tally.cut_errors_px()}
        scores.append(Scores(method, split, figures, tally.curve(), errors))
    return scores
