from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.targets import DEPTH_BIAS_M, Rig, flat_depth, grid

from tea_perception import geometry
from tea_perception.frame import CameraPose

NONE = slice(0)
NO_POSE = {"target_frame": "", "tracking_frame": ""}


def sway(rig, amplitude_m, phases=0.0):
    swing_m = amplitude_m * np.sin(2 * np.pi * 1.3 * rig.time_s + np.atleast_1d(phases))
    return swing_m[:, None] * np.array([0.8, 0.6, 0])


def test_a_target_is_offered_only_once_confirmed():
    rig = Rig(grid(3))
    assert len(rig.step(3)) == 0
    assert rig.reasons == ["unconfirmed"] * 3
    shoots, errors_m = rig.nearest(rig.step())
    assert sorted(shoots) == [0, 1, 2]
    assert np.abs(errors_m).max() < 1e-9


def test_a_flickering_detection_is_never_offered():
    rig = Rig(grid(1))
    for _ in range(15):
        assert len(rig.step(2)) == len(rig.step(seen=NONE)) == 0


@pytest.mark.parametrize("speed_m_s", [0.0, 0.1])
def test_fusion_beats_one_frame_and_its_covariance_matches_the_error(speed_m_s):
    rig = Rig(grid(14, 9, 0.04), noisy=True, pose_sigma_m=0)
    rig.speed_m_s = speed_m_s
    targets = rig.step(25)
    _, errors_m = rig.nearest(targets)
    assert len(targets) > 120
    assert np.median(np.linalg.norm(errors_m, axis=1)) < 0.0013
    depth_sigmas = errors_m[:, 2] / np.sqrt(targets.covariances[:, 2, 2])
    assert 0.55 < depth_sigmas.std() < 1.1


def test_a_still_camera_cannot_average_away_depth_bias():
    assert DEPTH_BIAS_M <= Rig(grid(1), pose_sigma_m=0).step(200).sigmas_m[0] < 1.5 * DEPTH_BIAS_M


def test_ids_last_while_the_machine_drives_and_tracks_do_not_pile_up():
    rig = Rig(grid(50, 3) + np.array([1.5, 0, 0]), noisy=True, memory_s=2)
    rig.speed_m_s, pairs = 0.3, set()
    for _ in range(150):
        targets = rig.step()
        pairs |= set(zip(rig.nearest(targets)[0], targets.ids, strict=True))
        assert len(targets) + len(rig.withheld) < 80
        assert not rig.keeper.status().scene_moving
    assert len(pairs) == len({shoot for shoot, _ in pairs}) == 150


def test_close_neighbours_keep_their_own_ids():
    rig = Rig([[0, 0, 0], [0.012, 0, 0]], noisy=True)
    ids = rig.step(5).ids.tolist()
    for frame in range(40):
        targets = rig.step(seen=[[0, 1], [1, 0], [0], [0, 1], [1]][frame % 5])
        assert targets.ids.tolist() == ids
    assert np.abs(rig.nearest(targets)[1][:, 0]).max() < 0.001


@pytest.mark.parametrize("arm_depth_m", [0.25, np.nan])
def test_a_target_survives_behind_the_arm(arm_depth_m):
    rig = Rig(grid(4))
    ids = rig.step(5).ids.tolist()
    assert rig.step(60, seen=NONE, depth=flat_depth(arm_depth_m)).ids.tolist() == ids
    assert rig.step().ids.tolist() == ids


def test_a_target_survives_a_wrist_camera_that_comes_too_close_to_detect_it():
    rig = Rig([[0, 0, 0]])
    rig.step(5)
    for _ in range(20):
        frame, picks = rig.see(seen=NONE)
        close = geometry.transform_from([0, 0, 0.15], [1, 0, 0, 0])
        frame = replace(frame, pose=CameraPose(close, close))
        assert len(rig.keeper.update(frame, picks, rig.settings)[0]) == 1


