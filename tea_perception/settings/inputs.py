"""Settings that choose and read the input."""

from typing import Literal

from tea_perception.settings.declaration import SettingsGroup, setting


class InputSettings(SettingsGroup):
    """Input"""

    source: str = setting("zed", "zed, sim, topics, or the path of a bag, SVO or stills folder.")
    loop: bool = setting(False, "Start a recording again at its end.")
    color_topic: str = setting("", "The colour topic; empty means find it.")
    depth_topic: str = setting("", "The depth topic, aligned to colour; empty means find it.")
    info_topic: str = setting("", "The camera info of the colour topic; empty means find it.")
    image_geometry: Literal["auto", "rectified", "raw"] = setting(
        "auto", "Whether both images still have lens distortion; auto goes by the topic names."
    )
    pair_tolerance_s: float = setting(
        0.008, "The largest gap between paired colour and depth stamps.", unit="s", low=0, high=1
    )
    capture_delay_s: float = setting(
        0.0, "How long the camera's stamps trail the exposure.", unit="s", low=0, high=1
    )
    max_tf_gap_s: float = setting(
        1.0, "The longest gap in TF that is interpolated.", unit="s", low=0, high=5
    )
    mount: str = setting("", "A mount transform file, as `calibrate` writes it.")
