"""Settings of the ZED Mini driver."""

import re
from typing import Literal

from pydantic import model_validator

from tea_perception.settings.declaration import SettingsGroup, setting

AUTOMATIC = -1
_RATES_HZ = {"HD2K": (15,), "HD1080": (15, 30), "HD720": (15, 30, 60), "VGA": (15, 30, 60, 100)}


class ZedSettings(SettingsGroup):
    """ZED Mini"""

    zed_serial: int = setting(
        0, "The serial number; 0 means the first camera.", low=0, high=2**32 - 1
    )
    zed_name: str = setting(
        "camera", "Starts the camera's frame names: NAME_link, NAME_color_optical_frame."
    )
    zed_resolution: Literal["VGA", "HD720", "HD1080", "HD2K"] = setting(
        "HD1080", "The sensor mode. HD720 sees wider, with twice the depth error."
    )
    zed_rate_hz: int = setting(
        15, "15; or 30 up to HD1080, 60 up to HD720, 100 at VGA.", unit="Hz", low=15, high=100
    )
    zed_depth_mode: Literal[
        "NEURAL_LIGHT", "NEURAL", "NEURAL_PLUS", "PERFORMANCE", "QUALITY", "ULTRA"
    ] = setting("NEURAL", "The SDK's stereo method.")
    zed_fill: bool = setting(
        False, "Let the SDK invent depth for holes, whatever its confidence.", live=True
    )
    zed_confidence: int = setting(
        95, "A lower value drops more doubtful depth, edges first.", low=1, high=100, live=True
    )
    zed_texture_confidence: int = setting(
        100, "A lower value drops more depth on plain surfaces.", low=1, high=100, live=True
    )
    zed_min_depth_m: float = setting(0.15, "Nearer pixels get no depth.", unit="m", low=0.1, high=3)
    zed_max_depth_m: float = setting(
        3.0, "Farther pixels get no depth.", unit="m", low=0.2, high=15
    )
    zed_stabilization: int = setting(
        0, "Smooths depth over frames, which lags on moving leaves.", low=0, high=100
    )
    zed_self_calibration: bool = setting(True, "Let the SDK refine its calibration on opening.")
    zed_exposure: int = setting(
        AUTOMATIC, "-1 is automatic. A short one blurs less.", unit="%", low=-1, high=100, live=True
    )
    zed_gain: int = setting(
        AUTOMATIC,
        "-1 is automatic. Fixing exposure or gain freezes the other too.",
        unit="%",
        low=-1,
        high=100,
        live=True,
    )
    zed_white_balance_k: int = setting(
        AUTOMATIC,
        "2800 to 6500 in steps of 100; -1 is automatic.",
        unit="K",
        low=-1,
        high=6500,
        live=True,
    )
    zed_record: str = setting(
        "", "An SVO file or a folder to record to. A name that is taken gets a number."
    )
    zed_record_codec: Literal["LOSSLESS", "H264_LOSSLESS", "H265_LOSSLESS", "H264", "H265"] = (
        setting("LOSSLESS", "All but LOSSLESS need NVIDIA's video encoder.")
    )

    @model_validator(mode="after")
    def _check_zed(self) -> "ZedSettings":
        rates_hz = _RATES_HZ[self.zed_resolution]
        if self.zed_rate_hz not in rates_hz:
            raise ValueError(
                f"The setting zed_rate_hz cannot be {self.zed_rate_hz} at {self.zed_resolution}; "
                f"make it {' or '.join(map(str, rates_hz))}."
            )
        if self.zed_min_depth_m >= self.zed_max_depth_m:
            raise ValueError("The setting zed_min_depth_m reaches zed_max_depth_m; lower it.")
        if self.zed_white_balance_k not in (AUTOMATIC, *range(2800, 6501, 100)):
            raise ValueError(
                f"The setting zed_white_balance_k cannot be {self.zed_white_balance_k}; make it "
                "-1, or 2800 to 6500 in steps of 100."
            )
        if not re.fullmatch(r"\w[\w/-]*", self.zed_name):
            raise ValueError(
                f"The setting zed_name cannot be '{self.zed_name}'; use letters, digits and _."
            )
        return self