def test_declared_odometry_drift_keeps_a_slipping_wheel_out_of_the_depth():
    errors_m = []
    for drift in (0.003, 0.03):
        rig = Rig([[0.2, 0, 0]], odometry_drift=drift)
        rig.speed_m_s = 0.2
        for _ in range(30):
            rig.shoots_m[0, 0] += 0.03 * rig.speed_m_s / 15
            targets = rig.step()
        errors_m.append(np.linalg.norm(rig.nearest(targets)[1]))
    assert errors_m[1] < 0.003 < errors_m[0]


def test_a_track_that_began_on_a_leaf_moves_to_its_shoot_and_keeps_its_id():
    rig = Rig([[0, 0, 0]])
    ids = rig.step(5, offsets_m=np.array([0, 0, 0.05])).ids
    assert len(rig.step(2)) == 0
    targets = rig.step(8)
    assert (targets.ids.tolist(), rig.reasons) == (ids.tolist(), [])
    assert np.abs(targets.positions_m).max() < 1e-6


def test_views_from_several_places_correct_an_axis_that_each_sees_only_from_the_side():
    rig, upright = Rig([[0.3, 0.15, 0]]), np.array([0.0, 0.0, 1.0])
    rig.speed_m_s = 0.3
    for _ in range(30):
        ray = geometry.unit(rig.shoots_m[0] - (rig.x_m + 0.02, 0, 0.45))
        seen_axis = geometry.unit(upright - 0.5 * ray)
        targets = rig.step(axes=seen_axis)
    axis = Rotation.from_quat(targets.orientations_xyzw[0]).apply(upright)
    assert geometry.angles_deg(axis, upright) < 3 < 10 < geometry.angles_deg(seen_axis, upright)


def test_a_target_that_is_gone_is_withheld_and_then_forgotten():
    rig = Rig(grid(2), memory_s=2)
    rig.step(5)
    assert len(rig.step(3, seen=[0])) == 2
    assert len(rig.step(9, seen=[0])) == 1
    assert rig.reasons == ["lost"]
    rig.step(25, seen=[0])
    assert rig.reasons == []


def test_a_lost_target_returns_with_its_id():
    rig = Rig(grid(1))
    ids = rig.step(5).ids
    assert len(rig.step(20, seen=NONE)) == 0
    assert rig.step().ids == ids


def test_a_target_that_left_the_view_lasts_for_an_arm_behind_the_camera():
    rig = Rig(grid(1), memory_s=4)
    rig.speed_m_s = 0.2
    targets = rig.step(60)
    assert targets.positions_m[0, 0] < -0.75
    assert np.abs(rig.nearest(targets)[1]).max() < 1e-9
    assert len(rig.step(40)) == 0


def test_nothing_stale_is_offered_after_a_long_outage():
    rig = Rig(grid(3))
    rig.step(5)
    rig.stamp_ns += 60 * 10**9
    assert len(rig.step(seen=NONE)) == 0


@pytest.mark.parametrize("in_step", [True, False])
def test_sway_is_measured_and_the_arm_gets_the_centre_of_the_swing(in_step):
    rig = Rig(grid(5, 3), noisy=True)
    phases = np.arange(15) * (not in_step)
    for _ in range(45):
        targets = rig.step(offsets_m=sway(rig, 0.005, phases))
    assert len(targets) == 15
    assert rig.keeper.status().sway_mm == pytest.approx(5, abs=0.7)
    assert np.abs(rig.nearest(targets)[1][:, :2]).max() < 0.0015
    assert targets.covariances[:, 0, 0].min() > 0.002**2


def test_noise_is_not_taken_for_sway():
    rig = Rig(grid(5, 3), noisy=True)
    rig.step(30)
    assert rig.keeper.status().sway_mm < 1


