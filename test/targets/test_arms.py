import numpy as np
import pytest
from support.targets import Rig, flat_depth, grid

from tea_perception.errors import InputError

NO_POSE = {"target_frame": "", "tracking_frame": ""}
TWO = {"arms": ["left", "right"]}
HIDDEN = {"seen": slice(0), "depth": flat_depth(0.2)}


def confirmed(shoots_m, **settings):
    rig = Rig(shoots_m, **settings)
    rig.step(5)
    return rig


def assigned(rig, arm="arm"):
    return rig.keeper.next_pick(arm).ids.tolist()


def test_an_arm_keeps_the_first_target_until_it_reports():
    rig = confirmed(grid(3))
    first, second, _ = rig.targets.ids
    echo = rig.take()
    rig.step(20)
    assert assigned(rig) == [first]
    assert rig.keeper.report("arm", *echo, picked=True)
    assert assigned(rig) == [second]
    assert first not in rig.step().ids
    assert rig.reasons == ["picked"]


def test_two_arms_get_different_shoots_and_keep_apart():
    rig = confirmed([[0, 0, 0], [0.02, 0, 0]], **TWO)
    assert len(assigned(rig, "left")) == 1
    assert assigned(rig, "right") == []
    rig = confirmed(grid(2), **TWO)
    assert sorted(assigned(rig, "left") + assigned(rig, "right")) == sorted(rig.targets.ids)


def test_each_arm_gets_only_what_it_reaches():
    boxes_m = [-1, 0, -1, 1, 1, 1, -1, -1, -1, 1, 0, 1]
    rig = confirmed([[0, -0.1, 0], [0, 0.1, 0]], reach_box_m=boxes_m, **TWO)
    assert rig.take("left")[1][1] > 0 > rig.take("right")[1][1]


def test_a_target_that_drops_out_is_not_given_to_another_arm_meanwhile():
    rig = confirmed(grid(1), **TWO)
    target = assigned(rig, "left")
    rig.step(15, seen=slice(0))
    assert assigned(rig, "left") == []
    rig.step()
    assert assigned(rig, "right") == []
    assert assigned(rig, "left") == target


def test_a_silent_arm_moves_on_without_using_up_shoots():
    rig, history = confirmed(grid(2), arm_timeout_s=0.5), []
    for _ in range(6):
        history += assigned(rig)
        assert len(rig.step(8)) == 2
    assert history == rig.targets.ids.tolist() * 3
    assert rig.keeper.status().timed_out == 6


@pytest.mark.parametrize("count", [1, 2])
def test_a_dead_arm_does_not_keep_shoots_from_a_live_one(count):
    rig, picked = confirmed(grid(count), arm_timeout_s=0.5, **TWO), 0
    for _ in range(60):
        dead, live = assigned(rig, "left"), assigned(rig, "right")
        assert not set(dead) & set(live)
        if live:
            picked += rig.keeper.report("right", *rig.take("right"), picked=True)
        rig.step()
    assert picked == count


def test_a_missed_shoot_is_retried_up_to_the_cap():
    rig, attempts = confirmed(grid(1), max_attempts=3), 0
    for _ in range(60):
        if echo := rig.take():
            attempts += rig.keeper.report("arm", *echo, picked=False)
        rig.step()
    assert attempts == 3
    assert rig.reasons == ["given_up"]


@pytest.mark.parametrize("picked", [True, False])
def test_a_repeated_report_counts_once(picked):
    rig = confirmed(grid(1))
    echo = rig.take()
    for _ in range(3):
        assert rig.keeper.report("arm", *echo, picked=picked)
        rig.step(10)
    status = rig.keeper.status()
    assert (status.picked, status.missed, len(rig.targets)) == (picked, not picked, not picked)


def test_a_late_report_from_a_moving_base_marks_the_shoot_that_was_offered():
    rig = Rig([[0.1, 0, 0], [0.3, 0, 0]], arm_timeout_s=0.5)
    rig.speed_m_s = 0.1
    rig.step(5)
    (offered,), echo = assigned(rig), rig.take()
    rig.step(30)
    assert rig.keeper.report("arm", *echo, picked=True)
    rig.step()
    assert rig.withheld.ids.tolist() == [offered]


