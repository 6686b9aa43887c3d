"""The simulated row on the wall clock."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait

from tea_perception.frame import Frame
from tea_perception.settings import Settings
from tea_perception.simulation.row import SimulatedRow
from tea_perception.simulation.truth import Truth

_RENDERERS = 2


class LiveRow(SimulatedRow):
    """Like a camera, it skips the frames that a slow computer has no time for."""

    is_live = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, start_ns=time.time_ns())
        self._start_s = time.monotonic()

    def __iter__(self) -> Iterator[Frame]:
        rate_hz, index = self.settings.sim_rate_hz, -1
        # One core alone cannot always render a frame within its period.
        with ThreadPoolExecutor(_RENDERERS) as renderers:
            under_way: list[Future[tuple[Frame, Truth]]] = []
            while True:
                elapsed_s = time.monotonic() - self._start_s
                next_index = max(index + 1, math.floor(elapsed_s * rate_hz))
                early_s = max(next_index / rate_hz - elapsed_s, 0)
                if len(under_way) == _RENDERERS or wait(under_way[:1], early_s).done:
                    yield under_way.pop(0).result()[0]
                    continue
                time.sleep(0 if under_way else early_s)
                index = next_index
                under_way.append(renderers.submit(self.capture, index))
