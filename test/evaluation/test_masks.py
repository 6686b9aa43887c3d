import numpy as np
import pytest

from tea_perception.evaluation.masks import confusion_matrix, mask_scores


def test_scores_of_a_counted_example():
    true = np.array([[0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 255]], np.uint8)
    predicted = np.array([[0, 0, 0, 0, 0, 1, 1, 1, 0, 0, 1]], bool)
    confusion = confusion_matrix(true, predicted)
    assert confusion.tolist() == [[5, 1], [2, 2]]
    halves = {"miou": 5 / 8 + 2 / 5, "mpa": 5 / 7 + 2 / 3, "mrecall": 5 / 6 + 2 / 4}
    assert mask_scores(confusion) == pytest.approx({k: v / 2 for k, v in halves.items()})


def test_a_class_that_is_nowhere_does_not_count():
    assert mask_scores(np.array([[9, 0], [0, 0]])) == {"miou": 1, "mpa": 1, "mrecall": 1}
