"""Picking poses from a simulated machine that drives along a row."""

from launch import LaunchDescription

from tea_perception.ros.launching import describe_graph


def generate_launch_description() -> LaunchDescription:
    settings = ("sim_seed", "sim_resolution", "sim_rate_hz", "sim_speed_m_s", "sim_sway_m")
    return describe_graph("sim", settings, {"target_frame": "base_link", "tracking_frame": "odom"})
