"""Detection scores, gathered image by image."""

from typing import Any

import numpy as np

from tea_perception.batch import Array
from tea_perception.datasets.labelled import Labels
from tea_perception.detection.detections import Detections
from tea_perception.evaluation import boxes
from tea_perception.evaluation.boxes import BoxMatches
from tea_perception.evaluation.masks import confusion_matrix
from tea_perception.evaluation.points import percentile, share
from tea_perception.grades import GRADES, UNKNOWN


class DetectionTally:
    def __init__(self, tolerance_px: float, *, crowds: bool) -> None:
        self._tolerance_px, self._crowds = tolerance_px, crowds
        self._ranked: list[BoxMatches] = []
        self._shoots = self._found = self._false = self._labelled_cuts = 0
        self._grades = np.zeros((len(GRADES), len(GRADES)), int)
        self._cut_errors_px: list[Array] = []
        self._tip_errors_px: list[Array] = []

    def add(self, detections: Detections, candidates: Detections, labels: Labels) -> None:
        """`detections` are at the working `min_score`; `candidates`, for AP, at the lowest."""
        self._ranked.append(boxes.match_boxes(candidates, labels, crowds=self._crowds))
        matches = boxes.match_boxes(detections, labels, crowds=self._crowds)
        detection_rows, label_rows = matches.pairs()
        found, true = detections[detection_rows], labels[label_rows]
        self._shoots += int((~labels.ignored).sum())
        self._found += len(found)
        self._false += int((matches.label_rows[:, 0] == boxes.FALSE).sum())
        self._labelled_cuts += int(np.isfinite(labels.cut_uv[~labels.ignored, 0]).sum())
        self._grades += confusion_matrix(true.grades, found.grades, len(GRADES))
        self._cut_errors_px.append(np.linalg.norm(found.cut_uv - true.cut_uv, axis=1))
        self._tip_errors_px.append(np.linalg.norm(found.tip_uv - true.tip_uv, axis=1))

    def curve(self) -> tuple[Array, Array]:
        return boxes.precision_recall_curve(BoxMatches.concatenate(self._ranked), self._shoots)

    def cut_errors_px(self) -> Array:
        return _measured(self._cut_errors_px)

    def figures(self) -> dict[str, Any]:
        ranked, shoots, found = BoxMatches.concatenate(self._ranked), self._shoots, self._found
        levels = range(len(boxes.IOU_THRESHOLDS))
        aps = [boxes.average_precision(ranked, shoots, level) for level in levels]
        # A model that gives no grades has no accuracy, which is not the same as 0%.
        graded = self._grades[:UNKNOWN] * self._grades[:, :UNKNOWN].any()
        cut_errors_px = self.cut_errors_px()
        near = (cut_errors_px <= self._tolerance_px).sum()
        return {
            "shoots": shoots,
            "precision": share(found, found + self._false),
            "recall": share(found, shoots),
            "f1": share(2 * found, shoots + found + self._false),
            "ap50": aps[0] if shoots else None,
            "ap50_95": float(np.mean(aps)) if shoots else None,
            "grade_accuracy": share(graded.trace(), graded.sum()),
            "grade_confusion": self._grades.tolist(),
            "model_cuts_within_tolerance": share(near, self._labelled_cuts),
            "model_cut_median_px": percentile(cut_errors_px, 50),
            "model_tip_median_px": percentile(_measured(self._tip_errors_px), 50),
        }


def _measured(errors: list[Array]) -> Array:
    joined = np.concatenate(errors)
    return joined[np.isfinite(joined)]
