"""CVAT for images 1.1: a box or polygon for each shoot, and a line from cut point to tip."""

from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from scipy.optimize import linear_sum_assignment

from tea_perception.batch import Array
from tea_perception.datasets import layout
from tea_perception.datasets.shapes import Shape, Sheet, box_around, numbers, plain_name, polygon
from tea_perception.datasets.stated_size import upright_sheet
from tea_perception.datasets.xml_lines import parse_xml
from tea_perception.errors import InputError

AXIS_LABEL = "cut_to_tip"
#: How far a line's ends may lie outside its box, as a share of the box's diagonal.
_MAX_OVERHANG = 0.25
_NO_MATCH = 1e6


def read_cvat_xml(path: Path) -> list[Sheet]:
    root = parse_xml(path)
    if root.find("track") is not None:
        raise InputError(f"{path} holds video tracks; export it as 'CVAT for images 1.1'.")
    task_subset = root.findtext("meta/task/subset") or root.findtext("meta/job/subset") or ""
    return [_sheet(image, path, task_subset) for image in root.findall("image")]


def _where(element: Element, path: Path) -> str:
    return f"{path}, line {element.get('line')}"


def _sheet(image: Element, path: Path, task_subset: str) -> Sheet:
    name, subset, where = image.get("name", ""), image.get("subset", ""), _where(image, path)
    images = path.parent / "images"
    photo = layout.locate(name, [images / subset, images, path.parent])
    if photo is None or not photo.is_file():
        raise InputError(
            f"{where}: the image '{name}' is not in {images}; export with 'Save images' on, or "
            "put annotations.xml beside the folder of images."
        )
    lines = [each for each in image if plain_name(each.get("label")) == AXIS_LABEL]
    objects = [each for each in image if each not in lines and each.tag != "tag"]
    shapes = [_shape(each, _where(each, path)) for each in objects]
    ends_uv = np.array([_line_ends(each, _where(each, path)) for each in lines]).reshape(-1, 2, 2)
    owners = _owners(ends_uv, _groups(lines), shapes, _groups(objects))
    for row, line in enumerate(lines):
        if row not in owners:
            raise InputError(
                f"{_where(line, path)}: in {name}, the {AXIS_LABEL} line at {line.get('points')} "
                "has no box of its own; delete the line, or draw the box."
            )
        shapes[owners[row]] = replace(shapes[owners[row]], cut_and_tip_uv=ends_uv[row])
    size = numbers([image.get("width", 0), image.get("height", 0)], where)
    return upright_sheet(layout.split_within([subset or task_subset]), photo, size, shapes, where)


def _coordinates(element: Element, where: str) -> Array:
    return numbers(element.get("points", "").replace(";", ",").split(","), where)


def _shape(element: Element, where: str) -> Shape:
    name = element.get("label", "")
    if element.tag == "polygon":
        outlines = [polygon(_coordinates(element, where), where)]
    elif element.tag == "box":
        box = numbers(map(element.get, ("xtl", "ytl", "xbr", "ybr")), where)
        (angle,) = np.radians(numbers([element.get("rotation", 0)], where))
        if not angle:
            return Shape(where, name, box)
        centre = (box[:2] + box[2:]) / 2
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        corners = (box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2) - centre) @ turn + centre
        return Shape(where, name, box_around([corners]))
    else:
        raise InputError(
            f"{where}: '{name}' is drawn as a {element.tag}; draw a shoot as a box or a polygon, "
            f"and label the line from its cut point to its tip {AXIS_LABEL}."
        )
    return Shape(where, name, box_around(outlines), outlines)


def _line_ends(element: Element, where: str) -> Array:
    values = _coordinates(element, where) if element.tag in ("polyline", "points") else np.empty(0)
    if len(values) < 4 or len(values) % 2:
        raise InputError(
            f"{where}: {AXIS_LABEL} is not a line of two or more points; draw it as a polyline "
            "from the cut point to the tip."
        )
    return values.reshape(-1, 2)[[0, -1]]


def _groups(elements: list[Element]) -> Array:
    return np.array([element.get("group_id", "0") for element in elements], str)


def _owners(
    ends_uv: Array, line_groups: Array, shapes: list[Shape], shape_groups: Array
) -> dict[int, int]:
    """Each line's shape: the one grouped with it, or else the one that it fits best."""
    boxes = np.array([shape.box_xyxy for shape in shapes]).reshape(1, -1, 2, 2)
    ends = ends_uv[:, None]
    diagonals = np.maximum(np.linalg.norm(boxes[..., 1, :] - boxes[..., 0, :], axis=-1), 1)
    overhang = np.abs(ends - ends.clip(boxes[..., :1, :], boxes[..., 1:, :])).max((2, 3))
    misfit = np.linalg.norm(np.sort(ends, 2) - boxes, axis=-1).sum(-1) / diagonals
    costs = np.where(overhang <= _MAX_OVERHANG * diagonals, misfit, _NO_MATCH)
    grouped = (line_groups[:, None] == shape_groups) & (shape_groups != "0")
    costs = np.where(grouped, misfit - 10 * _NO_MATCH, costs)
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {int(line): int(shape) for line, shape in pairs if costs[line, shape] < _NO_MATCH}