@pytest.mark.parametrize(("late_ns", "off_m"), [(1, 0), (0, 0.02), (0, np.nan)])
def test_a_report_of_something_never_offered_changes_nothing(late_ns, off_m):
    rig = confirmed(grid(1))
    stamp_ns, position_m = rig.take()
    assert not rig.keeper.report("arm", stamp_ns + late_ns, position_m + off_m, picked=True)
    assert len(rig.step()) == 1
    assert rig.keeper.status().unmatched_reports == 1


def test_an_arm_may_report_any_pose_of_the_whole_list():
    rig = confirmed(grid(3))
    last = rig.targets[-1:]
    assert rig.keeper.report("arm", rig.stamp_ns, last.positions_m[0], picked=True)
    assert last.ids[0] not in rig.step().ids


@pytest.mark.parametrize("frames", [{}, NO_POSE])
@pytest.mark.parametrize(("picked", "reason"), [(True, "picked"), (False, "given_up")])
def test_a_place_is_remembered_when_its_shoot_returns_with_a_new_id(frames, picked, reason):
    rig = confirmed(grid(1), memory_s=1, max_attempts=1, **frames)
    old_id = rig.targets.ids[0]
    rig.keeper.report("arm", *rig.take(), picked=picked)
    rig.step(20, **HIDDEN)
    assert len(rig.step(10, offsets_m=0.004)) == 0
    assert rig.reasons == [reason]
    assert rig.withheld.ids[0] != old_id


def test_without_a_pose_a_picked_stub_stays_picked_when_the_camera_moves():
    rig = confirmed(grid(4, 2), **NO_POSE)
    rig.keeper.report("arm", *rig.take(), picked=True)
    picked_id = rig.targets.ids[0]
    rig.speed_m_s = 0.1
    rig.step(10)
    rig.speed_m_s = 0
    assert len(rig.step(25)) == 7
    assert (rig.withheld.ids.tolist(), rig.reasons) == ([picked_id], ["picked"])


def test_a_shoot_that_a_pick_uncovers_is_offered_and_the_picked_place_stays_barred():
    rig = confirmed([[0, 0, 0]])
    rig.keeper.report("arm", *rig.take(), picked=True)
    assert len(rig.step(15, offsets_m=np.array([0, 0, -0.04]))) == 1
    assert len(rig.step(25)) == 0
    assert rig.reasons == ["picked"]


def test_a_repeated_miss_counts_once_after_a_change_of_id():
    rig = confirmed(grid(1), memory_s=1)
    echo = rig.take()
    rig.keeper.report("arm", *echo, picked=False)
    rig.step(20, **HIDDEN)
    rig.step(5)
    assert rig.keeper.report("arm", *echo, picked=False)
    assert len(rig.step()) == 1


def test_old_places_do_not_block_new_shoots_after_the_scene_has_moved():
    rig = confirmed(grid(4, 2), memory_s=1, **NO_POSE)
    rig.keeper.report("arm", *rig.take(), picked=True)
    rig.step(20, offsets_m=np.array([0, 0.15, 0]))
    assert len(rig.step(20)) == 8


def test_no_shoot_is_attempted_twice_in_a_thousand_picks():
    rig = Rig(grid(125, 8, 0.04) + np.array([2.7, 0, 0]), noisy=True, arms=list("abcdef"))
    rig.speed_m_s, attempts, busy = 0.3, [], {}
    # The picked shoots stay in view, which is the harder case.
    for _ in range(290):
        rig.step()
        for arm in rig.settings.arms:
            if arm in busy:
                assert rig.keeper.report(arm, *busy.pop(arm), picked=True)
            if len(target := rig.keeper.next_pick(arm)):
                attempts += rig.nearest(target)[0].tolist()
                busy[arm] = rig.take(arm)
    assert len(attempts) == len(set(attempts)) == 1000


def test_an_unknown_arm_is_named():
    with pytest.raises(InputError, match="'left'"):
        confirmed(grid(1)).keeper.next_pick("left")
