import json

import numpy as np
import pytest
from support.data import text
from support.mdy7 import fixed_zones, green_segmenter
from typer.testing import CliRunner

from tea_perception.cli.main import app
from tea_perception.evaluation.on_scenes import score_scenes
from tea_perception.evaluation.points import pair_in_boxes
from tea_perception.evaluation.trial import Ideal, Trial
from tea_perception.images.photos import write_image
from tea_perception.settings import Settings
from tea_perception.simulation.scenes import benchmark_scene


@pytest.fixture
def pair(tmp_path):
    (tmp_path / "pair").mkdir()
    green_segmenter(tmp_path / "pair/mask.onnx")
    fixed_zones(tmp_path / "pair/zones.onnx", (35, 90, 55, 110, 0.9))
    return tmp_path / "pair"


def dataset_results(tmp_path, pair, label):
    """The segmenter finds a square of 80 px."""
    root, image = tmp_path / "data", np.zeros((320, 320, 3), np.uint8)
    (root / "valid").mkdir(parents=True)
    image[80:160, 80:160] = 255
    write_image(root / "valid/a.png", image)
    text(root / "valid/a.txt", label)
    text(root / "classes.txt", "bud")
    options = ["--method", "mdy7", "--model", pair, "--compare", "refined", "--out", tmp_path / "o"]
    result = CliRunner().invoke(app, ["evaluate", *map(str, [root, *options])])
    assert result.exit_code == 0, result.output
    return json.loads((tmp_path / "o/metrics.json").read_text())["results"]


def test_polygons_score_the_mask_and_other_methods_keep_their_model(tmp_path, pair):
    mdy7, refined = dataset_results(tmp_path, pair, "0 0.25 0.25 0.75 0.25 0.75 0.5 0.25 0.5")
    assert mdy7["shoot_iou"] == pytest.approx(1 / 2, abs=0.02)
    assert mdy7["miou"] == pytest.approx((1 / 2 + 14 / 15) / 2, abs=0.01)
    assert mdy7["mpa"] == pytest.approx((1 + 14 / 15) / 2, abs=0.01)
    assert mdy7["mrecall"] == pytest.approx((1 / 2 + 1) / 2, abs=0.01)
    assert "miou" not in refined
    assert refined["model"]["file"] == "tea_shoots.onnx"


def test_plain_boxes_give_no_mask_scores(tmp_path, pair):
    assert "miou" not in dataset_results(tmp_path, pair, "0 0.5 0.375 0.5 0.25")[0]


def test_a_zone_counts_one_point():
    points_uv = np.array([[9, 9], [8, 8], [25, 11], [29, 1]])
    rows, zones = pair_in_boxes(points_uv, np.array([[0, 0, 10, 10], [20, 0, 30, 10]]))
    assert (rows.tolist(), zones.tolist()) == ([1, 3], [0, 1])


def test_every_method_gets_its_share_of_points_in_the_zone():
    trial = Trial(Settings(method="mdy7"), ["refined", "paper"], Ideal(points=True))
    scores = score_scenes(trial, [benchmark_scene(0, "VGA")], 13)
    mdy7, refined, paper = (each.figures["points_in_zone"] for each in scores)
    assert mdy7 == refined == 1
    assert 0 < paper < 1


def test_the_shipped_pair_segments_and_picks_in_a_simulated_scene():
    trial = Trial(Settings(method="mdy7", threads=1))
    (scores,) = score_scenes(trial, [benchmark_scene(1005, "HD720")], 13)
    assert scores.figures["miou"] > 0.7
    assert scores.figures["points_in_zone"] > 0.6
    assert scores.figures["shoots_within_10_mm"] > 0.25
