"""The ROS 2 shell round the core."""
