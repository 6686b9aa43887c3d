from pathlib import Path

import numpy as np
import pytest
from support.tiny_models import constant_model, our_metadata, red_finder, shoot_row

from tea_perception.detection.detector import load_detector
from tea_perception.detection.fitting import Fitting, resized
from tea_perception.errors import InputError
from tea_perception.grades import GRADES
from tea_perception.settings import Settings

IMAGE = np.zeros((360, 640, 3), np.uint8)  # twice the tiny models' input


def detector_of(tmp_path, rows, metadata=None, **settings):
    model = constant_model(tmp_path / "m.onnx", rows, metadata=metadata)
    return load_detector(Settings(model=model, **settings))


@pytest.mark.parametrize("size", [(2208, 1242), (1920, 1080), (1280, 720), (672, 376), (200, 300)])
@pytest.mark.parametrize("channels", [3, 4])
def test_a_shoot_in_each_corner_is_boxed_in_source_pixels(tmp_path, size, channels):
    detect = load_detector(Settings(model=red_finder(tmp_path / "m.onnx")))
    width, height = size
    one_input_pixel = max(size) / 320
    for x, y in [(0, 0), (width - 60, 0), (0, height - 90), (width - 60, height - 90)]:
        image = np.zeros((height, width, channels), np.uint8)
        image[y : y + 90, x : x + 60, 2] = 255
        found = detect(image)
        assert found.boxes_xyxy[0] == pytest.approx([x, y, x + 60, y + 90], abs=one_input_pixel)
        assert found.cut_uv[0] == pytest.approx([x + 29.5, y + 44.5], abs=one_input_pixel / 2)


def test_points_have_pixel_centres_at_whole_numbers(tmp_path):
    found = detector_of(tmp_path, [shoot_row(classes=(0.2, 0.8))])(IMAGE)
    assert found.boxes_xyxy.tolist() == [[20, 40, 100, 160]]
    assert found.cut_uv.tolist() == [[59.5, 155.5]]
    assert found.tip_uv.tolist() == [[59.5, 43.5]]
    assert found.cut_sigma_px.tolist() == [4]
    assert GRADES[found.grades[0]] == "bud"


def test_a_model_without_points_gives_nan(tmp_path):
    found = detector_of(tmp_path, [shoot_row()], our_metadata(has_points=False))(IMAGE)
    assert len(found) == 1
    assert np.isnan([*found.cut_uv[0], *found.tip_uv[0], *found.cut_sigma_px]).all()


def test_one_shoot_under_two_grades_comes_out_once(tmp_path):
    rows = [shoot_row(score=0.6), shoot_row((11, 21, 50, 80), 0.8, (0, 1))]
    assert detector_of(tmp_path, rows)(IMAGE).scores == pytest.approx([0.8])
    boxes_only = detector_of(tmp_path, rows, our_metadata(has_points=False), nms_iou=1)
    assert boxes_only(IMAGE).scores == pytest.approx([0.8, 0.6])


def test_a_bud_found_again_inside_its_shoot_comes_out_once(tmp_path):
    rows = [
        shoot_row(score=0.8),
        shoot_row((20, 20, 35, 50), 0.6),
        shoot_row((45, 20, 70, 80), 0.5),
    ]
    assert detector_of(tmp_path, rows)(IMAGE).scores == pytest.approx([0.8, 0.5])


def test_another_shoot_in_the_corner_of_a_large_box_stays(tmp_path):
    rows = np.array([shoot_row((10, 20, 90, 80), 0.6), shoot_row((70, 30, 85, 60), 0.8)])
    rows[1, 5:9] = 78, 58, 78, 32
    assert detector_of(tmp_path, rows)(IMAGE).scores == pytest.approx([0.8, 0.6])


def test_the_cells_that_see_one_shoot_vote_on_its_cut_point(tmp_path):
    rows = np.array([shoot_row(score=0.8), shoot_row((11, 21, 50, 80), 0.4)])
    rows[1, 5] += 5
    found = detector_of(tmp_path, rows, min_score=0.3)(IMAGE)
    assert found.cut_uv[0] == pytest.approx([59.5 + 10 / 5, 155.5])


