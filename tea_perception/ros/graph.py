"""A process of nodes: one executor thread for callbacks, and the stages' own threads for work."""

import gc
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import rclpy
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.validate_namespace import validate_namespace

from tea_perception.errors import InputError
from tea_perception.ros.environment import installed, tune_transport
from tea_perception.ros.node import StageNode
from tea_perception.ros.stopping import Stop
from tea_perception.settings import Settings

if TYPE_CHECKING:
    from tea_perception.sources.source import Source

_OPTIONAL = {"vision_msgs": "the topics detections and picking_targets", "tf2_ros": "TF"}


def namespace_arguments(namespace: str) -> list[str]:
    absolute = f"/{namespace.strip('/')}"
    try:
        validate_namespace(absolute)
    except InvalidNamespaceException as error:
        raise InputError(
            f"{namespace!r} is not a namespace; use letters, digits, underscores and slashes."
        ) from error
    return ["--ros-args", "-r", f"__ns:={absolute}"]


class Graph:
    def __init__(self, stop: Stop, ros_arguments: list[str]) -> None:
        tune_transport()
        try:
            rclpy.init(args=ros_arguments, signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise InputError(
                f"ROS cannot start ({' '.join(str(error).split())}); check its arguments, "
                "parameter files and ROS_DOMAIN_ID."
            ) from error
        self.stop = stop
        self._executor = SingleThreadedExecutor()
        self._spinner = threading.Thread(target=self._spin, name="executor", daemon=True)
        self._closing = False
        #: Upstream first.
        self.stages: list[StageNode] = []

    def __enter__(self) -> "Graph":
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        if self._spinner.is_alive():
            self._executor.create_task(lambda: None)
            self._spinner.join()
        for stage in self.stages:
            stage.on_cleanup()
        nodes = self._executor.get_nodes()
        self._executor.shutdown()
        for node in nodes:
            node.destroy_node()
        rclpy.try_shutdown()

    def add(self, node: Node) -> None:
        self._executor.add_node(node)

    def add_stages(
        self,
        given: Mapping[str, Any],
        alone: str | None = None,
        open_source: "Callable[[Settings], Source] | None" = None,
    ) -> None:
        """All three nodes, joined by reference, or the one that is named."""
        # Each is imported only where it runs: a node that was killed must come back quickly.
        hand_on = None
        if alone in (None, "picking"):
            from tea_perception.ros.picking_node import PickingNode

            picking = PickingNode(given, by_reference=alone is None)
            self._add_stage(picking)
            hand_on = picking.take
        if alone in (None, "detection"):
            from tea_perception.ros.detection_node import DetectionNode

            detection = DetectionNode(given, hand_on)
            self._add_stage(detection)
            hand_on = detection.take
        if alone in (None, "zed_camera"):
            from tea_perception.ros.camera_node import CameraNode

            self._add_stage(CameraNode(given, hand_on, self._finish, open_source))

    def run(self) -> None:
        """Returns at a signal, or when the recording ends."""
        self.start()
        self.stop.wait()

    def start(self) -> None:
        absent = [feature for name, feature in _OPTIONAL.items() if not installed(name)]
        if absent and self.stages:
            self.stages[0].get_logger().info(
                f"This ROS installation lacks the packages for {' and for '.join(absent)}, so "
                "they are absent."
            )
        starting = [stage for stage in self.stages if stage.settings.autostart]
        steps = [(stage, stage.trigger_configure) for stage in starting]
        steps += [(stage, stage.trigger_activate) for stage in reversed(starting)]
        for stage, trigger in steps:
            if not self.stop.requested:
                stage.start_itself(trigger)
        # Left to the collector, start-up's objects would be searched again and again mid-frame.
        gc.freeze()
        self._spinner.start()

    def _add_stage(self, stage: StageNode) -> None:
        self.stages.insert(0, stage)
        self.add(stage)

    def _finish(self, failure: Exception | None) -> None:
        for stage in self.stages:
            stage.drain()
        self.stop.request(failure)

    def _spin(self) -> None:
        try:
            while not self._closing:
                self._executor.spin_once()
        except Exception as error:
            self.stop.request(error)
