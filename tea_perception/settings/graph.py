"""Settings that only the ROS nodes use."""

from tea_perception.settings.declaration import SettingsGroup, setting


class GraphSettings(SettingsGroup):
    """ROS graph"""

    autostart: bool = setting(True, "Nodes configure and activate themselves.")
