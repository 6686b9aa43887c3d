import numpy as np
import pytest

from tea_perception.frame import Intrinsics
from tea_perception.geometry import move_points
from tea_perception.simulation.canopy import Canopy
from tea_perception.simulation.faults import stereo_depth_m
from tea_perception.simulation.scenes import TABLE_CENTRE_M
from tea_perception.simulation.view import camera_looking_at, render

CAMERA = Intrinsics(640, 480, 1000, 1000, 319.5, 239.5)
POSE = camera_looking_at(TABLE_CENTRE_M, 0.45, 45)


def test_a_seed_gives_one_row_in_any_order_of_visits():
    travelled = Canopy(3)
    travelled.shoots(5, 6)
    assert np.array_equal(
        render(travelled, POSE, CAMERA).color, render(Canopy(3), POSE, CAMERA).color
    )
    assert not np.array_equal(
        render(Canopy(4), POSE, CAMERA).color, render(travelled, POSE, CAMERA).color
    )


def test_ids_are_unique_along_the_row():
    ids = Canopy(0).shoots(-2, 2).ids
    assert len(set(ids)) == len(ids) > 200


@pytest.mark.parametrize(("pitch", "yaw", "roll"), [(15, 0, 0), (50, 130, 40), (90, 0, 180)])
def test_truth_agrees_with_the_images_from_any_pose(pitch, yaw, roll):
    canopy, pose = Canopy(1), camera_looking_at(TABLE_CENTRE_M, 0.45, pitch, yaw, roll)
    view = render(canopy, pose, CAMERA)
    truth = view.truth[view.truth.inside & (view.truth.visible_share > 0.9)]
    assert len(truth) >= 5
    world = canopy.shoots(-3, 3)
    for row, shoot_id in enumerate(truth.ids):
        rows, columns = np.nonzero(view.shoot_ids == shoot_id)
        x0, y0, x1, y1 = truth.boxes_xyxy[row]
        assert x0 <= columns.min() + 0.5 <= columns.max() + 0.5 <= x1
        assert y0 <= rows.min() + 0.5 <= rows.max() + 0.5 <= y1
        assert abs(np.median(view.depth_m[rows, columns]) - truth.cut_m[row, 2]) < 0.045
        (cut_m,) = world.cut_m[world.ids == shoot_id]
        assert move_points(pose, truth.cut_m[row]) == pytest.approx(cut_m)


def test_a_picked_shoot_vanishes():
    canopy = Canopy(1)
    before = render(canopy, POSE, CAMERA)
    picked = before.truth.ids[before.truth.visible_share.argmax()]
    canopy.remove(picked)
    after = render(canopy, POSE, CAMERA)
    assert set(before.truth.ids) - set(after.truth.ids) == {picked}
    assert (before.shoot_ids == picked).any()
    assert not (after.shoot_ids == picked).any()


def test_sway_reaches_its_amplitude():
    still, windy = Canopy(1), Canopy(1, sway_m=0.005)
    moved_m = windy.shoots_on(range(2), 0.3).cut_m - still.shoots_on(range(2), 0.3).cut_m
    assert np.linalg.norm(moved_m, axis=1).max() == pytest.approx(0.005, rel=0.02)


def test_a_camera_facing_away_sees_no_shoot():
    view = render(Canopy(1), camera_looking_at(TABLE_CENTRE_M + 3, 0.5, -60), CAMERA)
    assert len(view.truth) == 0
    assert np.isinf(view.depth_m).all()


@pytest.mark.parametrize("distance_m", [0.3, 0.6])
def test_depth_error_grows_with_distance_squared_and_a_third_of_it_lasts(distance_m):
    canopy, wall_m = Canopy(2), np.full((480, 640), distance_m, np.float32)
    random = np.random.default_rng(0)
    errors_m = (
        np.array([stereo_depth_m(wall_m, canopy, CAMERA, random) for _ in range(24)]) - distance_m
    )
    total_m2 = np.nanmean(errors_m**2)
    assert 0.005 <= canopy.style.depth_sigma_m <= 0.009
    assert total_m2**0.5 == pytest.approx(
        canopy.style.depth_sigma_m * (distance_m / 0.6) ** 2, rel=0.15
    )
    assert np.nanmean(errors_m[::2] * errors_m[1::2]) / total_m2 >= 1 / 3
    assert np.isnan(errors_m).mean() == pytest.approx(canopy.style.depth_hole_share, abs=0.01)


def test_stereo_loses_thin_stems_and_fattens_leaves():
    exact_m = np.full((480, 640), 0.6, np.float32)
    exact_m[:, 100:102] = exact_m[:, 300:340] = 0.4
    depth_m = stereo_depth_m(exact_m, Canopy(2), CAMERA, np.random.default_rng(0))
    is_near = np.nanmedian(depth_m, 0) < 0.5
    assert np.flatnonzero(is_near).tolist() == list(range(299, 341))
