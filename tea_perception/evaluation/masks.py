"""Segmentation scores, from one confusion matrix summed over all images."""

import numpy as np

from tea_perception.batch import Array


def confusion_matrix(true: Array, predicted: Array, class_count: int = 2) -> Array:
    """Counts with true classes as rows. True values from `class_count` up are unlabelled."""
    labelled = true < class_count
    cells = true[labelled].astype(np.intp) * class_count + predicted[labelled]
    return np.bincount(cells, minlength=class_count**2).reshape(class_count, class_count)


class MaskTally:
    def __init__(self) -> None:
        self._confusion = np.zeros((2, 2), np.int64)

    def add(self, true: Array, predicted: Array) -> None:
        self._confusion += confusion_matrix(true, predicted)

    def figures(self) -> dict[str, float]:
        """None at all unless some true mask held a shoot, since background alone is easy."""
        (_, false), (missed, found) = self._confusion.tolist()
        if not missed + found:
            return {}
        return {**mask_scores(self._confusion), "shoot_iou": found / (found + missed + false)}


def mask_scores(confusion: Array) -> dict[str, float]:
    """Means over the classes, background included, that are true or predicted somewhere.

    `mpa` averages each class's accuracy over the pixels that are predicted to be of it, and
    `mrecall` over those that truly are.
    """
    right, true, predicted = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    present = true + predicted > 0
    totals = {"miou": true + predicted - right, "mpa": predicted, "mrecall": true}
    return {
        name: float((right / np.maximum(total, 1)).sum() / max(present.sum(), 1))
        for name, total in totals.items()
    }
