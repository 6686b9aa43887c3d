"""Recordings and the simulator, at the pace of a camera."""

import threading
import time
from collections.abc import Iterator

from tea_perception.errors import BadFrame, InputError
from tea_perception.frame import Frame
from tea_perception.sources.source import Source

_STILL_PERIOD_S = 1 / 15
# A longer gap is a pause in the recording or a step of its clock.
_LONGEST_GAP_S = 2.0


def played(source: Source, loop: bool, halt: threading.Event) -> Iterator[Frame | BadFrame]:
    """Keeps the recorded stamps, so that the picks are those of `replay`."""
    if source.is_live:
        yield from source
        return
    due_s, previous_ns = time.monotonic(), None
    while True:
        usable, fault = False, ""
        for item in source:
            if isinstance(item, Frame):
                usable = True
                if previous_ns is not None:
                    gap_s = (item.stamp_ns - previous_ns) / 1e9
                    due_s += min(gap_s, _LONGEST_GAP_S) if gap_s > 0 else _STILL_PERIOD_S
                # After a stall it goes on at its pace, without a burst.
                due_s, previous_ns = max(due_s, time.monotonic()), item.stamp_ns
                if halt.wait(due_s - time.monotonic()):
                    return
            else:
                fault = str(item)
            yield item
        if not usable:
            raise InputError(fault or "The recording holds no frame; give another.")
        if not loop:
            return
