"""Which arm has which target, and what their reports refer to."""

from collections import Counter, deque
from dataclasses import dataclass

import numpy as np

from tea_perception.batch import Array
from tea_perception.settings.targets import TargetSettings
from tea_perception.targets.filters import reachable
from tea_perception.targets.places import SAME_PLACE_M, Places

#: Longer than any time-out, so that a late report still finds its offer.
_OFFERS_KEPT_S = 120.0
#: A missed shoot is still swinging from the tool, and needs to be seen again.
_RETRY_AFTER_S = 0.5


@dataclass(frozen=True, eq=False)
class Offer:
    """One frame's targets in picking order, as published and in the tracking frame."""

    stamp_ns: int
    time_s: float
    ids: Array
    published_m: Array
    tracked_m: Array


@dataclass(eq=False)
class _Claim:
    """Lasts three time-outs, unless the arm reports.

    In the first the target is the arm's. In the second other arms still keep away, as it may be
    on its way. In the third they have the first choice, as it may be dead.
    """

    arm: str
    track_id: int
    position_m: Array
    since_s: float
    current: bool = True


class Dispatcher:
    def __init__(self, counts: Counter[str]) -> None:
        self.places = Places()
        self._counts = counts
        self._offers: deque[Offer] = deque()
        self._claims: list[_Claim] = []

    def offer(self, offer: Offer, settings: TargetSettings) -> None:
        self._offers.append(offer)
        while self._offers[0].time_s < offer.time_s - _OFFERS_KEPT_S:
            self._offers.popleft()
        for claim in self._claims:
            if claim.current and offer.time_s - claim.since_s > settings.arm_timeout_s:
                # Not a miss: an arm that is switched off must not use up the shoots.
                claim.current = False
                self._counts["timed_out"] += 1
        oldest_s = offer.time_s - 3 * settings.arm_timeout_s
        self._claims = [claim for claim in self._claims if claim.since_s >= oldest_s]

    def assign(self, arm: str, settings: TargetSettings) -> int | None:
        """The row of the newest offer that is this arm's."""
        offer = self._offers[-1]
        picked, misses, missed_s = self.places.recall(offer.ids, offer.tracked_m)
        free = ~picked & (misses < settings.max_attempts)
        free &= offer.time_s - missed_s > _RETRY_AFTER_S
        reached = reachable(offer.published_m, settings)
        free &= reached[:, settings.arms.index(arm)]
        own = {claim.track_id: claim for claim in self._claims if claim.arm == arm}
        for claim in own.values():
            if claim.current:
                for row in np.flatnonzero(free & (offer.ids == claim.track_id)):
                    claim.position_m = offer.tracked_m[row]
                    return int(row)
                claim.current = False

        for claim in self._claims:
            if claim.arm != arm and offer.time_s - claim.since_s <= 2 * settings.arm_timeout_s:
                gaps_m = np.linalg.norm(offer.tracked_m - claim.position_m, axis=1)
                free &= (gaps_m > settings.arm_spacing_m) & (offer.ids != claim.track_id)
        had_s = np.array([own[i].since_s if i in own else -np.inf for i in offer.ids.tolist()])
        overdue = (had_s > -np.inf) & (offer.time_s - had_s > settings.arm_timeout_s)
        free &= ~overdue | (reached.sum(1) == 1)
        if not free.any():
            return None
        # What the arm has let run out comes after all that it has not had.
        chosen = int(np.where(free, np.where(overdue, had_s, -np.inf), np.inf).argmin())
        track_id = int(offer.ids[chosen])
        self._release(arm, track_id)
        self._claims.append(_Claim(arm, track_id, offer.tracked_m[chosen], offer.time_s))
        return chosen

    def report(self, arm: str, stamp_ns: int, position_m: Array, picked: bool) -> bool:
        for offer in reversed(self._offers):
            if offer.stamp_ns == stamp_ns and len(offer.ids):
                gaps_m = np.linalg.norm(offer.published_m - position_m, axis=1)
                if gaps_m.min() <= SAME_PLACE_M:
                    self._settle(arm, offer, int(gaps_m.argmin()), picked)
                    return True
        self._counts["unmatched_reports"] += 1
        return False

    def _settle(self, arm: str, offer: Offer, row: int, picked: bool) -> None:
        track_id = int(offer.ids[row])
        if not self.places.is_marked(track_id, picked, offer.time_s):
            self.places.mark(track_id, offer.tracked_m[row], picked, self._offers[-1].time_s)
            self._counts["picked" if picked else "missed"] += 1
            self._release(arm, track_id)

    def _release(self, arm: str, track_id: int) -> None:
        self._claims = [c for c in self._claims if (c.arm, c.track_id) != (arm, track_id)]
