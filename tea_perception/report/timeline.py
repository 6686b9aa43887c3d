"""Counts along a run of any length, in a bounded number of bins."""

from typing import Any

import numpy as np

from tea_perception.batch import Array
from tea_perception.pipeline import Result
from tea_perception.report.records import rounded

MAX_BINS = 600
_MEANS = ("time_s", "picks", "rejected", "targets", "withheld", "milliseconds")


class Timeline:
    """Bins hold `span` frames each, in the order read, since a skipped frame has no stamp."""

    def __init__(self) -> None:
        self._span = 1
        self._count = 0
        self._sums: Array = np.zeros((MAX_BINS, 2 + len(_MEANS)))

    def add(self, result: Result, time_s: float) -> None:
        batches = (result.picks, result.rejected, result.targets, result.withheld)
        self._add(1, 0, time_s, *map(len, batches), 1000 * sum(result.seconds.values()))

    def add_skipped(self) -> None:
        self._add(0, 1)

    def _add(self, *values: float) -> None:
        if self._count == self._span * MAX_BINS:
            merged = self._sums[::2] + self._sums[1::2]
            self._sums = np.concatenate([merged, np.zeros_like(merged)])
            self._span *= 2
        self._sums[self._count // self._span, : len(values)] += values
        self._count += 1

    def page_data(self) -> dict[str, Any]:
        used, skipped, *sums = self._sums[: -(-self._count // self._span)].T
        frames = np.where(used > 0, used, np.nan)
        means = {name: rounded(total / frames, 2) for name, total in zip(_MEANS, sums, strict=True)}
        return {"span": self._span, "used": used.tolist(), "skipped": skipped.tolist(), **means}
