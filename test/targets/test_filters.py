import numpy as np
import pytest
from support.targets import Rig

from tea_perception.errors import InputError
from tea_perception.settings.loading import load_settings

SHOOTS_M = [[-0.1, 0, 0], [0.1, 0, 0]]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"reach_box_m": [-1, -1, -1, 0, 1, 1]}, "out_of_reach"),
        ({"reach_shell_m": [-0.3, 0, 0, 0.1, 0.3]}, "out_of_reach"),
        ({"reach_shell_m": [0.15, 0, 0, 0.1, 0.3]}, "out_of_reach"),
        ({"keep_out_boxes_m": [5, 5, 5, 6, 6, 6, 0, -1, -1, 1, 1, 1]}, "keep_out"),
        ({"max_tilt_deg": 30}, "tilted"),
        ({"grades": ["bud", "bud_one_leaf"]}, "grade"),
    ],
)
def test_each_filter_withholds_with_its_reason_and_is_off_until_set(settings, reason):
    view = {"axes": [[0, 0.4, 0.9], [0, 0.6, 0.8]], "grades": [1, 2]}
    assert len(Rig(SHOOTS_M).step(4, **view)) == 2
    rig = Rig(SHOOTS_M, **settings)
    assert rig.step(4, **view).positions_m == pytest.approx(np.array(SHOOTS_M[:1]))
    assert rig.withheld.positions_m == pytest.approx(np.array(SHOOTS_M[1:]))
    assert rig.keeper.status().withheld == {reason: 1}


def test_reach_travels_with_the_machine():
    rig = Rig([[0.2, 0, 0]], reach_box_m=[-0.1, -1, -1, 0.1, 1, 1])
    rig.speed_m_s = 0.15
    assert [len(rig.step(frames)) for frames in (8, 12, 12)] == [0, 1, 0]


def test_an_uncertain_position_is_withheld():
    rig = Rig(SHOOTS_M, max_sigma_m=0.001)
    rig.step(10)
    assert rig.reasons == ["uncertain"] * 2


def test_a_shoot_whose_axis_keeps_turning_over_is_withheld():
    rig = Rig(SHOOTS_M)
    for frame in range(10):
        assert len(rig.step(axes=[0, 0, (-1) ** frame])) == 0
    assert rig.reasons == ["uncertain"] * 2


@pytest.mark.parametrize(
    "assignment",
    [
        "reach_box_m=0,0,0,1,1",
        "reach_box_m=0,0,0,1,1,1,0,0,0,1,1,1",
        "keep_out_boxes_m=0,0,1,1,1,0",
        "reach_shell_m=0,0,0,0.1",
        "reach_shell_m=0,0,0,0.5,0.2",
        "grades=buds",
        "arms=left,left",
        "arms=left arm",
        "arms=[]",
        "max_tilt_deg=30",
    ],
)
def test_a_wrong_filter_is_refused_by_name(assignment):
    with pytest.raises(InputError, match=f"The setting {assignment.partition('=')[0]} .*; "):
        load_settings(None, [assignment])


def test_a_shoot_with_a_low_mean_score_is_withheld():
    rig = Rig(SHOOTS_M, min_target_score=0.99)
    assert len(rig.step(10)) == 0
    assert rig.reasons == ["doubtful"] * 2