@pytest.mark.parametrize("count", [1, 6])
def test_a_shoot_in_strong_wind_is_held_back_until_the_wind_drops(count):
    rig = Rig(grid(count, spacing_m=0.1), noisy=True)
    for frame in range(60):
        targets = rig.step(offsets_m=sway(rig, 0.018, np.arange(count)))
        assert frame < 10 or len(targets) == 0
    assert rig.reasons.count("swaying") == count
    assert len(rig.step(120)) == count


@pytest.mark.parametrize("jump_m", [0.012, 0.02, 0.04, 0.15, -0.06])
@pytest.mark.parametrize("steady_frames", [0, 10])
def test_depth_that_jumps_on_every_other_frame_gives_no_target(jump_m, steady_frames):
    rig = Rig(grid(4))
    jumps_m = geometry.unit(rig.shoots_m - np.array([0, 0, 0.45])) * jump_m
    for frame in range(-steady_frames, 30):
        targets = rig.step(offsets_m=jumps_m * (frame >= 0 and frame % 2))
        assert frame < 3 or len(targets) == 0
        assert np.abs(rig.nearest(targets)[1]).max(initial=0) < 0.002
    # A small jump of every shoot at once looks like a shaking camera.
    assert set(rig.reasons) == {"scene_moving" if jump_m == 0.012 else "unsteady_depth"}


def test_one_wild_depth_neither_moves_nor_withholds_a_target():
    rig = Rig([[0, 0, 0]])
    rig.step(6)
    assert len(rig.step(offsets_m=np.array([0, 0, -0.05]))) == 1
    assert np.abs(rig.step(8).positions_m).max() < 1e-4
    assert rig.reasons == []


@pytest.mark.parametrize("speed_m_s", [0.05, 0.1, 0.3, 0.5])
def test_a_scene_that_moves_in_the_tracking_frame_is_withheld_until_it_stops(speed_m_s):
    rig = Rig(grid(30, 4, 0.08), noisy=True, tracking_frame="")
    assert len(rig.step(8)) > 30
    rig.speed_m_s = speed_m_s
    rig.step(2)
    for _ in range(20):
        assert len(rig.step()) == 0
        assert set(rig.reasons) == {"scene_moving"}
    assert "'base_link'" in rig.keeper.status().warning
    rig.speed_m_s = 0
    targets = rig.step(25)
    assert len(targets) > 30
    assert np.abs(rig.nearest(targets)[1]).max() < 0.006
    assert rig.keeper.status().warning == ""


def test_a_creeping_scene_never_gives_a_pose_that_would_miss():
    rig = Rig(grid(6, 3), tracking_frame="")
    rig.speed_m_s = 0.01
    for _ in range(120):
        assert np.abs(rig.nearest(rig.step())[1]).max(initial=0) < 0.007


def test_each_pass_of_a_looped_recording_gives_targets_afresh():
    rig = Rig(grid(3))
    start_ns, ids = rig.stamp_ns, set()
    for _ in range(3):
        rig.stamp_ns = start_ns
        assert len(rig.step()) == 0
        assert len(rig.step(5)) == 3
        ids |= set(rig.targets.ids)
        assert rig.keeper.report("arm", *rig.take(), picked=True)
    assert len(ids) == 9
    assert rig.keeper.status().resets == 2


def test_a_still_that_is_repeated_with_one_stamp_gives_targets():
    rig = Rig(grid(3), **NO_POSE)
    frame, picks = rig.see()
    counts = [len(rig.keeper.update(frame, picks, rig.settings)[0]) for _ in range(5)]
    assert counts == [0, 0, 0, 3, 3]


@pytest.mark.parametrize(("frames", "kept"), [(NO_POSE, 0), ({}, 3)])
def test_another_camera_resets_only_tracks_that_were_in_the_old_ones_frame(frames, kept):
    rig = Rig(grid(3), **frames)
    rig.step(5)
    frame, picks = rig.see()
    targets, _ = rig.keeper.update(replace(frame, frame_id="other"), picks, rig.settings)
    assert len(targets) == kept
