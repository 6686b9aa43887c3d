"""What the graph benchmark and the soak share: a subscriber on a private ROS domain."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray
from rclpy.node import Node

from tea_perception.ros.environment import private_environment
from tea_perception.ros.graph import Graph
from tea_perception.ros.stopping import Stop

FRAMES = {"target_frame": "base_link", "tracking_frame": "odom"}


def wait_until(condition: Callable[[], object], what: str, patience_s: float = 60) -> None:
    deadline_s = time.monotonic() + patience_s
    while not condition():
        if time.monotonic() > deadline_s:
            raise SystemExit(f"Waited {patience_s:.0f} s in vain for {what}.")
        time.sleep(0.02)


class Listener(Node):
    def __init__(self, on_poses: Callable[[Any], None]) -> None:
        super().__init__("benchmark")
        self.values: dict[str, dict[str, str]] = {}
        self.create_subscription(PoseArray, "picking_poses", on_poses, 100)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._take_diagnostics, 100)

    def _take_diagnostics(self, array: Any) -> None:
        for status in array.status:
            self.values[status.name.lstrip("/")] = {each.key: each.value for each in status.values}


@contextmanager
def listening(on_poses: Callable[[Any], None]) -> Iterator[Listener]:
    """On a private domain, which child processes inherit."""
    os.environ.update(private_environment())
    with Graph(Stop(), ["benchmark"]) as graph:
        listener = Listener(on_poses)
        graph.add(listener)
        graph.start()
        yield listener
