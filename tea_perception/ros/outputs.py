"""Everything that the node `picking` publishes, each built only while it has a subscriber."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import Any

import cv2
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import CompressedImage
from visualization_msgs.msg import MarkerArray

from tea_perception.frame import Frame
from tea_perception.pipeline import Result
from tea_perception.report import messages
from tea_perception.report.overlay import draw_overlay
from tea_perception.ros.environment import installed
from tea_perception.ros.node import StageNode
from tea_perception.ros.wire import NEWEST, is_heard, make, message_class
from tea_perception.ros.worker import Worker
from tea_perception.targets.targets import Targets

_DEBUG_SIDE_PX = 1280
_JPEG_QUALITY = [cv2.IMWRITE_JPEG_QUALITY, 80]


class Outputs:
    def __init__(self, node: StageNode, stack: ExitStack) -> None:
        self._node = node
        self._poses = node.publisher(stack, PoseArray, "picking_poses", NEWEST)
        self._next_picks = {
            arm: node.publisher(stack, PoseArray, f"{arm}/next_pick", NEWEST)
            for arm in node.settings.arms
        }
        self._markers = node.publisher(stack, MarkerArray, "markers", NEWEST)
        self._debug = node.publisher(stack, CompressedImage, "debug_image/compressed", NEWEST)
        self._targets: Any = None
        if installed("vision_msgs"):
            array = message_class("vision_msgs/msg/Detection3DArray")
            self._targets = node.publisher(stack, array, "picking_targets", NEWEST)
        self._frame_id = ""

    def start(self, stack: ExitStack) -> None:
        stack.callback(self.clear)
        # Drawing has its own thread, so that opening a viewer does not delay the poses.
        self._painter = stack.enter_context(closing(Worker("viewer", self._paint, self._node.skip)))

    def listening_arms(self) -> list[str]:
        return [arm for arm, publisher in self._next_picks.items() if is_heard(publisher)]

    def publish(self, frame: Frame, result: Result, next_picks: Mapping[str, Targets]) -> None:
        self._frame_id = result.frame_id
        self._publish_poses(result.stamp_ns, result.targets, next_picks)
        if is_heard(self._markers) or is_heard(self._debug):
            self._painter.put((frame, result))

    def clear(self) -> None:
        """Withdraws what was last published."""
        if self._frame_id:
            stamp_ns = self._node.get_clock().now().nanoseconds
            self._publish_poses(stamp_ns, None, dict.fromkeys(self._next_picks))
            self._markers.publish(messages.no_markers(make))
            self._frame_id = ""

    def _publish_poses(
        self, stamp_ns: int, targets: Targets | None, next_picks: Mapping[str, Targets | None]
    ) -> None:
        stamped = make, stamp_ns, self._frame_id
        for arm, next_pick in next_picks.items():
            self._next_picks[arm].publish(messages.pose_array(*stamped, next_pick))
        if is_heard(self._poses):
            self._poses.publish(messages.pose_array(*stamped, targets))
        if is_heard(self._targets):
            self._targets.publish(messages.target_array(*stamped, targets))

    def _paint(self, item: tuple[Frame, Result]) -> None:
        frame, result = item
        if is_heard(self._markers):
            self._markers.publish(messages.target_markers(make, result))
        if is_heard(self._debug):
            overlay = draw_overlay(frame.color, result, frame, _DEBUG_SIDE_PX)
            stamped = messages.header(make, frame.stamp_ns, frame.frame_id)
            image = CompressedImage(header=stamped, format="bgr8; jpeg compressed bgr8")
            image.data.frombytes(cv2.imencode(".jpg", overlay, _JPEG_QUALITY)[1].tobytes())
            self._debug.publish(image)
