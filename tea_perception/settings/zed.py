"""Settings of the ZED Mini driver."""

from tea_perception.settings.declaration import SettingsGroup, setting


class ZedSettings(SettingsGroup):
    """ZED Mini"""

    zed_serial: int = setting(0, "The serial number; 0 means the first camera.", low=0)
