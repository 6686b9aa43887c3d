"""Image files and ROS image messages, to and from arrays."""
