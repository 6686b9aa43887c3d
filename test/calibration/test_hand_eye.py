import numpy as np
import pytest
from support.calibration import BOARD, CAMERA, gap, motion, photo, session

from tea_perception.calibration.hand_eye import EYE_IN_HAND, solve
from tea_perception.errors import InputError


@pytest.fixture(scope="module")
def good():
    recorded = session(EYE_IN_HAND, count=14)
    return recorded.bases_from_hand, recorded.sightings(), recorded.carrier_from_camera


def test_a_board_is_located_to_a_fraction_of_a_millimetre_and_a_bare_wall_is_not():
    sighting = BOARD.find(
        photo(motion([0.02, 0, 0.4], [20, 10, 5]), np.random.default_rng(0)), CAMERA
    )
    assert sighting.is_whole
    assert sighting.camera_from_board[:2, 3] == pytest.approx([0.02, 0], abs=0.0001)
    assert sighting.camera_from_board[2, 3] == pytest.approx(0.4, abs=0.0004)
    assert BOARD.find(np.full((480, 640, 3), 128, np.uint8), CAMERA) is None


def test_a_view_with_a_wrong_arm_pose_is_left_out(good):
    poses, sightings, truth = good
    result = solve([poses[0] @ motion([0.02, 0, 0], [0, 3, 0]), *poses[1:]], sightings)
    assert result.used.tolist() == [False] + [True] * 13
    assert np.less(gap(result.carrier_from_camera, truth), (1, 0.2)).all()


def test_a_board_that_the_printer_shrank_is_measured_by_the_arm():
    recorded = session(EYE_IN_HAND, square_m=0.035 * 0.96)
    result = solve(recorded.bases_from_hand, recorded.sightings())
    assert result.board_scale == pytest.approx(0.96, abs=0.002)
    assert np.less(gap(result.carrier_from_camera, recorded.carrier_from_camera), (1, 0.2)).all()


def test_too_few_poses_are_refused(good):
    with pytest.raises(InputError, match="Only 7 different poses"):
        solve(good[0][:7], good[1][:7])


@pytest.mark.parametrize("turns_deg", [(0, 0, 0), (0, 0, 60), (2, 30, 2)])
def test_poses_that_turn_about_one_axis_are_refused(turns_deg):
    recorded = session(EYE_IN_HAND, count=8, turns_deg=turns_deg)
    with pytest.raises(InputError, match="turns about one axis at most"):
        solve(recorded.bases_from_hand, recorded.sightings())


def test_poses_that_do_not_belong_to_the_images_are_refused(good):
    with pytest.raises(InputError, match="disagree by"):
        solve(good[0][1:], good[1][:-1])


def test_a_board_that_slipped_halfway_is_refused(good):
    slip = motion([0.015, 0, 0], [0, 0, 2])
    with pytest.raises(InputError, match=r"disagree by|fix the camera only to"):
        solve([*good[0][:7], *(slip @ pose for pose in good[0][7:])], good[1])


def test_a_sloppy_arm_is_refused(good):
    random = np.random.default_rng(0)
    poses = [pose @ motion(random.normal(0, 0.0018, 3), [0, 0, 0]) for pose in good[0]]
    with pytest.raises(InputError, match="fix the camera only to"):
        solve(poses, good[1])
