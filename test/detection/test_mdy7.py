import shutil

import numpy as np
import pytest
from support.mdy7 import fixed_zones, green_segmenter
from support.tiny_models import constant_model, our_metadata, shoot_row

from tea_perception.detection.detector import load_detector
from tea_perception.errors import InputError
from tea_perception.resources import resource_path
from tea_perception.settings import Settings


def load(model="", **settings):
    return load_detector(Settings(method="mdy7", model=str(model), **settings))


@pytest.fixture
def pair(tmp_path):
    """Two run folders, as training leaves them. The networks see the image at half size."""
    for name in ("a", "b"):
        (tmp_path / "茶 [pair]" / name).mkdir(parents=True)
    fixed_zones(
        tmp_path / "茶 [pair]/a/model.onnx", (35, 90, 55, 110, 0.9), (95, 90, 115, 110, 0.32)
    )
    green_segmenter(tmp_path / "茶 [pair]/b/model.onnx")
    return tmp_path / "茶 [pair]"


@pytest.fixture
def image():
    image = np.full((300, 640, 4), 60, np.uint8)
    image[100:200, 80:100, 1] = image[100:200, 200:220, 1] = 250
    return image


def test_the_zones_centre_is_the_cut_point_of_its_segment(pair, image):
    found = load(pair)(image)
    assert found.boxes_xyxy.tolist() == [[80, 100, 100, 200]]
    assert found.cut_uv.tolist() == [[89.5, 199.5]]
    assert found.tip_uv[0] == pytest.approx((89.5, 100), abs=1)
    assert found.scores == pytest.approx([0.9 ** (2 / 3)])


def test_a_doubtful_segment_lowers_the_score(pair, image):
    image[100:200, 80:100, 1] = 160
    assert load(pair)(image).scores == pytest.approx([0.45 ** (2 / 3)], abs=0.01)


def test_min_score_changes_between_calls(pair, image):
    detector = load(pair)
    detector.min_score = 0.1
    assert len(detector(image)) == 2


def test_the_zone_detector_sees_no_background(pair, image, monkeypatch):
    detector, seen = load(pair), []
    run = detector.network.run
    monkeypatch.setattr(detector.network, "run", lambda tensor: seen.append(tensor) or run(tensor))
    detector(image)
    assert np.unique(seen[0].reshape(-1, 3), axis=0).tolist() == [[0, 0, 0], [60, 250, 60]]


def test_the_mask_comes_at_the_images_size(pair, image):
    assert np.array_equal(load(pair).segmenter(image), image[..., 1] > 128)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3)])
def test_a_blank_image_of_any_shape_has_no_shoots(pair, shape):
    detector, blank = load(pair), np.zeros((*shape, 3), np.uint8)
    assert len(detector(blank)) == 0
    assert detector.segmenter(blank).shape == shape


def test_one_file_replaces_its_own_stage(pair):
    own_zones, own_mask = (load(pair / name / "model.onnx", input_size=64) for name in "ab")
    assert (own_zones.segmenter.info.network, own_zones.info.network) == ("deeplab", "tiny")
    assert (own_mask.segmenter.info.network, own_mask.info.network) == ("tiny", "yolov7")
    assert len({own_zones.sha256, own_mask.sha256, load(pair).sha256}) == 3


def test_two_models_of_one_stage_are_refused(pair):
    shutil.copy(pair / "b/model.onnx", pair / "older.onnx")
    with pytest.raises(InputError, match=r"older\.onnx' are models of the same stage"):
        load(pair)


def test_models_of_other_methods_are_refused(tmp_path):
    with pytest.raises(InputError, match="no segmenter and no zone detector"):
        load(tmp_path)
    with pytest.raises(InputError, match="no segmenter and no zone detector"):
        load(constant_model(tmp_path / "shoots.onnx", [shoot_row()]))
    with pytest.raises(InputError, match="Cannot read the model"):
        load(tmp_path / "missing.onnx")


def test_another_method_names_mdy7_when_given_its_model():
    with pytest.raises(InputError, match=r"picking zones.*choose the method mdy7"):
        load_detector(Settings(model=str(resource_path("models/mdy7_zones.onnx"))))


def test_a_mask_of_the_wrong_shape_is_refused(pair):
    constant_model(pair / "b/model.onnx", np.zeros((4, 4)), metadata=our_metadata(layout="mask"))
    with pytest.raises(InputError, match="no mask of its input"):
        load(pair)
