"""Picking poses from a recording, played at its own pace."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument

from tea_perception.ros.launching import describe_graph


def generate_launch_description() -> LaunchDescription:
    path = DeclareLaunchArgument("path", description="A bag, an SVO file or a stills folder.")
    return describe_graph(path, ("loop", "color_topic", "depth_topic", "info_topic"))
