"""Detections against true boxes, with every grade as one class. AP is COCO's."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tea_perception.batch import Array, Batch
from tea_perception.datasets.labelled import Labels
from tea_perception.detection.detections import Detections
from tea_perception.geometry import box_ious

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
FALSE, IGNORED = -1, -2
_RECALL_STEPS = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False)
class BoxMatches(Batch):
    """For each detection and each of `IOU_THRESHOLDS`: a label's row, `FALSE` or `IGNORED`."""

    scores: Array
    label_rows: Array

    def pairs(self) -> tuple[Array, Array]:
        """The rows of the detections and of the labels that match at IoU 0.5."""
        found = np.flatnonzero(self.label_rows[:, 0] >= 0)
        return found, self.label_rows[found, 0]


def match_boxes(detections: Detections, labels: Labels, *, crowds: bool = True) -> BoxMatches:
    """In order of score, each detection takes the free label that it overlaps most.

    Failing that, an ignored label excuses it. With `crowds`, such a label excuses any number of
    detections that lie in it; without, only one that matches it as a box.
    """
    ignored = labels.ignored
    overlaps = box_ious(detections.boxes_xyxy, labels.boxes_xyxy)
    if crowds:
        overlaps[:, ignored] = _shares_inside(detections.boxes_xyxy, labels.boxes_xyxy[ignored])
    label_rows = np.full((len(detections), len(IOU_THRESHOLDS)), FALSE)
    free = np.ones((len(IOU_THRESHOLDS), len(labels)), bool)
    order = np.argsort(-detections.scores, kind="stable")
    for row in order[(overlaps[order] >= IOU_THRESHOLDS[0]).any(1)]:
        allowed = free & (overlaps[row] >= IOU_THRESHOLDS[:, None])
        levels = np.flatnonzero(allowed.any(1))
        best = (allowed[levels] * (overlaps[row] + ~ignored)).argmax(1)
        label_rows[row, levels] = np.where(ignored[best], IGNORED, best)
        free[levels, best] = ignored[best] & crowds
    return BoxMatches(detections.scores, label_rows)


def precision_recall_curve(
    matches: BoxMatches, shoot_count: int, level: int = 0
) -> tuple[Array, Array]:
    """Precision and recall after each detection, best first, at `IOU_THRESHOLDS[level]`."""
    rows = matches.label_rows[np.argsort(-matches.scores, kind="stable"), level]
    found = np.cumsum(rows[rows != IGNORED] >= 0)
    return found / np.arange(1, len(found) + 1), found / max(shoot_count, 1)


def average_precision(matches: BoxMatches, shoot_count: int, level: int = 0) -> float:
    precision, recall = precision_recall_curve(matches, shoot_count, level)
    best_from_here = np.maximum.accumulate(np.append(precision, 0)[::-1])[::-1]
    return float(best_from_here[np.searchsorted(recall, _RECALL_STEPS)].mean())


def shoot_ap50(images: Iterable[tuple[Detections, Labels]]) -> float:
    """AP at IoU 0.5 with ignored labels left out, so that a detection of one is false.

    Detect with a low `min_score`, or the curve ends early.
    """
    kept = [(detections, labels[~labels.ignored]) for detections, labels in images]
    if not kept:
        return 0.0
    matches = BoxMatches.concatenate([match_boxes(*image) for image in kept])
    return average_precision(matches, sum(len(labels) for _, labels in kept))


def _shares_inside(boxes_xyxy: Array, regions_xyxy: Array) -> Array:
    boxes, regions = boxes_xyxy[:, None], regions_xyxy[None]
    inside = np.clip(boxes.reshape(-1, 1, 2, 2), regions[..., None, :2], regions[..., None, 2:])
    areas = (boxes[..., 2:] - boxes[..., :2]).prod(-1)
    return (inside[..., 1, :] - inside[..., 0, :]).prod(-1) / np.maximum(areas, 1e-9)
