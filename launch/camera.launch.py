"""Picking poses from a ZED Mini, through the ZED SDK."""

from launch import LaunchDescription

from tea_perception.ros.launching import describe_graph


def generate_launch_description() -> LaunchDescription:
    return describe_graph("zed", ("zed_serial", "capture_delay_s"), respawn=True)
