"""Settings that only the ROS nodes use."""

from tea_perception.settings.declaration import SettingsGroup, setting


class GraphSettings(SettingsGroup):
    """ROS graph"""

    autostart: bool = setting(True, "Nodes configure and activate themselves.")
    blind_after_s: float = setting(
        1.0,
        "A node that finishes no frame for this long is blind; slower frames give no poses.",
        unit="s",
        low=0.1,
        high=60,
        live=True,
    )
    tf_wait_s: float = setting(
        0.3, "How long a frame waits for the transform at its stamp.", unit="s", low=0, high=5
    )
    detection_wait_s: float = setting(
        1.0,
        "How long a picking node in its own process keeps a frame for its detections.",
        unit="s",
        low=0.05,
        high=10,
    )
