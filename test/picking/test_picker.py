from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as search
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.transform import Rotation
from support.drawn_shoot import CAMERA, SHOOT_M, boxes_only, drawn_shoot

from tea_perception.detection.detections import Detections
from tea_perception.frame import CameraPose
from tea_perception.geometry import angles_deg, tool_sides, transform_from
from tea_perception.picking.explain import explain
from tea_perception.picking.picker import find_picks
from tea_perception.picking.picks import REJECTION_REASONS
from tea_perception.settings import Settings

both_methods = pytest.mark.parametrize("method", ["refined", "paper"])


def reasons(frame, detections, **settings):
    picks, rejected = find_picks(frame, detections, Settings(**settings))
    assert len(picks) + len(rejected) == len(detections)
    return rejected.reasons.tolist()


@both_methods
def test_the_pose_follows_the_contract(method):
    picks, _ = find_picks(*drawn_shoot(), Settings(method=method))
    x_axis, _, z_axis = Rotation.from_quat(picks.orientations_xyzw[0]).as_matrix().T
    assert picks.positions_m[0, 2] == pytest.approx(SHOOT_M, abs=0.003)
    assert picks.pixel_uv == pytest.approx(CAMERA.project(picks.positions_m))
    assert angles_deg(z_axis, np.array([0, -1, 0])) < 10
    assert angles_deg(x_axis, -picks.positions_m[0]) < 10
    assert picks.grades.tolist() == [1]


def test_the_offset_moves_the_pose_down_the_stem():
    plain, moved = (find_picks(*drawn_shoot(), Settings(cut_offset_m=m))[0] for m in (0, 0.004))
    assert moved.positions_m == pytest.approx(plain.positions_m - 0.004 * plain.axes)
    assert moved.pixel_uv[0, 1] - plain.pixel_uv[0, 1] == pytest.approx(11, abs=0.5)


def test_the_tool_side_is_given_in_the_target_frame():
    frame, found = drawn_shoot()
    base_from_camera = transform_from((0, 0, 1), (-0.5, 0.5, -0.5, 0.5))
    frame = replace(frame, pose=CameraPose(base_from_camera, base_from_camera))
    picks, _ = find_picks(frame, found, Settings(target_frame="base", tool_side=(0, 2, 0)))
    assert picks.transformed(base_from_camera).sides[0] == pytest.approx((0, 1, 0), abs=0.02)


@pytest.mark.parametrize(("tilt_deg", "side"), [(14, (0, 1, 0)), (16, (-0.961, 0, -0.276))])
def test_image_down_stands_in_within_15_degrees_of_the_axis(tilt_deg, side):
    axis = np.array([[np.sin(np.radians(tilt_deg)), 0, -np.cos(np.radians(tilt_deg))]])
    assert tool_sides(axis, np.array([0, 0, -1.0]))[0] == pytest.approx(side, abs=0.001)


@both_methods
def test_only_valid_depth_counts(method):
    frame, found = drawn_shoot()
    frame.depth[::2, ::2], frame.depth[::4, ::2], frame.depth[::6, ::2] = np.nan, np.inf, -np.inf
    picks, _ = find_picks(frame, found, Settings(method=method))
    assert picks.positions_m[0, 2] == pytest.approx(SHOOT_M, abs=0.003)


@both_methods
@pytest.mark.parametrize("hole", [0, np.nan, np.inf, -np.inf, -0.4])
def test_no_depth_gives_no_pose(method, hole):
    frame, found = drawn_shoot()
    frame.depth[:] = hole
    assert reasons(frame, found, method=method) == ["no_depth"]
    assert reasons(frame, boxes_only(found), method=method) == ["no_depth"]


def test_the_background_does_not_lend_its_depth():
    frame, found = drawn_shoot()
    frame.depth[frame.color[..., 1] > 100] = np.nan
    assert reasons(frame, found) == ["no_depth"]


@both_methods
def test_boxes_without_area_are_named(method):
    boxes = [(10, 10, 10, 50), (50, 50, 20, 20), (400, 10, 450, 50), (np.nan, 0, 9, 9)]
    assert reasons(drawn_shoot()[0], Detections.from_boxes(boxes), method=method) == ["bad_box"] * 4


def test_overhanging_boxes_are_clipped_and_rejected():
    boxes = [(-20, 100, 30, 150), (100, -20, 150, 30), (300, 100, 350, 150), (100, 220, 150, 270)]
    _, rejected = find_picks(drawn_shoot()[0], Detections.from_boxes(boxes), Settings())
    assert rejected.reasons.tolist() == ["at_border"] * 4
    assert np.array_equal(rejected.boxes_xyxy, np.clip(boxes, 0, (320, 240, 320, 240)))


def test_a_covered_cut_point_is_hidden():
    frame, found = drawn_shoot()
    frame.color[140:165, 130:190], frame.depth[140:165, 130:190] = (70, 85, 60), 0.34
    assert reasons(frame, found) == ["hidden"]


def test_impossible_sizes_and_far_shoots_are_rejected():
    frame, found = drawn_shoot()
    assert reasons(replace(frame, depth=frame.depth * 6), found) == ["impossible_size"]
    assert reasons(replace(frame, depth=frame.depth * 2.5), found) == ["uncertain"]


def test_one_shoot_found_twice_gives_one_pick():
    frame, found = drawn_shoot()
    twice = Detections.concatenate([replace(found, scores=np.array([0.5])), found])
    picks, rejected = find_picks(frame, twice, Settings())
    assert (picks.scores.tolist(), rejected.reasons.tolist()) == ([0.9], ["duplicate"])


@both_methods
@search(max_examples=60, derandomize=True, deadline=None)
@given(numbers=arrays(float, (3, 9), elements=st.floats(-50, 400) | st.floats()))
def test_any_detection_gives_a_finite_pick_or_a_reason(method, numbers):
    frame, found = drawn_shoot()
    boxes = np.vstack([numbers[:2, :4], found.boxes_xyxy])
    found = Detections(
        boxes, numbers[:, 0], np.zeros(3, int), numbers[:, 4:6], numbers[:, 6:8], numbers[:, 8]
    )
    picks, rejected = find_picks(frame, found, Settings(method=method))
    assert set(rejected.reasons) <= set(REJECTION_REASONS)
    for values in (picks.positions_m, picks.orientations_xyzw, picks.covariances, picks.scores):
        assert np.isfinite(values).all()


@both_methods
def test_each_step_has_a_picture(method):
    (steps,) = explain(*drawn_shoot(), Settings(method=method))
    assert list(steps) == ["crop", "depth band", "Otsu mask", "contour", "point"]
    assert steps["contour"][40, 48].tolist() == steps["crop"][40, 48].tolist()
    assert steps["contour"][40, 20, 1] < steps["crop"][40, 20, 1] / 4
