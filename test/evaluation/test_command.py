import json
from functools import cache

import numpy as np
import pytest
import yaml
from support.data import text
from typer.testing import CliRunner

from tea_perception.cli.main import app
from tea_perception.evaluation.pick_tally import scored_shoots
from tea_perception.images.photos import read_photo, write_image
from tea_perception.simulation import scenes

FULL_SCENE = scenes.benchmark_scene


@cache
def small_scene(seed):
    return FULL_SCENE(seed, "VGA")


@pytest.fixture(autouse=True)
def small_scenes(monkeypatch):
    monkeypatch.setattr(scenes, "benchmark_scene", small_scene)


@pytest.fixture
def models():
    pytest.importorskip("onnx")
    from support import tiny_models

    return tiny_models


def run(*arguments, status=0):
    result = CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def metrics_of(out, *arguments):
    run(*arguments, "--out", out)
    return json.loads((out / "metrics.json").read_text())


@pytest.fixture
def dataset(tmp_path):
    root = tmp_path / "茶 [red] $^$"
    for split in ("train", "valid"):
        (root / split).mkdir(parents=True)
        write_image(root / split / "a.png", np.zeros((320, 320, 3), np.uint8))
    boxes = np.array([[0, 30, 50, 40, 60], [0, 130, 50, 40, 60], [1, 230, 50, 40, 60]])
    np.savetxt(root / "valid/a.txt", boxes / [1, 320, 320, 320, 320])
    text(root / "classes.txt", "bud_one_leaf\nweed")
    return root


@pytest.fixture
def model(tmp_path, models):
    scores = {10: 0.9, 210: 0.8, 110: 0.1}
    rows = [models.shoot_row((x, 20, x + 40, 80), score) for x, score in scores.items()]
    return models.constant_model(tmp_path / "model.onnx", rows)


def test_a_dataset_is_scored_at_min_score_and_its_ap_below_it(tmp_path, dataset, model):
    out = tmp_path / "out"
    metrics = metrics_of(out, dataset, "--model", model, "--ignore-class", "weed")
    assert (metrics["format_version"], metrics["data"]) == (1, "real")
    (result,) = metrics["results"]
    assert (result["frames"], result["shoots"], result["model"]["file"]) == (
        "valid",
        2,
        "model.onnx",
    )
    assert (result["precision"], result["recall"], result["grade_accuracy"]) == (1, 0.5, 1)
    assert result["ap50"] == result["ap50_95"] == 1
    assert result["shoot_ap50"] == pytest.approx((51 + 50 * 2 / 3) / 101)
    assert read_photo(out / "pr_curve.png").std() > 0

    assert "earlier run" in run(dataset, "--model", model, "--out", out, status=2)
    again = metrics_of(out, dataset, "--model", model, "--min-score", 0.05, "--overwrite")
    assert again["results"][0]["recall"] == 1


def test_a_split_without_shoots_has_no_ap(dataset, model):
    output = run(dataset, "--model", model, "--split", "train")
    assert f"Real: {dataset.name}, train split" in output
    assert "Precision" in output
    assert "AP50" not in output


def test_methods_share_scenes_and_boxes(tmp_path, models):
    truth = small_scene(0)[1].truth
    chosen = truth[scored_shoots(truth)][:3]
    rows = [models.shoot_row(box) for box in chosen.boxes_xyxy]
    metadata = models.our_metadata(input_size=672)
    model = models.constant_model(tmp_path / "model.onnx", rows, metadata=metadata)
    options = ("--scenes", 1, "--model", model, "--compare", "paper")
    metrics = metrics_of(tmp_path / "out", "sim", *options)
    assert metrics["data"] == "simulated"
    assert [result["method"] for result in metrics["results"]] == ["refined", "paper"]
    for result in metrics["results"]:
        assert (result["precision"], result["recall"]) == (1, 3 / scored_shoots(truth).sum())
        assert result["picks"] + sum(result["rejections"].values()) == 3


def test_ideal_boxes_carry_no_points_and_no_detection_scores(tmp_path):
    def result(name, *options):
        return metrics_of(tmp_path / name, "sim", "--scenes", 1, *options)["results"][0]

    boxes, points = result("boxes", "--ideal-boxes"), result("points", "--ideal-points")
    assert boxes["model"] is None
    assert not {"ap50", "grade_accuracy"} & set(boxes)
    assert boxes["error_median_mm"] != points["error_median_mm"]
    offset = result("offset", "--ideal-points", "--set", "cut_offset_m=0.03")
    assert offset["error_median_mm"] == points["error_median_mm"] < 15
    assert (tmp_path / "points/errors.png").is_file()


@pytest.fixture
def stills(tmp_path):
    frame, view = small_scene(0)
    root, camera = tmp_path / "stills", frame.intrinsics
    for name, depth_m in (("[bold]clear", view.depth_m), ("empty", np.zeros_like(view.depth_m))):
        (root / name).mkdir(parents=True)
        write_image(root / name / "color.png", frame.color)
        write_image(root / name / "depth.png", (depth_m.clip(0, 60) * 1000).astype(np.uint16))
    matrix = [camera.fx, 0, camera.cx, 0, camera.fy, camera.cy, 0, 0, 1]
    size = {"image_width": camera.width, "image_height": camera.height}
    text(root / "camera_info.yaml", yaml.safe_dump({**size, "camera_matrix": {"data": matrix}}))
    shoots = view.truth[scored_shoots(view.truth)][:10]
    rows, header = np.hstack([shoots.tip_uv, shoots.cut_uv]), "tip_u,tip_v,pick_u,pick_v"
    np.savetxt(root / "shoots.csv", rows, delimiter=",", header=header, comments="")
    return root


def test_stills_are_scored_one_by_one_with_overlays(tmp_path, stills):
    options = ("--ideal-points", "--target-frame", "base_link")
    clear, empty = metrics_of(tmp_path / "out", stills, *options)["results"]
    assert clear["shoots"] == empty["shoots"] == 10
    assert clear["points_within_tolerance"] == 10 - len(clear["missed_shoots"]) > 0
    assert (empty["picks"], empty["point_success"], empty["rejections"]) == (0, 0, {"no_depth": 10})
    assert read_photo(tmp_path / "out/overlays/empty-refined.jpg").shape == (376, 672, 3)
    assert "[bold]clear refined" in run(stills, *options)


def test_stills_without_marks_leave_no_output(tmp_path, stills):
    (stills / "shoots.csv").unlink()
    assert "no shoots.csv" in run(stills, "--ideal-boxes", "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--split", "test"], "no 'test' split; choose from train, valid"),
        (["--compare", "guess"], "method"),
        (["--scenes", 0], "nothing to score"),
        (["--tolerance-px", "nan"], "not usable"),
        ([], "ideal boxes leave nothing to measure"),
    ],
)
def test_bad_options(dataset, options, cause):
    assert cause in run(dataset, "--ideal-boxes", *options, status=2)


def test_the_real_frame_above_its_folder(tmp_path, shared_data):
    folder = shared_data / "tea-rgbd/dense"
    (result,) = metrics_of(tmp_path / "out", folder, "--ideal-boxes")["results"]
    assert (result["frames"], result["shoots"], result["shoots_detected"]) == ("dense", 41, 41)
