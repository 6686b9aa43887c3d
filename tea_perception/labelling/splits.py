"""Training and validation frames that never show the same shoots."""

import numpy as np

from tea_perception.batch import Array
from tea_perception.labelling.candidates import Candidates


def assign_splits(candidates: Candidates, valid_share: float, gap_s: float) -> Array:
    """`train`, `valid`, or an empty name for a frame in the gap between the two.

    Validation gets the last whole recordings or, of a lone recording, the last block of time.
    Where the gap would cost most of the training frames, everything is for training.
    """
    recordings, stamps_s = candidates.recordings, candidates.stamps_s
    numbers = np.unique(recordings)
    if len(numbers) > 1:
        first = min(numbers[1:], key=lambda n: abs(np.mean(recordings >= n) - valid_share))
        valid = recordings >= first
    else:
        valid = np.arange(len(candidates)) >= len(candidates) * (1 - valid_share)
    in_gap = np.zeros(len(candidates), bool)
    for held_out in np.unique(recordings[valid]):
        held_out_s = stamps_s[valid & (recordings == held_out)]
        for number in np.unique(recordings[~valid]):
            rows = ~valid & (recordings == number)
            times_s = stamps_s[rows]
            # The files of a split bag follow each other; other cameras' recordings may overlap.
            follows = times_s.max() < held_out_s.min() or times_s.min() > held_out_s.max()
            if number == held_out or follows:
                in_gap[rows] |= np.abs(times_s[:, None] - held_out_s).min(1) < gap_s
    if not valid_share or 2 * in_gap.sum() > (~valid).sum():
        return np.full(len(candidates), "train")
    return np.where(valid, "valid", np.where(in_gap, "", "train"))
