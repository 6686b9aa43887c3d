import numpy as np
import pytest

from tea_perception.labelling.candidates import Candidates, uncertainty_of
from tea_perception.labelling.selection import choose_frames
from tea_perception.labelling.splits import assign_splits


def candidates(*stamps_s):
    recordings = np.concatenate([np.full(len(each), n) for n, each in enumerate(stamps_s)])
    count = len(recordings)
    looks = np.random.default_rng(0).uniform(0, 255, (count, 48))
    return Candidates(
        recordings, np.arange(count), np.concatenate(stamps_s), looks, np.zeros(count)
    )


@pytest.mark.parametrize(
    ("stamps_s", "expected"),
    [
        ([range(100)], "t" * 71 + "-" * 9 + "v" * 20),
        ([range(15)], "t" * 15),
        ([range(30), range(1000, 1010)], "t" * 30 + "v" * 10),
        ([range(30), range(30, 40)], "t" * 21 + "-" * 9 + "v" * 10),
        ([range(10, 40), range(10)], "-" * 9 + "t" * 21 + "v" * 10),
        ([range(9), range(9)], "t" * 9 + "v" * 9),
        ([[0], [0], [0], [0], [0]], "ttttv"),
    ],
    ids=["block", "short", "recordings", "split bag", "reversed", "same clock", "stills"],
)
def test_neighbours_never_straddle_the_splits(stamps_s, expected):
    splits = assign_splits(candidates(*stamps_s), valid_share=0.2, gap_s=10)
    assert "".join(name[:1] or "-" for name in splits) == expected


def test_no_validation_share_gives_no_validation():
    assert set(assign_splits(candidates(range(5), range(99, 105)), 0, 10)) == {"train"}


def test_uncertain_frames_win_but_not_their_neighbours():
    found = candidates(range(100))
    found.uncertainties[[20, 21, 22, 70]] = 5, 6, 5, 4
    assert choose_frames(found, np.full(100, "train"), {"train": 2}) == [21, 70]


def test_a_view_is_chosen_once_even_across_splits():
    found = candidates(range(100))
    found.looks[:] = found.looks[0] + np.random.default_rng(1).normal(0, 0.3, found.looks.shape)
    found.looks[40] += 30
    splits = np.array(["train"] * 80 + ["valid"] * 20)
    assert choose_frames(found, splits, {"train": 8, "valid": 2}) == [0, 40]


def test_scores_near_the_threshold_are_the_uncertain_ones():
    doubtful, sure = (uncertainty_of(np.full(9, score), 0.35) for score in (0.3, 0.9))
    assert doubtful > 2 and sure < 0.01 and uncertainty_of(np.empty(0), 0.35) == 0
