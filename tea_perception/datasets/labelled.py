"""One image's labels, whatever format they came from."""

from dataclasses import dataclass
from pathlib import Path

from tea_perception.batch import Array, Batch


@dataclass(frozen=True, eq=False)
class Labels(Batch):
    """In the pixels of the upright image. Points are NaN where they are not labelled.

    An `ignored` object is neither a shoot to find nor a false detection when it is found.
    """

    boxes_xyxy: Array
    grades: Array
    cut_uv: Array
    tip_uv: Array
    ignored: Array


@dataclass(frozen=True, eq=False)
class LabelledImage:
    """`outlines` has, for each label, its polygons as K x 2 arrays: none for a plain box."""

    path: Path
    labels: Labels
    outlines: list[list[Array]]
