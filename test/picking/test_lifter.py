from dataclasses import replace

import numpy as np
import pytest
from support.drawn_shoot import CAMERA, SHOOT_M, drawn_shoot
from support.tiny_models import FLOAT, node, our_metadata, red_finder, save_model

from tea_perception.detection.detector import load_detector
from tea_perception.errors import InputError
from tea_perception.picking.lifter import SHIPPED_LIFTER
from tea_perception.picking.picker import find_picks
from tea_perception.picking.sightings import INPUT_COUNT
from tea_perception.pipeline import Locator
from tea_perception.resources import resource_path
from tea_perception.settings import Settings


def only_pick(frame, found, **settings):
    picks, _ = find_picks(frame, found, Settings(max_pick_sigma_m=1, **settings))
    assert len(picks) == 1
    return picks


@pytest.mark.parametrize("tip_nearer_m", [0.012, 0.02])
def test_a_shoot_that_leans_to_the_camera_is_followed_down_to_its_cut(tip_nearer_m):
    frame, found = drawn_shoot()
    slope_m = tip_nearer_m * (np.arange(CAMERA.height)[:, None] - 150) / 60
    depth_m = np.where(frame.depth == np.float32(SHOOT_M), SHOOT_M + slope_m, frame.depth)
    picks = only_pick(replace(frame, depth=depth_m.astype(np.float32)), found)
    assert picks.positions_m[0, 2] == pytest.approx(SHOOT_M, abs=0.003)
    length_m = np.hypot(60 * SHOOT_M / CAMERA.fy, tip_nearer_m)
    assert picks.axes[0, 2] == pytest.approx(-tip_nearer_m / length_m, abs=0.15)


def test_a_shoot_that_stereo_lost_is_less_certain():
    frame, found = drawn_shoot()
    lost = replace(frame, depth=np.full_like(frame.depth, SHOOT_M))
    assert only_pick(lost, found).sigmas_m > 1.3 * only_pick(frame, found).sigmas_m


def test_on_smooth_depth_no_lifter_takes_the_cut_far_from_the_fitted_line(tmp_path):
    nodes = [
        node("ReduceMax", ["sightings"], ["largest"], axes=[1]),
        node("Mul", ["largest", "row"], ["out"]),
    ]
    wild = {"row": np.array([0.03, 1, 0, 0, 0.002, 0.001], np.float32)}
    model_input = ("sightings", FLOAT, ["n", INPUT_COUNT])
    path = save_model(tmp_path / "m.onnx", nodes, wild, model_input, our_metadata(layout="lifts"))
    picks = only_pick(*drawn_shoot(), lifter_model=path)
    assert picks.positions_m[0, 2] == pytest.approx(SHOOT_M + 0.004, abs=0.0005)


def test_the_cameras_bias_lies_along_the_ray():
    good, bad = (only_pick(*drawn_shoot(), depth_sigma_m=m) for m in (0.002, 0.02))
    ray = good.positions_m[0] / np.linalg.norm(good.positions_m[0])
    added_m2 = bad.bias_sigmas_m**2 - good.bias_sigmas_m**2
    assert bad.bias_sigmas_m == pytest.approx(10 * good.bias_sigmas_m)
    assert (bad.covariances - good.covariances)[0] == pytest.approx(added_m2 * np.outer(ray, ray))


def test_a_file_that_is_no_lifter_is_refused_at_the_start(tmp_path):
    with pytest.raises(InputError, match="is no lifter"):
        Locator(Settings(lifter_model=red_finder(tmp_path / "m.onnx")))
    with pytest.raises(InputError, match="No such file"):
        Locator(Settings(lifter_model=str(tmp_path / "absent.onnx")))


def test_a_replaced_file_is_read_at_the_next_start(tmp_path):
    path = tmp_path / "m.onnx"
    path.write_bytes(resource_path(SHIPPED_LIFTER).read_bytes())
    Locator(Settings(lifter_model=str(path)))
    path.write_bytes(b"")
    with pytest.raises(InputError, match="not a whole ONNX model"):
        Locator(Settings(lifter_model=str(path)))


def test_a_lifter_given_as_the_detector_is_named():
    with pytest.raises(InputError, match="give it as lifter_model"):
        load_detector(Settings(model=str(resource_path(SHIPPED_LIFTER))))
