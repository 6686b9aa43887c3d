"""Reading ROS bags as machines leave them: in one pass, whole or cut short."""
