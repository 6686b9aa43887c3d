"""The contract's topic names and qualities of service, and rclpy's message classes."""

from functools import cache
from importlib import import_module
from typing import Any

from rclpy.qos import QoSProfile

from tea_perception.errors import InputError

COLOR_TOPIC = "camera/color/image_rect"
DEPTH_TOPIC = "camera/depth/image_rect"
INFO_TOPIC = "camera/color/camera_info"
DETECTIONS_TOPIC = "detections"
IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPES = ("sensor_msgs/msg/CameraInfo",)

# rclpy's defaults are reliable and volatile. With a bounded history no subscriber can block us.
NEWEST = QoSProfile(depth=1)
SHORT_QUEUE = QoSProfile(depth=3)
FEEDBACK = QoSProfile(depth=1000)


@cache
def message_class(type_name: str) -> Any:
    module, _, name = type_name.replace("/", ".").rpartition(".")
    return getattr(import_module(module), name)


def make(type_name: str, /, **fields: Any) -> Any:
    return message_class(type_name)(**fields)


def is_heard(publisher: Any) -> bool:
    return publisher is not None and publisher.get_subscription_count() > 0


def full_name(node: Any, topic: str) -> str:
    try:
        return str(node.resolve_topic_name(topic))
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"{topic!r} is not a topic name; use letters, digits, underscores and slashes."
        ) from error


def published(node: Any) -> dict[str, str]:
    """The type of each topic that another node publishes."""
    own = node.get_name(), node.get_namespace()
    return {
        topic: publisher.topic_type
        for topic, _ in node.get_topic_names_and_types()
        for publisher in node.get_publishers_info_by_topic(topic)
        if (publisher.node_name, publisher.node_namespace) != own
    }
