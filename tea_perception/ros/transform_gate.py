"""Holds frames until TF reaches their stamps. Nothing waits: each arrival tries again."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tea_perception.ros.node import StageNode
from tea_perception.ros.transforms import TransformBuffer
from tea_perception.ros.worker import Job
from tea_perception.sources.transforms import NoTransform, camera_pose

_MAX_WAITING = 16


class TransformGate:
    """Keeping only the newest frame would starve: its transform is always the one still to come."""

    def __init__(self, node: StageNode, release: Callable[[Job], None]) -> None:
        self._node, self._release = node, release
        self._lock = threading.Lock()
        self._waiting: deque[tuple[float, Job]] = deque()
        self._stamp_ns = 0
        self._fault: NoTransform | None = None
        self.state = ""
        self._buffer = TransformBuffer(node, self._try_waiting)

    def close(self) -> None:
        self._buffer.close()
        self._waiting.clear()

    def offer(self, job: Job) -> None:
        with self._lock:
            if job.frame.stamp_ns < self._stamp_ns:
                self._waiting.clear()
                # Unless TF has jumped back already, it holds the old timeline's poses.
                if self._buffer.reaches(self._stamp_ns):
                    self._buffer.forget()
            self._stamp_ns = job.frame.stamp_ns
            self._waiting.append((time.monotonic(), job))
            self._release_newest()
            self._give_up_on_old()

    def _try_waiting(self) -> None:
        with self._lock:
            self._give_up_on_old()
            self._release_newest()

    def _give_up_on_old(self) -> None:
        oldest_s = time.monotonic() - self._node.settings.tf_wait_s
        while self._fault and self._waiting:
            if self._waiting[0][0] >= oldest_s and len(self._waiting) <= _MAX_WAITING:
                break
            self._waiting.popleft()
            self.state = str(self._fault)
            self._node.skip(self._fault)

    def _release_newest(self) -> None:
        for row in reversed(range(len(self._waiting))):
            job = self._waiting[row][1]
            lookup = partial(self._buffer.lookup, stamp_ns=job.frame.stamp_ns)
            try:
                pose = camera_pose(self._node.settings, job.frame.frame_id, lookup)
            except NoTransform as fault:
                # Its traceback would keep the frame alive until the collector ran.
                self._fault = NoTransform(str(fault))
                continue
            for _ in range(row + 1):
                self._waiting.popleft()
            self._node.health.count("dropped", row)
            self.state = "ok"
            self._release(replace(job, frame=replace(job.frame, pose=pose)))
            return
