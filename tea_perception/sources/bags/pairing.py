"""Finds each colour image's depth by header stamp, and never takes a neighbour's."""

import statistics
from collections import deque
from dataclasses import dataclass

from tea_perception.sources.bags.messages import Stored

_MAX_WAITING = 1000
_PERIOD_SAMPLES = 15
# After this many later depth images, the one that is awaited has been lost.
_OVERTAKEN_BY = 3


@dataclass(frozen=True, eq=False)
class Stamped:
    message: Stored
    stamp_ns: int
    frame_id: str
    #: Its place in the stream.
    arrival: int


class DepthPairing:
    """Colour images are settled in their order of arrival. Each depth image is used once."""

    def __init__(self, tolerance_s: float) -> None:
        self._tolerance_ns = round(tolerance_s * 1e9)
        self._waiting: deque[Stamped] = deque(maxlen=_MAX_WAITING)
        self._periods_ns: deque[int] = deque(maxlen=_PERIOD_SAMPLES)
        self._previous_ns: int | None = None
        #: Depth images that were passed over between two paired ones.
        self.unused = 0
        self._has_paired = False

    def add(self, depth: Stamped) -> None:
        self._waiting.append(depth)

    def drop_older_than(self, log_ns: int) -> None:
        while self._waiting and self._waiting[0].message.log_ns < log_ns:
            self._waiting.popleft()

    def is_decided(self, color: Stamped, next_ns: int | None) -> bool:
        """Whether more waiting could not change the answer."""
        later = [depth for depth in self._waiting if depth.stamp_ns >= color.stamp_ns]
        if later and self._match(color, next_ns):
            return True
        return sum(depth.arrival > color.arrival for depth in later) >= _OVERTAKEN_BY

    def settle(self, color: Stamped, next_ns: int | None) -> Stamped | None:
        match = self._match(color, next_ns)
        if match:
            while self._waiting.popleft() is not match:
                self.unused += self._has_paired
            self._has_paired = True
        if self._previous_ns is not None and color.stamp_ns > self._previous_ns:
            self._periods_ns.append(color.stamp_ns - self._previous_ns)
        self._previous_ns = color.stamp_ns
        return match

    def _match(self, color: Stamped, next_ns: int | None) -> Stamped | None:
        def gap_ns(depth: Stamped) -> int:
            return abs(depth.stamp_ns - color.stamp_ns)

        nearest = min(self._waiting, key=gap_ns, default=None)
        if nearest is None or gap_ns(nearest) > self._tolerance_ns:
            return None
        # Whatever the tolerance, half a frame period away begins the neighbour's depth.
        neighbours_ns = [ns for ns in (self._previous_ns, next_ns) if ns is not None]
        periods_ns = [abs(ns - color.stamp_ns) for ns in neighbours_ns if ns != color.stamp_ns]
        periods_ns += [statistics.median_low(self._periods_ns)] if self._periods_ns else []
        return nearest if all(2 * gap_ns(nearest) < period for period in periods_ns) else None
