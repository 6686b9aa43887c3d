"""A `shoots.csv`: the tip and the cut point of some of a frame's shoots, in pixels."""

import csv
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tea_perception.batch import Array, Batch
from tea_perception.datasets.shapes import numbers
from tea_perception.detection.detections import Detections
from tea_perception.errors import InputError
from tea_perception.grades import plain_name
from tea_perception.text_files import read_text

COLUMNS = ("tip_u", "tip_v", "pick_u", "pick_v")


@dataclass(frozen=True, eq=False)
class MarkedShoots(Batch):
    tip_uv: Array
    cut_uv: Array

    def detections(self) -> Detections:
        """Boxes round the two points, at least half as wide as long, with a margin of a tenth."""
        spans = np.abs(self.tip_uv - self.cut_uv)
        lengths = np.linalg.norm(spans, axis=1, keepdims=True)
        middles, halves = self.middle_uv, np.maximum(spans, lengths / 2) / 2 + lengths / 10
        boxes = Detections.from_boxes(np.hstack([middles - halves, middles + halves]))
        return replace(boxes, cut_uv=self.cut_uv, tip_uv=self.tip_uv)

    @property
    def middle_uv(self) -> Array:
        return (self.tip_uv + self.cut_uv) / 2

    def covered_by(self, boxes_xyxy: Array) -> Array:
        """Whether some box holds the middle of each shoot."""
        middles = self.middle_uv[:, None]
        within = (boxes_xyxy[:, :2] <= middles) & (middles <= boxes_xyxy[:, 2:])
        return np.asarray(np.any(within.all(2), axis=1))


def read_marked_shoots(path: Path, width: int, height: int) -> MarkedShoots:
    lines = read_text(path).splitlines()
    start, delimiter, header = _header(lines, path)
    points = []
    for number, cells in enumerate(csv.reader(lines[start:], delimiter=delimiter), start + 1):
        if not "".join(cells).strip() or cells[0].startswith("#"):
            continue
        where = f"{path}, line {number}"
        if "".join(cells[len(header) :]).strip():
            raise InputError(f"{where}: there are more values than columns; correct this row.")
        row = dict(zip(header, cells, strict=False))
        pixels = [_pixel(row.get(name, ""), delimiter, f"{where}, {name}") for name in COLUMNS]
        points_uv = np.reshape(pixels, (2, 2))
        if ((points_uv < 0) | (points_uv > (width, height))).any():
            raise InputError(
                f"{where}: a point lies outside the {width} x {height} image; give pixels of this "
                "image."
            )
        points.append(points_uv)
    if not points:
        raise InputError(f"{path} lists no shoots; add a row for each shoot.")
    return MarkedShoots(*np.stack(points, axis=1))


def _pixel(cell: str, delimiter: str, where: str) -> float:
    if delimiter != ",":  # such spreadsheets may write a decimal comma
        if re.fullmatch(r"[1-9][.,]\d{3}", cell.strip()):
            raise InputError(f"{where}: {cell} is ambiguous; leave out thousands separators.")
        cell = cell.replace(",", ".")
    return float(numbers([cell], where)[0])


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t":
            names = [plain_name(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])]
            if all(names.count(column) == 1 for column in COLUMNS):
                return number, delimiter, names
    raise InputError(f"{path} has no header row; name each of {', '.join(COLUMNS)} once.")
