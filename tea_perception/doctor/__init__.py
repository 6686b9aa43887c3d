"""Named checks of an installation, a camera and its topics. Imports no ROS."""
