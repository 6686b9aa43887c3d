"""An endless tea row along the world's +X, grown tile by tile as it comes into view."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tea_perception.batch import Array
from tea_perception.simulation.growth import TILE_M, Shoots, TileGrower
from tea_perception.simulation.style import Style, random_style

_IDS_PER_TILE = 1000
_SWAY_RAD_S = 2 * math.pi * 0.9


def tiles_between(x0_m: float, x1_m: float) -> range:
    return range(math.floor(x0_m / TILE_M), math.floor(x1_m / TILE_M) + 1)


class Canopy:
    """The same seed always gives the same row, in whatever order it is visited."""

    def __init__(self, seed: int, style: Style | None = None, sway_m: float = 0.0) -> None:
        self.seed = seed
        self.style = style or random_style(np.random.default_rng(seed))
        self.sway_m = sway_m
        self._picked: frozenset[int] = frozenset()
        self._tile = lru_cache(maxsize=32)(self._grow)

    def remove(self, shoot_id: int) -> None:
        self._picked |= {int(shoot_id)}

    def shoots(self, x0_m: float, x1_m: float, time_s: float = 0.0) -> Shoots:
        """The unpicked shoots whose cut points lie in that stretch of the row."""
        shoots = self.shoots_on(tiles_between(x0_m - 0.1, x1_m + 0.1), time_s)
        return shoots[(shoots.cut_m[:, 0] >= x0_m) & (shoots.cut_m[:, 0] <= x1_m)]

    def shoots_on(self, tiles: range, time_s: float) -> Shoots:
        shoots = Shoots.concatenate([self._tile(tile)[1] for tile in tiles])
        shoots = shoots[~np.isin(shoots.ids, list(self._picked))]
        sway_m = self._sway_m(shoots.sway_phases, time_s)
        return replace(shoots, cut_m=shoots.cut_m + sway_m, tip_m=shoots.tip_m + sway_m)

    def parts_on(self, tiles: range, time_s: float) -> Array:
        parts = np.concatenate([self._tile(tile)[0] for tile in tiles])
        if self._picked:
            parts = parts[~np.isin(parts["shoot_id"], list(self._picked))]
        parts["base_m"] += self._sway_m(parts["sway_phase"], time_s)
        return parts

    def _sway_m(self, phases: Array, time_s: float) -> Array:
        """A level ellipse whose long half-axis is `sway_m`."""
        angle = _SWAY_RAD_S * time_s + phases
        ellipse = [0.4 * np.cos(angle), np.sin(angle), np.zeros_like(angle)]
        return self.sway_m * np.stack(ellipse, -1)

    def _grow(self, tile: int) -> tuple[Array, Shoots]:
        # Folds negative and positive positions onto distinct natural numbers.
        number = 2 * abs(tile) - (tile < 0)
        grower = TileGrower(self.style, np.random.default_rng([self.seed, number + 1]))
        return grower.grow(tile * TILE_M, first_id=number * _IDS_PER_TILE)
