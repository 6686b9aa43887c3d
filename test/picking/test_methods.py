from dataclasses import replace

import numpy as np
import pytest
from support.drawn_shoot import SHOOT_BGR, SHOOT_M, boxes_only, drawn_shoot

from tea_perception.frame import CameraPose
from tea_perception.geometry import angles_deg, transform_from
from tea_perception.picking import paper, refined
from tea_perception.picking.picker import find_picks
from tea_perception.settings import Settings
from tea_perception.simulation.scenes import benchmark_scene


def only_pick(frame, detections, method="refined"):
    picks, rejected = find_picks(frame, detections, Settings(method=method))
    assert rejected.reasons.tolist() == []
    return picks


def test_paper_keeps_depth_up_to_one_leaf_width_behind_the_nearest():
    frame, found = drawn_shoot()
    frame.depth[110, 155:158] = 0.39, 0.39 + 0.0193, 0.39 + 0.0194
    steps = paper.segment(frame, found.boxes_xyxy[0])
    u, v = np.array([155, 110]) - steps.corner_uv
    assert steps.in_band[v, u : u + 3].tolist() == [True, True, False]


def test_paper_takes_the_lowest_point_of_the_largest_filled_contour():
    frame, found = drawn_shoot()
    frame.depth[112:116, 159:162] = np.nan
    frame.color[146:151, 152:156], frame.depth[146:151, 152:156] = SHOOT_BGR, SHOOT_M
    steps = paper.segment(frame, found.boxes_xyxy[0])
    assert steps.contour[113 - steps.corner_uv[1], 160 - steps.corner_uv[0]]
    assert only_pick(frame, found, "paper").pixel_uv[0] == pytest.approx((160, 138), abs=2.5)


def test_near_pixels_do_not_move_the_refined_band():
    frame, found = drawn_shoot()
    frame.depth[100:103, 158:161] = 0.3
    assert only_pick(frame, found).positions_m[0, 2] == pytest.approx(SHOOT_M, abs=0.003)
    assert only_pick(frame, found, "paper").positions_m[0, 2] < 0.32


@pytest.mark.parametrize("tip_uv", [(220, 150), (160, 210), (115, 110)])
@pytest.mark.parametrize("shoot_bgr", [SHOOT_BGR, (110, 60, 130)], ids=["green", "purple"])
def test_refined_follows_the_shoots_own_axis(tip_uv, shoot_bgr):
    picks = only_pick(*drawn_shoot((160, 150), tip_uv, shoot_bgr))
    assert picks.pixel_uv[0] == pytest.approx((160, 150))
    assert picks.positions_m[0, 2] == pytest.approx(SHOOT_M, abs=0.004)
    assert angles_deg(picks.axes[0], np.array([*np.subtract(tip_uv, (160, 150)), 0])) < 15


def test_given_a_box_alone_gravity_tells_base_from_tip():
    frame, found = drawn_shoot((160, 90), (160, 150))
    upside_down = transform_from((0, 0, 1), (0.5, 0.5, 0.5, 0.5))
    picks = only_pick(replace(frame, pose=CameraPose(upside_down, upside_down)), boxes_only(found))
    assert picks.pixel_uv[0] == pytest.approx((160, 90), abs=4)
    assert picks.axes[0, 1] > 0.95


def _without(step):
    return {
        "above_otsu": lambda values: np.ones(values.shape, bool),
        "outside_band": lambda depth_m, *_: np.zeros(depth_m.shape, bool),
        "main_contour": lambda masks, *_, **__: masks,
    }[step]


@pytest.mark.parametrize("step", ["above_otsu", "outside_band", "main_contour"])
def test_each_of_the_papers_steps_keeps_clutter_out_of_the_default_result(step, monkeypatch):
    frame, found = drawn_shoot()
    if step == "above_otsu":  # an old leaf just behind the shoot
        frame.depth[frame.depth > SHOOT_M] = SHOOT_M + 0.015
        frame.depth[frame.color[..., 1] > 100] = SHOOT_M
    if step == "main_contour":  # another young leaf, beside it and within its band
        frame.color[130:156, 170:184], frame.depth[130:156, 170:184] = SHOOT_BGR, SHOOT_M + 0.02
    depth_m = only_pick(frame, found).positions_m[0, 2]
    monkeypatch.setattr(refined, step, _without(step))
    worse, _ = find_picks(frame, found, Settings(max_pick_sigma_m=1, max_shoot_length_m=1))
    assert depth_m == pytest.approx(SHOOT_M, abs=0.003)
    assert worse.positions_m[0, 2] > depth_m + 0.001


def test_on_simulated_scenes_refined_beats_paper_and_knows_its_error():
    errors_m, sigmas_m = {"refined": [], "paper": []}, []
    for frame, view in map(benchmark_scene, range(3)):
        truth = view.truth[view.truth.cut_m[:, 2] < 0.6]
        for method, errors in errors_m.items():
            picks, _ = find_picks(frame, truth.detections(), Settings(method=method))
            errors.extend(np.linalg.norm(picks.positions_m[:, None] - truth.cut_m, axis=2).min(1))
            sigmas_m.extend(picks.sigmas_m if method == "refined" else [])
    assert len(sigmas_m) > 40
    assert np.median(errors_m["refined"]) < min(0.005, np.median(errors_m["paper"]) / 2)
    assert np.mean(np.array(errors_m["refined"]) < 2.5 * np.array(sigmas_m)) > 0.9
