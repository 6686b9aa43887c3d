"""Settings of the step from detections to 3D picks."""

from typing import Literal

from tea_perception.settings.declaration import SettingsGroup, setting


class PickingSettings(SettingsGroup):
    """Picking"""

    method: Literal["refined", "paper"] = setting("refined", "How the cut point is found.")
    cut_offset_m: float = setting(
        0.0, "Moves the pose down the stem.", unit="m", low=-0.02, high=0.05
    )
