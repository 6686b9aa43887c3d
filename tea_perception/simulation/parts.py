"""The pieces that a bush is made of: each is a strip that is bent, folded and tapered."""

from typing import Any

import numpy as np

from tea_perception.batch import Array

LEAF, BUD, STEM = 0, 1, 2
NO_SHOOT = -1

PART = np.dtype(
    [
        ("shoot_id", "i8"),
        ("kind", "i8"),
        ("base_m", "f8", 3),
        ("direction", "f8", 3),
        ("side", "f8", 3),
        ("color", "f8", 3),
        ("tip_color", "f8", 3),
        ("length_m", "f8"),
        ("half_width_m", "f8"),
        # Radians: arching along the strip, closing about the midrib, and turning about it.
        ("bend", "f8"),
        ("fold", "f8"),
        ("twist", "f8"),
        # Below 1 moves the widest place towards the base, above 1 towards the tip.
        ("taper", "f8"),
        ("gloss", "f8"),
        ("vein_contrast", "f8"),
        ("texture_offset", "f8"),
        ("sway_phase", "f8"),
    ]
)


def make_parts(kind: int, base_m: Array, **fields: Any) -> Array:
    parts = np.zeros(len(base_m), PART)
    defaults = {"shoot_id": NO_SHOOT, "taper": 1, "tip_color": fields["color"]}
    for name, value in {**defaults, "kind": kind, "base_m": base_m, **fields}.items():
        parts[name] = value
    return parts
