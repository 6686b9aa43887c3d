"""Which frames are worth a person's time: unlike each other, and hard for the model."""

import numpy as np

from tea_perception.batch import Array
from tea_perception.labelling.candidates import Candidates

#: Thumbnails that differ by less than this share of their own contrast show one view.
_SAME_VIEW = 0.15


def choose_frames(candidates: Candidates, splits: Array, counts: dict[str, int]) -> list[int]:
    """Up to `counts` rows of each split, in order. No view is chosen twice, even across splits."""
    typical = max(float(candidates.uncertainties.mean()), 1e-6)
    worth = 1 + candidates.uncertainties / typical
    # A moving camera's thumbnails differ long before its shoots do, so neighbours count as alike.
    spacing = len(candidates) / max(sum(counts.values()), 1)
    rows = np.arange(len(candidates))
    novelty = np.full(len(candidates), 255.0)
    chosen = []
    for split, count in counts.items():
        for _ in range(count):
            gains = novelty * worth * (splits == split)
            best = int(gains.argmax())
            if not gains[best]:
                break
            chosen.append(best)
            unlike = np.abs(candidates.looks - candidates.looks[best]).mean(1)
            contrast = candidates.looks[best].reshape(-1, 3).std(0).mean()
            unlike[unlike < _SAME_VIEW * contrast] = 0
            apart = np.minimum(np.abs(rows - best) / spacing, 1)
            apart[candidates.recordings != candidates.recordings[best]] = 1
            novelty = np.minimum(novelty, unlike * apart)
    return sorted(chosen)
