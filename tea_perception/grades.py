"""Shoot grades. Arrays hold indices into `GRADES`."""

import re
import unicodedata

GRADES = ("bud", "bud_one_leaf", "bud_two_leaves", "unknown")
UNKNOWN = GRADES.index("unknown")
#: Classes that data sets label, but that are past picking.
NOT_FOR_PICKING = ("mature_shoot",)


def plain_name(name: object) -> str:
    """`Bud one-leaf` and `bud_one_leaf` are one name."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", str(name)).casefold()))


def grade_of(class_name: str) -> int:
    return GRADES.index(class_name) if class_name in GRADES else UNKNOWN
