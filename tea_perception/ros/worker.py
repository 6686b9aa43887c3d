"""A thread that always works on the newest item, and what passes between such threads."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from tea_perception.detection.detections import Detections
from tea_perception.frame import Frame

Item = TypeVar("Item")
JOIN_TIMEOUT_S = 5.0


@dataclass(frozen=True, eq=False)
class Job:
    """`arrived_s` is when the frame reached this process, on the steady clock."""

    frame: Frame
    detections: Detections
    arrived_s: float


class Worker(Generic[Item]):
    """At most one item waits, so latency and memory stay bounded behind a slow stage."""

    def __init__(
        self,
        name: str,
        work: Callable[[Item], None],
        on_error: Callable[[Exception], None],
        on_drop: Callable[[], None] = lambda: None,
    ) -> None:
        self._work, self._on_error, self._on_drop = work, on_error, on_drop
        self._changed = threading.Condition()
        self._waiting: Item | None = None
        self._busy = self._closed = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def put(self, item: Item) -> None:
        with self._changed:
            if self._closed:
                return
            if self._waiting is not None:
                self._on_drop()
            self._waiting = item
            self._changed.notify_all()

    def drain(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or not (self._busy or self._waiting))

    def close(self) -> None:
        with self._changed:
            self._closed, self._waiting = True, None
            self._changed.notify_all()
        self._thread.join(JOIN_TIMEOUT_S)

    def _run(self) -> None:
        while (item := self._next()) is not None:
            try:
                self._work(item)
            except Exception as error:
                self._on_error(error)

    def _next(self) -> Item | None:
        with self._changed:
            self._busy = False
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._closed or self._waiting is not None)
            item, self._waiting, self._busy = self._waiting, None, True
            return item
