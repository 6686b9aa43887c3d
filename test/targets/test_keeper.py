from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from support.targets import Rig, grid

from tea_perception import geometry
from tea_perception.errors import BadFrame
from tea_perception.frame import CameraPose
from tea_perception.targets.keeper import TargetKeeper

few = settings(max_examples=20, deadline=None)
vectors = st.tuples(*[st.floats(-3, 3)] * 3)


def matrices(targets):
    return Rotation.from_quat(targets.orientations_xyzw).as_matrix()


@few
@given(vectors, vectors)
def test_moving_camera_and_world_together_moves_every_pose_alike(shift_m, turn):
    moved_from_world = geometry.transform_from(shift_m, Rotation.from_rotvec(turn).as_quat())
    rig, other = Rig(grid(3, 2), noisy=True, target_frame="odom"), TargetKeeper()
    rig.speed_m_s = 0.1
    for _ in range(8):
        frame, picks = rig.see()
        here = frame.pose.tracking_from_camera
        there = moved_from_world @ here
        plain, _ = rig.keeper.update(
            replace(frame, pose=CameraPose(here, here)), picks, rig.settings
        )
        moved, _ = other.update(replace(frame, pose=CameraPose(there, there)), picks, rig.settings)
    assert len(plain) == 6
    assert moved.ids.tolist() == plain.ids.tolist()
    expected_m = geometry.move_points(moved_from_world, plain.positions_m)
    assert moved.positions_m == pytest.approx(expected_m, abs=1e-8)
    assert matrices(moved) == pytest.approx(moved_from_world[:3, :3] @ matrices(plain), abs=1e-8)
    expected = geometry.turn_covariances(moved_from_world, plain.covariances)
    assert moved.covariances == pytest.approx(expected, abs=1e-12)


@few
@given(vectors.filter(lambda axis: np.linalg.norm(axis) > 0.1))
def test_quaternions_are_unit_and_never_flip_while_the_output_frame_turns(axis):
    rig, earlier = Rig(grid(2), noisy=True), None
    rig.step(4)
    for angle in np.linspace(0, 2.5 * np.pi, 16):
        frame, picks = rig.see()
        turn = Rotation.from_rotvec(geometry.unit(np.array(axis)) * angle).as_quat()
        turned = geometry.transform_from([0, 0, 0], turn) @ frame.pose.target_from_camera
        frame = replace(frame, pose=replace(frame.pose, target_from_camera=turned))
        now = rig.keeper.update(frame, picks, rig.settings)[0].orientations_xyzw
        assert np.linalg.norm(now, axis=1) == pytest.approx([1, 1])
        assert earlier is None or geometry.dot(now, earlier).min() > 0.9
        earlier = now


FIELDS = ["positions_m", "axes", "sides", "covariances", "scores", "bias_sigmas_m", "boxes_xyxy"]


@pytest.mark.filterwarnings("error")
@settings(max_examples=60, deadline=None)
@given(
    st.sampled_from(FIELDS),
    st.sampled_from([np.nan, np.inf, -np.inf, 0.0, -1.0, 1e300]),
    st.sets(st.integers(0, 7), min_size=1),
)
def test_no_nan_leaves_the_stage_and_a_bad_pick_spoils_no_other(field, value, bad_frames):
    rig = Rig(grid(3))
    for index in range(8):
        frame, picks = rig.see()
        picks = replace(picks, **{field: getattr(picks, field).copy()})
        if index in bad_frames:
            getattr(picks, field)[0] = value
        targets, withheld = rig.keeper.update(frame, picks, rig.settings)
        assert all(np.isfinite(values).all() for values in vars(targets).values())
        assert np.isfinite(withheld.positions_m).all()
        assert np.isfinite(targets.sigmas_m).all()
    assert {1, 2} <= set(rig.nearest(targets)[0])


@pytest.mark.filterwarnings("error")
@settings(max_examples=10, deadline=None)
@given(st.integers(0, 2**32))
def test_any_run_of_gaps_jumps_and_reports_gives_sound_and_exclusive_targets(seed):
    rig = Rig(grid(4, 2, 0.03), noisy=True, seed=seed, arms=["left", "right"], confirm_frames=2)
    choose, offered = rig.random.choice, 0
    for _ in range(60):
        rig.stamp_ns += int(choose([0, 2e9, -1e9], p=[0.89, 0.1, 0.01]))
        offsets_m = choose([0, 0.01, 0.05], (8, 3), p=[0.9, 0.04, 0.06])
        targets = rig.step(seen=rig.random.random(8) < 0.8, offsets_m=offsets_m)
        offered += len(targets)
        assert (np.linalg.eigvalsh(targets.covariances) > 0).all()
        assert np.linalg.norm(targets.orientations_xyzw, axis=1) == pytest.approx(1)
        left, right = (set(rig.keeper.next_pick(arm).ids) for arm in rig.settings.arms)
        assert not left & right
        if left and rig.random.random() < 0.1:
            assert rig.keeper.report("left", *rig.take("left"), picked=choose([True, False]))
    assert offered


@pytest.mark.parametrize("pose", [None, CameraPose(np.eye(4), np.full((4, 4), np.nan))])
def test_camera_numbers_never_pass_for_the_target_frames(pose):
    rig = Rig(grid(1))
    frame, picks = rig.see()
    with pytest.raises(BadFrame, match="'camera_color_optical_frame' to 'odom'"):
        rig.keeper.update(replace(frame, pose=pose), picks, rig.settings)


def test_the_pose_has_z_along_the_shoot_and_keeps_its_side_as_the_camera_passes():
    rig = Rig([[0.3, 0, 0]])
    rig.speed_m_s = 0.2
    first = matrices(rig.step(4))[0]
    assert first[:, 2] == pytest.approx([0, 0.6, 0.8])
    assert first[0, 0] < -0.5
    assert matrices(rig.step(40))[0] == pytest.approx(first)


def test_with_a_tracking_frame_alone_poses_are_in_the_optical_frame():
    rig = Rig([[0.2, 0.1, 0]], target_frame="")
    rig.speed_m_s = 0.1
    assert rig.step(15).positions_m[0] == pytest.approx([0.1, -0.1, 0.45])


def test_the_grade_is_the_majoritys_and_is_counted():
    rig = Rig(grid(2))
    rig.step(5, grades=[1, 2])
    rig.step(2, grades=0)
    assert rig.keeper.status().grades == {
        "bud": 0,
        "bud_one_leaf": 1,
        "bud_two_leaves": 1,
        "unknown": 0,
    }
    assert rig.targets.scores == pytest.approx([0.9, 0.9])


def test_reset_forgets_targets_assignments_and_picked_places():
    rig = Rig(grid(2))
    rig.step(4)
    rig.keeper.report("arm", *rig.take(), picked=True)
    rig.keeper.reset()
    assert rig.take() is None
    assert rig.keeper.status().withheld == {}
    assert len(rig.step(4)) == 2
