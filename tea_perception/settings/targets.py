"""Settings of tracking, filters and arms."""

from tea_perception.settings.declaration import SettingsGroup, setting


class TargetSettings(SettingsGroup):
    """Targets"""

    target_frame: str = setting("", "The frame of all poses; empty means the optical frame.")
    tracking_frame: str = setting("", "A frame in which shoots stand still; empty: target_frame.")