def test_the_cap_keeps_the_strongest(tmp_path):
    rows = [shoot_row((20 * i, 0, 20 * i + 10, 10), 0.5 + i / 20) for i in range(8)]
    assert detector_of(tmp_path, rows, max_detections=2)(IMAGE).scores == pytest.approx([0.85, 0.8])


def test_boxes_are_clipped_and_impossible_ones_dropped(tmp_path):
    in_the_padding, not_a_number = (0, 182, 40, 190), (np.nan, 0, 5, 5)
    boxes = [(-5, -5, 30, 30), (300, 170, 340, 200), in_the_padding, not_a_number, (9, 9, 9, 9)]
    found = detector_of(tmp_path, [shoot_row(box) for box in boxes])(IMAGE)
    assert found.boxes_xyxy.tolist() == [[0, 0, 60, 60], [600, 340, 640, 360]]


def test_min_score_changes_between_calls(tmp_path):
    detect = detector_of(tmp_path, [shoot_row(score=0.5)], min_score=0.4)
    assert len(detect(IMAGE)) == 1
    detect.min_score = 0.6
    assert detect(IMAGE).boxes_xyxy.shape == (0, 4)


def test_input_size_overrides_the_models(tmp_path):
    found = detector_of(tmp_path, [shoot_row()], input_size=640)(IMAGE)
    assert found.boxes_xyxy.tolist() == [[10, 20, 50, 80]]


def test_padding_is_black_and_only_right_and_below():
    image = Fitting(100, 100, 32)(np.full((100, 200, 4), 9, np.uint8)).image
    assert image.shape == (64, 128, 3)
    assert (image[:50, :100] == 9).all()
    assert image.sum() == 9 * 50 * 100 * 3


def test_shrinking_never_loses_a_thin_stem():
    for column in range(100, 114):
        image = np.zeros((14, 2208, 3), np.uint8)
        image[:, column] = 255
        assert resized(image, 320, 2)[0, :, 0].sum() > 255 * 320 / 2208 / 3


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ({"metadata": {}}, "unknown kind"),
        ({"metadata": {"tea_perception": "{"}}, "no usable tea_perception description"),
        ({"metadata": our_metadata(stride=0)}, r"description \(stride\)"),
        ({"metadata": our_metadata(format_version=2)}, "format version 2.*upgrade"),
        ({"metadata": our_metadata(layout="mask")}, "gives a mask, not shoots"),
        ({"metadata": our_metadata(classes=["bud"])}, "does not match its metadata"),
        ({"model_input": ("image", 1, [1, 3, 8, 8])}, "fails on an input of shape"),
        ({"ir_version": 99}, "too new for ONNX Runtime"),
    ],
)
def test_a_foreign_model_gets_one_sentence(tmp_path, capfd, options, sentence):
    model = constant_model(tmp_path / "m.onnx", [shoot_row()], **options)
    with pytest.raises(InputError, match=sentence) as refusal:
        load_detector(Settings(model=model))
    assert "m.onnx" in str(refusal.value)
    assert "\n" not in str(refusal.value)
    assert capfd.readouterr() == ("", "")


def test_a_file_that_is_no_model_gets_one_sentence(tmp_path):
    whole = Path(red_finder(tmp_path / "whole.onnx")).read_bytes()
    for name, content, sentence in [
        ("cut.onnx", whole[: len(whole) // 2], "not a whole ONNX model"),
        ("empty.onnx", b"", "not a whole ONNX model"),
        ("best.pt", b"PK\x03\x04", "PyTorch checkpoint"),
        ("absent.onnx", None, "No such file"),
        (".", None, "Is a directory"),
    ]:
        if content is not None:
            (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=sentence):
            load_detector(Settings(model=str(tmp_path / name)))
