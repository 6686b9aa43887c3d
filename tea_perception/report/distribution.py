"""The spread of a stream of positive values, in constant memory."""

import math
from collections import Counter

import numpy as np

_BINS_PER_E_FOLD = 100


class Distribution:
    """The mean is exact. The other figures come from a histogram whose bins are 1% wide."""

    def __init__(self) -> None:
        self._histogram: Counter[int] = Counter()
        self._total = 0.0

    def add(self, value: float) -> None:
        self._histogram[round(math.log(max(value, 1e-4)) * _BINS_PER_E_FOLD)] += 1
        self._total += value

    def summary(self) -> dict[str, float]:
        if not self._histogram:
            return {}
        bins, counts = np.array(sorted(self._histogram.items())).T
        ranks = counts.sum() * np.array([0.5, 0.99, 1.0])
        median, p99, most = np.exp(bins[counts.cumsum().searchsorted(ranks)] / _BINS_PER_E_FOLD)
        figures = {"mean": self._total / counts.sum(), "median": median, "p99": p99, "max": most}
        return {name: round(float(value), 2) for name, value in figures.items()}
