"""Settings that choose and read the input."""

from tea_perception.settings.declaration import SettingsGroup, setting


class InputSettings(SettingsGroup):
    """Input"""

    source: str = setting("zed", "zed, sim, topics, or the path of a bag, SVO or stills folder.")
    loop: bool = setting(False, "Start a recording again at its end.")
    color_topic: str = setting("", "The colour topic; empty means find it.")
    depth_topic: str = setting("", "The depth topic, aligned to colour; empty means find it.")
    info_topic: str = setting("", "The camera info of the colour topic; empty means find it.")
    pair_tolerance_s: float = setting(
        0.008, "The largest gap between paired colour and depth stamps.", unit="s", low=0, high=1
    )
    capture_delay_s: float = setting(
        0.0, "How long the camera's stamps trail the exposure.", unit="s", low=0, high=1
    )
    mount: str = setting("", "A mount transform file, as `calibrate` writes it.")
