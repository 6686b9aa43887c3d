from dataclasses import replace

import numpy as np
import pytest
from support.drawn_shoot import drawn_shoot

from tea_perception.errors import BadFrame
from tea_perception.frame import CameraPose
from tea_perception.pipeline import Pipeline
from tea_perception.settings import Settings


def test_a_rough_pick_is_rejected_but_still_tracked():
    frame, found = drawn_shoot()
    pipeline = Pipeline(Settings(max_pick_sigma_m=0.002), lambda color: found)
    results = [pipeline.process(replace(frame, stamp_ns=step * 10**8)) for step in range(8)]
    assert {(len(each.picks), *each.rejected.reasons) for each in results} == {(0, "uncertain")}
    assert results[-1].targets.positions_m[:, 2] == pytest.approx([0.4], abs=0.003)


@pytest.mark.parametrize("pose", [None, CameraPose(*np.full((2, 4, 4), np.nan))])
def test_camera_numbers_never_carry_the_target_frames_name(pose):
    frame, found = drawn_shoot()
    frame = replace(frame, pose=pose)
    with pytest.raises(BadFrame, match=f"'{frame.frame_id}' to 'base_link'"):
        Pipeline(Settings(target_frame="base_link"), lambda color: found).process(frame)
