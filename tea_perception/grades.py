"""Shoot grades. Arrays hold indices into `GRADES`."""

GRADES = ("bud", "bud_one_leaf", "bud_two_leaves", "unknown")
UNKNOWN = GRADES.index("unknown")


def grade_of(class_name: str) -> int:
    return GRADES.index(class_name) if class_name in GRADES else UNKNOWN
