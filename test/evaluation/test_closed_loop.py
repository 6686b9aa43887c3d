import numpy as np
import pytest

from tea_perception import geometry
from tea_perception.evaluation.closed_loop import LOOP_SETTINGS, Referee, Score
from tea_perception.evaluation.closed_loop_arm import SimulatedArm, drive
from tea_perception.evaluation.closed_loop_audit import Audit
from tea_perception.pipeline import Locator
from tea_perception.settings import Settings
from tea_perception.simulation.row import SimulatedRow


def loop(**changes):
    settings = Settings(**{**LOOP_SETTINGS, "sim_resolution": "VGA", "sim_seed": 2, **changes})
    row = SimulatedRow(settings)
    return settings, row, Referee(row, settings)


@pytest.mark.parametrize("target_frame", ["base_link", "odom", ""])
def test_an_attempt_is_judged_where_the_pose_was_at_its_stamp(target_frame):
    _, row, referee = loop(target_frame=target_frame, sim_sway_m=0)
    frame, truth = row.capture(30)
    cut_m = geometry.move_points(frame.pose.target_from_camera, truth.cut_m[0])
    assert not referee.attempt(cut_m + np.array([0, 0, 0.011]), frame.stamp_ns, 4.0)
    assert referee.attempt(cut_m + np.array([0, 0, 0.009]), frame.stamp_ns, 4.0)
    assert truth.ids[0] not in row.capture(30)[1].ids
    assert not referee.attempt(cut_m, frame.stamp_ns, 4.0)
    assert not referee.attempt(cut_m + 5, frame.stamp_ns, 4.0)
    assert referee.score() == Score(attempts=4, failures=3, near_misses=1, repeats=1)


def test_two_arms_pick_a_row_and_no_shoot_twice():
    settings, row, referee = loop(
        arms=["left", "right"],
        sim_rate_hz=10,
        sim_speed_m_s=0.15,
        reach_box_m=[-0.36, -0.12, 0.55, -0.18, 0.12, 0.95],
    )
    locator, audit = Locator(settings), Audit()
    arms = [SimulatedArm(name, locator.keeper, referee, 0.1) for name in settings.arms]

    def process(frame, truth):
        return locator.locate(frame, truth.detections())

    for result in drive(row, process, referee, arms, frames=50):
        audit.add(row, result)
    score = referee.score()
    assert score.shoots >= 8
    assert score.picked >= 0.7 * score.shoots
    assert score.failures <= 0.2 * score.attempts
    assert score.repeats == 0
    assert locator.keeper.status().picked == score.attempts - score.failures
    assert f"{score.picked} of {score.shoots}" in score.lines()[0]
    assert np.median(audit.errors_m) < 0.007
    assert audit.id_switches[0] <= 0.1 * audit.id_switches[1]
