"""Every setting, in one flat namespace."""

from tea_perception.settings.declaration import SettingsGroup, setting
from tea_perception.settings.detection import DetectionSettings
from tea_perception.settings.graph import GraphSettings
from tea_perception.settings.inputs import InputSettings
from tea_perception.settings.picking import PickingSettings
from tea_perception.settings.simulation import SimulationSettings
from tea_perception.settings.targets import TargetSettings
from tea_perception.settings.zed import ZedSettings

SETTINGS_VERSION = 1


class FormatSettings(SettingsGroup):
    """File format"""

    settings_version: int = setting(
        SETTINGS_VERSION, "The format of the parameter file; a newer one is refused.", low=1
    )


class Settings(
    InputSettings,
    DetectionSettings,
    PickingSettings,
    TargetSettings,
    ZedSettings,
    GraphSettings,
    SimulationSettings,
    FormatSettings,
):
    """Frozen. `settings.loading` builds one from what users write, with errors by name."""
