from pathlib import Path

import numpy as np
from support.data import labels

from tea_perception.datasets.labelled import LabelledImage
from tea_perception.datasets.masks import BACKGROUND, SHOOT, UNLABELLED, shoot_mask


def square(x, y, side):
    return np.array([[0, 0], [side, 0], [side, side], [0, side]]) + np.array([x + 0.5, y + 0.5])


def test_outlines_are_drawn_and_the_rest_of_a_label_is_unlabelled():
    boxes = [[2, 2, 17, 17], [10, 10, 31, 31], [40.5, 2.5, 44.5, 6.5]]
    outlines = [[square(2, 2, 9), square(7, 7, 9)], [square(10, 10, 20)], []]
    image = LabelledImage(Path("a.jpg"), labels(boxes, [False, True, False]), outlines)
    expected = np.full((40, 50), BACKGROUND)
    expected[10:31, 10:31] = expected[2:7, 40:45] = UNLABELLED
    expected[2:12, 2:12] = expected[7:17, 7:17] = SHOOT
    np.testing.assert_array_equal(shoot_mask(image, 50, 40), expected)
