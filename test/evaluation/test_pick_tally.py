import numpy as np
import pytest

from tea_perception.evaluation.pick_tally import PickTally
from tea_perception.evaluation.points import distances, pair_within
from tea_perception.picking.picks import Picks, Rejections
from tea_perception.simulation.truth import Truth

NONE_REJECTED = Rejections(np.empty((0, 4)), np.empty(0, str))


def row_of_shoots(visible_share, inside=True):
    count = len(visible_share)
    steps = np.arange(count)
    boxes = steps[:, None] * [20, 0, 20, 0] + np.array([0.0, 0, 10, 10])
    cut_m = steps[:, None] * [0.1, 0, 0] + [0, 0, 0.5]
    uv, axes = np.zeros((count, 2)), np.tile([0.0, -1, 0], (count, 1))
    seen = np.array(visible_share), np.full(count, inside)
    return Truth(steps, boxes, steps * 0, uv, uv, cut_m, axes, *seen)


def picks_of(truth, errors_m, axis=(0, -1, 0), sigma_m=0.002):
    count, zeros = len(truth), np.zeros(len(truth))
    axes, covariances = np.tile(axis, (count, 1)), np.tile(np.eye(3) * sigma_m**2, (count, 1, 1))
    where = truth.cut_uv, truth.cut_m + errors_m
    return Picks(truth.boxes_xyxy, zeros, truth.grades, *where, axes, axes, covariances, zeros)


def figures(picks, rejected, truth):
    tally = PickTally()
    tally.add(picks, rejected, truth)
    return tally.figures()


def test_only_clear_shoots_are_scored_but_every_pick_is():
    truth = row_of_shoots([1, 0.7, 1, 1, 0.69, 1], inside=[True] * 5 + [False])
    errors_m = np.outer([0.004, 0.007, 0.001, 0.030], [0, 0, 1])
    picks = picks_of(truth[[0, 1, 4, 5]], errors_m, axis=(1, -1, 0))
    scored = figures(picks, Rejections(truth.boxes_xyxy[[2]], np.array(["hidden"])), truth)
    assert (scored["shoots"], scored["misses"], scored["picks"]) == (4, 3, 4)
    assert (scored["shoots_within_5_mm"], scored["shoots_within_10_mm"]) == (0.25, 0.5)
    assert scored["misses_by_cause"] == {"misplaced": 1, "hidden": 1, "not_detected": 1}
    assert scored["rejections"] == {"hidden": 1}
    assert scored["picks_within_10_mm"] == 0.75
    assert (scored["error_median_mm"], scored["axis_mean_deg"]) == pytest.approx((5.5, 45))


@pytest.mark.parametrize(("true_sigma_m", "coverage"), [(0.002, 0.95), (0.004, 0.42)])
def test_sigma_is_honest_only_when_it_matches_the_errors(true_sigma_m, coverage):
    truth = row_of_shoots([1] * 600)
    errors_m = np.random.default_rng(0).normal(0, true_sigma_m, (600, 3))
    scored = figures(picks_of(truth, errors_m), NONE_REJECTED, truth)
    assert scored["sigma_coverage_95"] == pytest.approx(coverage, abs=0.04)
    assert scored["error_to_sigma"] == pytest.approx(true_sigma_m / 0.002, rel=0.06)


def test_shoots_beyond_the_working_range_do_not_count_but_their_picks_do():
    truth = row_of_shoots([1, 1, 1])
    truth.cut_m[1:, 2] = 0.35, 0.9
    scored = figures(picks_of(truth, np.outer([0, 0, 0.05], [0, 0, 1])), NONE_REJECTED, truth)
    assert (scored["shoots"], scored["picks"], scored["picks_in_range"]) == (1, 3, 1)
    assert (scored["picks_within_10_mm"], scored["picks_in_range_within_10_mm"]) == (2 / 3, 1)


def test_no_picks_and_no_shoots():
    truth = row_of_shoots([1])
    unpicked = figures(Picks.empty(), NONE_REJECTED, truth)
    assert (unpicked["shoots_within_5_mm"], unpicked["picks_within_10_mm"]) == (0, None)
    invented = figures(picks_of(truth, 0), NONE_REJECTED, truth[:0])
    assert (invented["shoots_within_5_mm"], invented["picks_within_10_mm"]) == (None, 0)


def test_pairing_is_one_to_one_and_finds_the_most_pairs():
    true = np.array([[0.0], [10]])
    assert len(pair_within(distances(np.array([[5.0]]), true), 6)[0]) == 1
    rows, columns = pair_within(distances(np.array([[4.0], [-5]]), true), 6)
    assert (rows.tolist(), columns.tolist()) == ([0, 1], [1, 0])
