"""The simulated row on the wall clock."""

import math
import time
from collections.abc import Iterator

from tea_perception.frame import Frame
from tea_perception.settings import Settings
from tea_perception.simulation.row import SimulatedRow


class LiveRow(SimulatedRow):
    """Like a camera, it skips the frames that a slow computer has no time for."""

    is_live = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, start_ns=time.time_ns())
        self._start_s = time.monotonic()

    def __iter__(self) -> Iterator[Frame]:
        rate_hz, index = self.settings.sim_rate_hz, -1
        while True:
            elapsed_s = time.monotonic() - self._start_s
            index = max(index + 1, math.floor(elapsed_s * rate_hz))
            time.sleep(max(index / rate_hz - elapsed_s, 0))
            yield self.capture(index)[0]
