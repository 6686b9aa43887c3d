"""Detection and 3D scores on simulated scenes, whose truth is exact."""

from collections.abc import Iterable

import numpy as np

from tea_perception.datasets.labelled import Labels
from tea_perception.evaluation.detection_tally import DetectionTally
from tea_perception.evaluation.masks import MaskTally
from tea_perception.evaluation.pick_tally import MIN_VISIBLE, PickTally, scored_shoots
from tea_perception.evaluation.scores import Scores
from tea_perception.evaluation.trial import Trial
from tea_perception.frame import Frame
from tea_perception.simulation.view import View


def score_scenes(
    trial: Trial, scenes: Iterable[tuple[Frame, View]], tolerance_px: float
) -> list[Scores]:
    picked = {method: PickTally() for method in trial.settings}
    detected = {method: DetectionTally(tolerance_px, crowds=False) for method in trial.detectors}
    masked = {method: MaskTally() for method in trial.settings}
    count = 0
    for frame, view in scenes:
        count, truth = count + 1, view.truth
        # Detections end at the image border, so the boxes that they may match do too.
        limits = (frame.intrinsics.width, frame.intrinsics.height) * 2
        boxes_xyxy = np.clip(truth.boxes_xyxy, 0, limits)
        labels = Labels(boxes_xyxy, truth.grades, truth.cut_uv, truth.tip_uv, ~scored_shoots(truth))
        results = dict(trial.pick(frame, truth.detections(MIN_VISIBLE)))
        for method, result in results.items():
            picked[method].add(result.picks, result.rejected, truth)
        for method, candidates in trial.detect(frame.color, for_curve=True).items():
            detected[method].add(results[method].detections, candidates, labels)
        for method, segmenter in trial.segmenters.items():
            masked[method].add(view.shoot_ids >= 0, segmenter(frame.color))
    scores = []
    for method, tally in picked.items():
        figures = {"images": count, **tally.figures(), **trial.timing(method)}
        curve = None
        if method in detected:
            figures |= detected[method].figures() | masked[method].figures()
            curve = detected[method].curve()
        scores.append(Scores(method, "sim", figures, curve, tally.errors()))
    return scores
