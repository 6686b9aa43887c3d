"""Simulated passes with a wanted number of shoots in view, from seeds that nothing was tuned on."""

from dataclasses import dataclass, replace

import numpy as np

from tea_perception.settings import Settings
from tea_perception.simulation.row import SimulatedRow
from tea_perception.simulation.style import random_style

_SEED = 20_270_102


@dataclass(frozen=True)
class Case:
    resolution: str = "HD1080"
    shoots: int = 50

    def __str__(self) -> str:
        return f"{self.resolution}, {self.shoots} shoots"

    def row(self) -> SimulatedRow:
        is_crowd = self.shoots > 200
        settings = Settings(
            sim_seed=_SEED,
            sim_resolution=self.resolution,
            sim_distance_m=0.7 if is_crowd else 0.45,
            sim_rate_hz=30,
            target_frame="odom",
        )
        style = replace(random_style(np.random.default_rng(_SEED)), youth=0.1)
        if is_crowd:
            style = replace(style, twigs_per_m2=1400)
        for _ in range(3):
            seen = len(SimulatedRow(settings, style).view(0).truth.detections())
            style = replace(style, shoots_per_m2=style.shoots_per_m2 * self.shoots / max(seen, 1))
        return SimulatedRow(settings, style)
