"""What differs from one tea garden, day and camera to the next. Colours are display BGR, 0 to 1."""

import colorsys
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tea_perception.batch import Array
from tea_perception.geometry import unit


class Light(NamedTuple):
    """A tuple, so that compiled code can read it. Intensities are linear."""

    to_sun: Array
    sun: Array
    sky: Array
    sheen: Array
    ground: Array
    sunlit_share: float
    shade_depth_m: float
    haze: float


@dataclass(frozen=True, eq=False)
class Style:
    old_color: Array
    young_color: Array
    tip_color: Array
    wood_color: Array
    #: 0: old leaves are dark; 1: every leaf is as bright as a shoot.
    youth: float
    gloss: float
    vein_contrast: float
    leaf_length_m: float
    leaf_slenderness: float
    twigs_per_m2: float
    shoots_per_m2: float
    shoot_length_m: float
    #: 0: young leaves clasp the bud; 1: they spread wide.
    openness: float
    lean: float
    unevenness_m: float
    light: Light
    #: The stereo camera's depth error at 0.6 m.
    depth_sigma_m: float
    depth_hole_share: float


def _color(hue_deg: float, saturation: float, value: float) -> Array:
    return np.array(colorsys.hsv_to_rgb(hue_deg % 360 / 360, saturation, value)[::-1])


def _shoot_colors(random: np.random.Generator) -> tuple[Array, Array]:
    between = random.uniform
    young = _color(between(58, 95), between(0.4, 0.8), between(0.55, 0.85))
    cultivar = random.choice(["yellow_green", "pale", "purple"], p=[0.72, 0.16, 0.12])
    if cultivar == "pale":
        young = _color(between(55, 105), between(0.18, 0.45), between(0.68, 0.92))
    if cultivar == "purple":
        tip = _color(between(-40, 25), between(0.3, 0.6), between(0.4, 0.65))
        return tip + (young - tip) * between(0.1, 0.8), tip
    return young, (young * between(0.95, 1.15) + between(0, 0.06, 3)).clip(0, 1)


def _light(random: np.random.Generator) -> Light:
    between = random.uniform
    condition = str(random.choice(["normal", "intense", "low"], p=[0.5, 0.25, 0.25]))
    sun, sky, sunlit_share = {
        "normal": (between(0.1, 0.7), between(0.85, 1.35), between(0.3, 1)),
        "intense": (between(1.0, 3.5), between(0.55, 0.9), between(0.1, 0.75)),
        "low": (between(0, 0.2), between(0.45, 0.85), 1.0),
    }[condition]
    azimuth = between(0, 2 * np.pi)
    cast = np.exp(random.normal(0, 0.09, 3))
    ground = _color(between(0, 60), between(0.1, 0.5), between(0.1, 0.5)) ** 2
    return Light(
        to_sun=unit(np.array([np.cos(azimuth), np.sin(azimuth), between(0.4, 2.5)])),
        sun=sun * cast * (0.9, 1.0, 1.05),
        sky=sky * cast,
        sheen=sky * cast * _color(between(205, 265), between(0.05, 0.55), 1),
        ground=ground * (30 if random.random() < 0.25 else 1) * cast,
        sunlit_share=float(sunlit_share),
        shade_depth_m=between(0.07, 0.22),
        haze=between(0, 0.17) ** 2,
    )


def random_style(random: np.random.Generator) -> Style:
    between = random.uniform
    young_color, tip_color = _shoot_colors(random)
    youth = between(0.4, 0.95) if random.random() < 0.25 else between(0, 0.2)
    maturity = max(random.random(), youth)
    return Style(
        old_color=_color(between(80, 150), between(0.2, 0.65), between(0.24, 0.45)),
        young_color=young_color,
        tip_color=tip_color,
        wood_color=_color(between(-15, 40), between(0.25, 0.65), between(0.2, 0.45)),
        youth=youth,
        gloss=between(0.25, 1.7),
        vein_contrast=between(0.2, 1),
        leaf_length_m=between(0.042, 0.07),
        leaf_slenderness=between(2.0, 2.9),
        twigs_per_m2=between(380, 620),
        shoots_per_m2=between(70, 190),
        shoot_length_m=0.017 + 0.022 * maturity,
        openness=float(np.clip(maturity + random.normal(-0.1, 0.2), 0, 1)),
        lean=between(0.12, 0.38),
        unevenness_m=between(0.025, 0.08),
        light=_light(random),
        depth_sigma_m=between(0.005, 0.009),
        depth_hole_share=between(0.02, 0.15),
    )
