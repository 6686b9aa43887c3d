"""Where arms have picked or missed. A place outlives its track, so a new id does no harm."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from tea_perception.batch import Array, Batch

SAME_PLACE_M = 0.010
_MEMORY_S = 600.0


@dataclass(frozen=True, eq=False)
class _Marks(Batch):
    """One row for each report. `ids` are the tracks that bear the marks now."""

    offered_ids: Array
    ids: Array
    positions_m: Array
    picked: Array
    reported_s: Array
    expires_s: Array


class Places:
    """Positions are in the tracking frame."""

    def __init__(self) -> None:
        ids = np.empty(0, int)
        self._marks = _Marks(ids, ids, np.empty((0, 3)), np.empty(0, bool), *np.empty((2, 0)))

    def mark(self, track_id: int, position_m: Array, picked: bool, time_s: float) -> None:
        row = (track_id, track_id, position_m, picked, time_s, time_s + _MEMORY_S)
        self._marks = _Marks.concatenate([self._marks, _Marks(*(np.array([x]) for x in row))])

    def is_marked(self, track_id: int, picked: bool, offered_s: float) -> bool:
        """Whether such a report would say nothing new. A miss is new if its offer is."""
        marks = self._marks
        own = marks.offered_ids == track_id
        repeated = own & (marks.reported_s >= offered_s) & (not picked)
        return bool((repeated | own & marks.picked).any())

    def follow(self, ids: Array, positions_m: Array, time_s: float, adopt: bool) -> None:
        """Marks stay with their tracks; with `adopt`, orphans pass to a track in their place."""
        marks = self._marks
        if not len(marks):
            return
        if len(ids):
            rows = np.searchsorted(ids, marks.ids).clip(max=len(ids) - 1)
            tracked = ids[rows] == marks.ids
            if adopt:
                orphans = np.flatnonzero(~tracked & self._around(positions_m))
                distances_m = cdist(marks.positions_m[orphans], positions_m)
                found = distances_m.min(1) <= SAME_PLACE_M
                marks.ids[orphans[found]] = ids[distances_m.argmin(1)[found]]
            marks.positions_m[tracked] = positions_m[rows[tracked]]
            marks.expires_s[tracked] = time_s + _MEMORY_S
        if marks.expires_s.min() < time_s:
            self._marks = marks[marks.expires_s >= time_s]

    def leave_behind(self, ids: Array) -> None:
        """These tracks now show something else, so their marks stay where they are."""
        if len(ids):
            self._marks.ids[np.isin(self._marks.ids, ids)] = -1

    def expire_by(self, time_s: float) -> None:
        np.minimum(self._marks.expires_s, time_s, out=self._marks.expires_s)

    def recall(self, ids: Array, positions_m: Array) -> tuple[Array, Array, Array]:
        """For each track: whether it was picked, how often it was missed, and when last."""
        if not len(self._marks) or not len(ids):
            return np.zeros(len(ids), bool), np.zeros(len(ids), int), np.full(len(ids), -np.inf)
        marks = self._marks[self._around(positions_m)]
        here = (cdist(positions_m, marks.positions_m) <= SAME_PLACE_M) | (ids[:, None] == marks.ids)
        missed = here[:, ~marks.picked]
        missed_s = np.where(missed, marks.reported_s[~marks.picked], -np.inf)
        return here[:, marks.picked].any(1), missed.sum(1), missed_s.max(1, initial=-np.inf)

    def _around(self, positions_m: Array) -> Array:
        """Leaves out the stretch of row that the machine has passed."""
        low_m, high_m = positions_m.min(0) - SAME_PLACE_M, positions_m.max(0) + SAME_PLACE_M
        return ((self._marks.positions_m >= low_m) & (self._marks.positions_m <= high_m)).all(1)
