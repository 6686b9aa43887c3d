"""Settings of the step from detections to 3D picks."""

from typing import Literal

from tea_perception.settings.declaration import SettingsGroup, setting


class PickingSettings(SettingsGroup):
    """Picking"""

    method: Literal["refined", "paper", "mdy7"] = setting("refined", "How the cut point is found.")
    lifter_model: str = setting(
        "", "The ONNX file that takes a shoot to 3D; empty means the shipped one."
    )
    cut_offset_m: float = setting(
        0.0, "Moves the pose down the stem.", unit="m", low=-0.02, high=0.05
    )
    tool_side: tuple[float, float, float] = setting(
        (0.0, 0.0, 0.0),
        "The direction, in the output frame, of the side that the tool comes from; "
        "zeros mean the camera's side.",
    )
    depth_sigma_m: float = setting(
        0.007,
        "The camera's depth error at 0.6 m; it grows with the square of the distance.",
        unit="m",
        low=0.0005,
        high=0.05,
        live=True,
    )
    min_shoot_length_m: float = setting(
        0.005, "A shorter shoot is rejected.", unit="m", low=0, high=0.1, live=True
    )
    max_shoot_length_m: float = setting(
        0.1, "A longer shoot is rejected.", unit="m", low=0.01, high=1, live=True
    )
    max_pick_sigma_m: float = setting(
        0.008, "A less certain pick is rejected.", unit="m", low=0.001, high=1, live=True
    )
