"""One place to wait for whatever ends the process. Imports no ROS, so it can come first."""

import queue
import signal
from collections.abc import Iterator
from contextlib import contextmanager


class Stop:
    def __init__(self) -> None:
        self.requested = self.signalled = False
        # Unlike an Event, a SimpleQueue may be used from a signal handler.
        self._causes: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

    def request(self, failure: BaseException | None = None) -> None:
        self.requested = True
        self._causes.put(failure)

    def on_signal(self, *_: object) -> None:
        self.signalled = True
        self.request()

    def wait(self) -> None:
        if failure := self._causes.get():
            raise failure


@contextmanager
def stop_on_signals() -> Iterator[Stop]:
    """Signals only ask, so that the camera and files are always closed in order."""
    stop = Stop()
    previous = {
        number: signal.signal(number, stop.on_signal) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            # Under `ros2 launch` a Ctrl-C arrives twice, the second time while Python exits.
            signal.signal(number, signal.SIG_IGN if stop.signalled else handler)
