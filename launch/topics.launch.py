"""Picking poses from another driver's topics, or from `ros2 bag play`."""

from launch import LaunchDescription

from tea_perception.ros.launching import describe_graph


def generate_launch_description() -> LaunchDescription:
    settings = ("color_topic", "depth_topic", "info_topic", "capture_delay_s")
    return describe_graph("topics", settings, respawn=True)
