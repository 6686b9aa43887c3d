"""Every setting, in one flat namespace."""

from tea_perception.settings.detection import DetectionSettings
from tea_perception.settings.graph import GraphSettings
from tea_perception.settings.inputs import InputSettings
from tea_perception.settings.picking import PickingSettings
from tea_perception.settings.simulation import SimulationSettings
from tea_perception.settings.targets import TargetSettings
from tea_perception.settings.zed import ZedSettings


class Settings(
    InputSettings,
    DetectionSettings,
    PickingSettings,
    TargetSettings,
    ZedSettings,
    GraphSettings,
    SimulationSettings,
):
    """Frozen. `settings.loading` builds one from what users write, with errors by name."""
