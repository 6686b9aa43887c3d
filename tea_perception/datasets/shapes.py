"""What every format's reader gives, and the checks that turn it into a `LabelledImage`."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.batch import Array
from tea_perception.datasets.labelled import LabelledImage, Labels
from tea_perception.errors import InputError
from tea_perception.grades import grade_of, plain_name

_CUT_WORDS = {"cut", "cutting", "pick", "picking"}
_TIP_WORDS = {"tip", "apex"}


@dataclass(frozen=True, eq=False)
class Shape:
    """One object in pixels. `where` names its file and line, or its annotation id, for errors."""

    where: str
    class_name: str
    box_xyxy: Array
    outlines: list[Array] = field(default_factory=list)
    cut_and_tip_uv: Array = field(default_factory=lambda: np.full((2, 2), np.nan))
    ignored: bool = False


@dataclass(frozen=True, eq=False)
class Sheet:
    """One image's shapes, in the pixels of the upright image of this width and height."""

    split: str
    path: Path
    size: tuple[int, int]
    shapes: list[Shape]


def numbers(values: Iterable[Any], where: str) -> Array:
    parsed = []
    for value in values:
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"{where}: {value!r:.40} is not a number; correct this label.")
        parsed.append(number)
    return np.array(parsed)


def polygon(values: Array, where: str) -> Array:
    if len(values) < 6 or len(values) % 2:
        raise InputError(
            f"{where}: a polygon needs three or more x y pairs but has {len(values)} numbers; "
            "correct this label."
        )
    return values.reshape(-1, 2)


def box_around(outlines: Sequence[Array]) -> Array:
    corners = np.concatenate(outlines)
    return np.concatenate([corners.min(0), corners.max(0)])


def cut_and_tip(keypoints: Array, names: Sequence[object], where: str) -> Array:
    """The 2 x 2 cut point and tip among rows of x, y and, optionally, visibility."""
    words = [set(plain_name(name).split("_")) for name in names]
    rows = [
        next((row for row, name in enumerate(words) if name & wanted), None)
        for wanted in (_CUT_WORDS, _TIP_WORDS)
    ]
    if rows == [None, None]:
        rows = [0, 1]
    elif None in rows and len(names) == 2:
        other = 1 - (rows[0] or rows[1] or 0)
        rows = [other if row is None else row for row in rows]
    if names and len(names) > len(keypoints):
        raise InputError(
            f"{where}: there are {len(keypoints)} keypoints but {len(names)} keypoint names; "
            "correct this label."
        )
    points_uv = np.full((2, 2), np.nan)
    for point_uv, row in zip(points_uv, rows, strict=True):
        # An unlabelled point has visibility 0 or, where there is no such column, lies at 0, 0.
        if row is not None and row < len(keypoints):
            point = keypoints[row]
            if point[2] > 0 if len(point) == 3 else point.any():
                point_uv[:] = point[:2]
    return points_uv


def labelled_image(sheet: Sheet, ignored_classes: Collection[str]) -> LabelledImage:
    shapes = sheet.shapes
    boxes: Array = np.array([shape.box_xyxy for shape in shapes], float).reshape(-1, 4)
    boxes = boxes.clip(0, sheet.size * 2)
    for row in np.flatnonzero((boxes[:, 2:] <= boxes[:, :2]).any(1)):
        raise InputError(
            f"{shapes[row].where}: the object has no area inside its {sheet.size[0]} x "
            f"{sheet.size[1]} image; correct or delete this label."
        )
    points_uv = np.array([shape.cut_and_tip_uv for shape in shapes], float).reshape(-1, 2, 2)
    points_uv[((points_uv < 0) | (points_uv > sheet.size)).any(2)] = np.nan
    points_uv -= 0.5  # files count from the image's edge, and the pipeline from a pixel's centre
    names = [plain_name(shape.class_name) for shape in shapes]
    ignored = np.array([name in ignored_classes for name in names], bool)
    labels = Labels(
        boxes,
        np.array([grade_of(name) for name in names], int),
        cut_uv=points_uv[:, 0],
        tip_uv=points_uv[:, 1],
        ignored=ignored | np.array([shape.ignored for shape in shapes], bool),
    )
    return LabelledImage(sheet.path, labels, [shape.outlines for shape in shapes])
