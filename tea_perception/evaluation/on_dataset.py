"""Detection scores on a labelled dataset."""

from collections.abc import Iterable

from tea_perception.datasets.labelled import LabelledImage, Labels
from tea_perception.detection.detections import Detections
from tea_perception.evaluation.boxes import shoot_ap50
from tea_perception.evaluation.detection_tally import DetectionTally
from tea_perception.evaluation.scores import Scores
from tea_perception.evaluation.trial import Trial
from tea_perception.images.photos import read_photo


def score_dataset(
    trial: Trial, images: Iterable[LabelledImage], split: str, tolerance_px: float
) -> list[Scores]:
    tallies = {method: DetectionTally(tolerance_px, crowds=True) for method in trial.settings}
    ranked: dict[str, list[tuple[Detections, Labels]]] = {method: [] for method in tallies}
    for image in images:
        color = read_photo(image.path)
        detections, candidates = trial.detect(color), trial.detect(color, for_curve=True)
        for method, tally in tallies.items():
            tally.add(detections[method], candidates[method], image.labels)
            ranked[method].append((candidates[method], image.labels))
    scores = []
    for method, tally in tallies.items():
        figures = {"images": len(ranked[method]), **tally.figures(), **trial.timing(method)}
        figures["shoot_ap50"] = shoot_ap50(ranked[method]) if figures["shoots"] else None
        errors = {"Cut point error of the model (px)": tally.cut_errors_px()}
        scores.append(Scores(method, split, figures, tally.curve(), errors))
    return scores
