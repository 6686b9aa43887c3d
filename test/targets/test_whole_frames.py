"""The stage behind the real picking step, on rendered frames."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tea_perception.pipeline import Locator
from tea_perception.settings import Settings
from tea_perception.simulation.row import SimulatedRow

SETTINGS = Settings(sim_seed=2, sim_distance_m=0.35)


@pytest.fixture(scope="module")
def still():
    frame, truth = SimulatedRow(SETTINGS).capture(0)
    return frame, truth.detections()


def play(frames, detections):
    locator = Locator(SETTINGS)
    return [
        locator.locate(replace(frame, stamp_ns=index * 66_666_667), detections)
        for index, frame in enumerate(frames)
    ]


def test_one_still_gives_picks_and_a_looped_one_gives_targets(still):
    first, *_, last = play([still[0]] * 5, still[1])
    assert len(first.targets) == 0
    assert len(last.targets) > len(first.picks) / 2
    assert cdist(last.targets.positions_m, first.picks.positions_m).min(1).max() < 1e-6


def test_depth_that_jumps_20_px_on_every_other_frame_gives_no_pose_between_surfaces(still):
    frame, detections = still
    jumped = replace(frame, depth=np.roll(frame.depth, 20, axis=1))
    steady = play([frame] * 5, detections)[-1].targets
    for result in play([frame, jumped] * 8, detections):
        assert len(result.targets) < len(steady) / 2
        gaps_m = cdist(result.targets.positions_m, steady.positions_m).min(1)
        assert gaps_m.max(initial=0) < 0.006
