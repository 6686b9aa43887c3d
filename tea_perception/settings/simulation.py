"""Settings of the simulated row."""

from typing import Literal

from tea_perception.settings.declaration import SettingsGroup, setting


class SimulationSettings(SettingsGroup):
    """Simulator"""

    sim_seed: int = setting(0, "Chooses the row and its light.", low=0, high=2**31 - 1)
    sim_resolution: Literal["VGA", "HD720", "HD1080", "HD2K"] = setting(
        "HD720", "The ZED Mini mode to imitate."
    )
    sim_rate_hz: float = setting(15.0, "Frames a second.", unit="Hz", low=1, high=100)
    sim_speed_m_s: float = setting(0.1, "Speed along the row.", unit="m/s", low=0, high=2)
    sim_distance_m: float = setting(0.45, "From camera to canopy.", unit="m", low=0.2, high=1.5)
    sim_sway_m: float = setting(0.0, "How far wind moves a shoot.", unit="m", low=0, high=0.05)
    sim_depth_noise: bool = setting(True, "Give depth the faults of a stereo camera.")
