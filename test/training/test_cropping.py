import cv2
import numpy as np
import pytest

from tea_perception.datasets.labelled import LabelledImage, Labels
from tea_perception.training.cropping import mosaic, random_crop
from tea_perception.training.examples import LabelledExamples


@pytest.fixture
def example(tmp_path):
    """A white triangle with a red spot at its cut point."""
    image, triangle = (
        np.zeros((800, 800, 3), np.uint8),
        np.array([(360, 340), (440, 380), (380, 460)]),
    )
    cv2.fillPoly(image, [triangle], (255, 255, 255))
    cv2.circle(image, (390, 400), 8, (0, 0, 255), -1)
    cv2.imwrite(str(tmp_path / "a.png"), image)
    cut_uv = np.array([[390.0, 400]])
    labels = Labels(
        np.array([[360.0, 340, 441, 461]]),
        np.array([1]),
        cut_uv,
        cut_uv * np.nan,
        np.array([False]),
    )
    labelled = LabelledImage(tmp_path / "a.png", labels, [[triangle + 0.5]])
    return LabelledExamples([labelled], 400).draw(np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(12))
def test_labels_stay_on_their_pixels(example, seed):
    crop = random_crop(example, 384, np.random.default_rng(seed))
    (outline_uv,), (points_uv,) = crop.objects.outlines_uv, crop.objects.points_uv
    for layer in (crop.image[..., 2], crop.mask):
        x, y, width, height = cv2.boundingRect((layer > 60).astype(np.uint8))
        assert [*outline_uv.min(0), *outline_uv.max(0)] == pytest.approx(
            [x, y, x + width, y + height], abs=2
        )
    spot = np.argwhere(crop.image[..., 2].astype(int) - crop.image[..., 0] > 128)
    assert points_uv[0] == pytest.approx(spot.mean(0)[::-1] + 0.5, abs=0.6)
    assert np.isnan(points_uv[1]).all()


def test_a_mosaic_labels_only_what_it_shows(example):
    random = np.random.default_rng(1)
    joined = mosaic([random_crop(example, 128, random) for _ in range(4)], random)
    covered = np.zeros((128, 128), bool)
    for outline_uv in joined.objects.outlines_uv:
        (x0, y0), (x1, y1) = outline_uv.min(0).astype(int), outline_uv.max(0).astype(int) + 1
        covered[y0:y1, x0:x1] = True
    assert covered[joined.mask > 128].mean() > 0.98
    assert covered.mean() < 0.6
