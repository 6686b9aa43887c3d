"""What the node `zed_camera` publishes: images while they have a subscriber, and TF."""

from collections.abc import Collection
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import CameraInfo, Image

from tea_perception.batch import Array
from tea_perception.frame import CameraPose, Frame, Intrinsics
from tea_perception.geometry import invert
from tea_perception.images.codec import image_fields
from tea_perception.report.messages import header
from tea_perception.ros import wire
from tea_perception.ros.environment import installed
from tea_perception.ros.node import StageNode
from tea_perception.settings import Settings
from tea_perception.sources.camera_info import camera_info_fields
from tea_perception.sources.mount import read_mount
from tea_perception.sources.zed_frames import camera_transforms


class CameraOutputs:
    def __init__(self, node: StageNode, stack: ExitStack) -> None:
        self._node = node
        self._info = node.publisher(stack, CameraInfo, wire.INFO_TOPIC, wire.SHORT_QUEUE)
        self._color = node.publisher(stack, Image, wire.COLOR_TOPIC, wire.SHORT_QUEUE)
        self._depth = node.publisher(stack, Image, wire.DEPTH_TOPIC, wire.SHORT_QUEUE)
        self._moving_tf: Any = None
        if not installed("tf2_ros"):
            return
        from tea_perception.ros.transforms import Broadcaster

        if node.settings.source not in ("zed", "topics"):
            self._moving_tf = Broadcaster(node, stack, static=False)
        elif links := _fixed_links(node.settings):
            Broadcaster(node, stack, static=True).send(node.get_clock().now().nanoseconds, links)

    def start(self, stack: ExitStack) -> None:
        # Sending takes as long as grabbing, so it has its own thread.
        self._sender = self._node.worker(stack, self._send)

    def is_heard(self) -> bool:
        return wire.is_heard(self._color) or wire.is_heard(self._depth)

    def publish(self, frame: Frame, input_topics: Collection[str]) -> None:
        if self._moving_tf and frame.pose is not None:
            links = _pose_links(frame.pose, frame.frame_id, self._node.settings)
            self._moving_tf.send(frame.stamp_ns, links)
        # Another driver may use our names, and must not get its own images back.
        publishers = [
            publisher
            for publisher in (self._info, self._color, self._depth)
            if wire.is_heard(publisher) and publisher.topic_name not in input_topics
        ]
        if publishers:
            self._sender.put((frame, publishers))

    def _send(self, item: tuple[Frame, list[Any]]) -> None:
        frame, publishers = item
        stamped = header(wire.make, frame.stamp_ns, frame.frame_id)
        for publisher in publishers:
            if publisher is self._info:
                publisher.publish(info_message(frame.intrinsics, stamped))
            else:
                pixels = frame.color if publisher is self._color else frame.depth
                publisher.publish(image_message(pixels, stamped))


def image_message(pixels: Array, stamped: Any) -> Any:
    fields = image_fields(pixels)
    data = fields.pop("data")
    image = Image(header=stamped, **fields)
    image.data.frombytes(data)  # assigning would check every byte in Python on Humble
    return image


def info_message(camera: Intrinsics, stamped: Any) -> Any:
    fields = camera_info_fields(camera)
    return CameraInfo(header=stamped, **fields | {"d": fields["d"].tolist()})


def _fixed_links(settings: Settings) -> list[tuple[str, str, Array]]:
    links = camera_transforms(settings) if settings.source == "zed" else []
    if not settings.mount:
        return links
    mount = read_mount(Path(settings.mount).expanduser())
    children = [child for _, child, _ in links]
    # A frame has one parent, so the links above a mounted frame are turned round.
    above = children.index(mount.child_frame) + 1 if mount.child_frame in children else 0
    turned = [(child, parent, invert(matrix)) for parent, child, matrix in links[:above]]
    return [
        (mount.parent_frame, mount.child_frame, mount.parent_from_child),
        *turned,
        *links[above:],
    ]


def _pose_links(pose: CameraPose, camera: str, settings: Settings) -> list[tuple[str, str, Array]]:
    """A recording's own poses, for a picking node in another process and for viewers."""
    named = {
        settings.tracking_frame.lstrip("/"): pose.tracking_from_camera,
        settings.target_frame.lstrip("/"): pose.target_from_camera,
    }
    chain = [(name, matrix) for name, matrix in named.items() if name not in ("", camera)]
    return [
        (parent, child, parent_from_camera @ invert(child_from_camera))
        for (parent, parent_from_camera), (child, child_from_camera) in pairwise(
            [*chain, (camera, np.eye(4))]
        )
    ]
