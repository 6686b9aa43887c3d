import base64
from pathlib import Path

import numpy as np
import pytest
from support.tiny_models import (
    FLOAT,
    UINT8,
    constant_model,
    node,
    our_metadata,
    save_model,
    shoot_row,
)

from tea_perception.detection.close_up import CLOSE_UP_KEY
from tea_perception.detection.detector import load_detector
from tea_perception.detection.windows import Windows
from tea_perception.errors import InputError
from tea_perception.grades import GRADES
from tea_perception.settings import Settings

BLACK = np.zeros((360, 640, 3), np.uint8)  # twice the tiny models' input
SQUARE = (20, 20, 60, 60)  # its window is centred on (80, 80) and reaches 60 px


def red_close_up(tmp_path):
    """Scores a close-up by its reddest pixel, and always gives the same places in it."""
    row = np.array([[-0.5, -0.5, 0.5, 0.25, 0, 0, 0.5, 0, -0.5, 0.05, 0.05, 0, 0, 1]], np.float32)
    nodes = [
        node("Cast", ["close_ups"], ["floats"], to=FLOAT),
        node("Gather", ["floats", "red_index"], ["red"], axis=3),
        node("ReduceMax", ["red"], ["reddest"], axes=[1, 2], keepdims=0),
        node("Mul", ["reddest", "score_column"], ["scores"]),
        node("Add", ["scores", "row"], ["out"]),
    ]
    constants = {
        "red_index": np.array([2]),
        "score_column": np.eye(14, dtype="f")[4] / 255,
        "row": row,
    }
    path = save_model(
        tmp_path / "c.onnx", nodes, constants, ("close_ups", UINT8, ["n", 48, 48, 3]), {}
    )
    return base64.b64encode(Path(path).read_bytes()).decode()


def detector_of(tmp_path, rows, graph=None, **settings):
    metadata = our_metadata() | {CLOSE_UP_KEY: graph or red_close_up(tmp_path)}
    return load_detector(
        Settings(model=constant_model(tmp_path / "m.onnx", rows, metadata=metadata), **settings)
    )


@pytest.mark.parametrize("channels", [3, 4])
def test_the_close_up_redraws_the_shoot_in_source_pixels(tmp_path, channels):
    row = shoot_row(SQUARE)
    row[5:9] = 40, 55, 40, 25  # where the close-up will put them too
    found = detector_of(tmp_path, [row])(np.full((360, 640, channels), 255, np.uint8))
    assert found.boxes_xyxy.tolist() == [[48, 48, 112, 100]]  # a fifth is the proposal
    assert found.cut_uv[0] == pytest.approx((79.5, 109.5))
    assert found.tip_uv[0] == pytest.approx((79.5, 49.5))
    assert found.cut_sigma_px == pytest.approx([3])
    assert GRADES[found.grades[0]] == "bud_two_leaves"


def test_it_confirms_a_weak_proposal_and_drops_a_false_one(tmp_path):
    image = BLACK.copy()
    image[70:90, 70:90, 2] = 255
    rows = [shoot_row(SQUARE, score=0.3), shoot_row((120, 20, 160, 60), score=0.6)]
    assert detector_of(tmp_path, rows)(image).boxes_xyxy[:, 0].tolist() == [48]
    assert detector_of(tmp_path, rows, close_up=False)(image).boxes_xyxy[:, 0].tolist() == [240]


@pytest.mark.parametrize("count", [0, 300])
def test_any_number_of_proposals_is_looked_at(tmp_path, count):
    corners = np.array([(10 * (i % 30), 10 * (i // 30)) for i in range(count)])
    rows = [shoot_row(score=0), *(shoot_row((x, y, x + 8, y + 8)) for x, y in corners)]
    assert len(detector_of(tmp_path, rows)(BLACK + 255)) == count


@pytest.mark.parametrize("damaged", ["abc", "bm8gbW9kZWw="])
def test_a_damaged_close_up_is_refused_by_its_models_name(tmp_path, damaged):
    with pytest.raises(InputError, match=r"m\.onnx.*again"):
        detector_of(tmp_path, [shoot_row()], damaged)


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_spot_lies_in_a_window_where_its_place_says(mirror):
    image = BLACK.copy()
    image[100:104, 200:204] = 255
    windows = Windows(np.array([[210.0, 90]]), np.array([[mirror * 24.0, 48]]))
    rows, columns = np.nonzero(windows.cut_from(image)[0, ..., 0] > 127)
    place = (np.array([columns.mean(), rows.mean()]) + 0.5) / 24 - 1
    assert windows.to_source(place[None, None])[0, 0] == pytest.approx((202, 102))
    assert windows.to_places(np.array([[[202, 102]]]))[0, 0] == pytest.approx(place)
