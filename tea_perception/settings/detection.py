"""Settings of the detector."""

from tea_perception.settings.declaration import SettingsGroup, setting


class DetectionSettings(SettingsGroup):
    """Detection"""

    model: str = setting("", "An ONNX file; empty means the shipped model of the method.")
    min_score: float = setting(0.35, "Weaker detections are dropped.", low=0.01, high=1, live=True)
