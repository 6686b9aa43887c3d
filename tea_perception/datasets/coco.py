"""COCO labels: one JSON file a split, with boxes, polygons, run-length masks and keypoints."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.batch import Array
from tea_perception.datasets import layout
from tea_perception.datasets.masks import run_length_outlines
from tea_perception.datasets.shapes import Shape, Sheet, box_around, cut_and_tip, numbers, polygon
from tea_perception.datasets.stated_size import upright_sheet
from tea_perception.errors import InputError
from tea_perception.text_files import read_text

Record = dict[str, Any]


def is_coco(path: Path) -> bool:
    """Judged without parsing, so that a damaged COCO file is reported and not passed over."""
    if re.search(r"^(instances|person_keypoints)_|\.coco\.", path.name):
        return True
    return bool(re.search(rb'"(images|annotations|categories)"\s*:\s*\[\s*{', path.read_bytes()))


def read_coco(path: Path, split: str) -> list[Sheet]:
    try:
        document = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: this is not valid JSON ({error.msg}); export it again."
        ) from error
    images = _by_id(document, "images", "file_name", path)
    categories = _by_id(document, "categories", "name", path)
    shapes: dict[str, list[Shape]] = {image_id: [] for image_id in images}
    for number, annotation in enumerate(_records(document, "annotations", path), 1):
        where = f"{path}, annotation {annotation.get('id', f'number {number}')}"
        for key, known in (("image_id", images), ("category_id", categories)):
            if _id(annotation.get(key)) not in known:
                raise InputError(
                    f"{where}: its {key} {annotation.get(key)} is not in the file; correct or "
                    "delete this annotation."
                )
        try:
            shape = _shape(annotation, categories[_id(annotation["category_id"])], where)
        except (TypeError, ValueError, KeyError, OverflowError) as error:
            raise InputError(
                f"{where}: its bbox, segmentation or keypoints are malformed; correct or delete "
                "this annotation."
            ) from error
        shapes[_id(annotation["image_id"])].append(shape)
    folders = _image_folders(path)
    sheets = []
    for image_id, image in images.items():
        where = f"{path}, image {image_id}"
        photo = layout.locate(str(image["file_name"]), folders)
        if photo is None:
            raise InputError(
                f"{where}: {image['file_name']} is neither beside the file nor in an 'images' "
                "folder; export the dataset with its images."
            )
        stated = numbers([image.get("width") or 0, image.get("height") or 0], where)
        sheets.append(upright_sheet(split, photo, stated, shapes[image_id], where))
    return sheets


def _id(value: object) -> str:
    return str(value).removesuffix(".0")


def _records(document: Any, key: str, path: Path) -> list[Record]:
    records = document.get(key) if isinstance(document, dict) else None
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path} has no list of '{key}'; give a COCO annotation file.")
    return records


def _by_id(document: Any, key: str, needed: str, path: Path) -> dict[str, Record]:
    by_id: dict[str, Record] = {}
    for number, record in enumerate(_records(document, key, path), 1):
        if "id" not in record or not record.get(needed) or _id(record["id"]) in by_id:
            raise InputError(
                f"{path}: entry {number} of '{key}' needs a '{needed}' and an 'id' of its own; "
                "correct it."
            )
        by_id[_id(record["id"])] = record
    return by_id


def _image_folders(path: Path) -> list[Path]:
    """Roboflow keeps images beside the file, CVAT in `images/SUBSET`, COCO itself in `SUBSET`."""
    beside, above = path.parent, path.resolve().parent.parent
    words = path.stem.split("_")
    subsets = ["_".join(words[start:]) for start in range(len(words))]
    roots = [above, beside] if beside.resolve().name.casefold() == "annotations" else [beside]
    inside = [*(f"images/{subset}" for subset in subsets), *subsets, ".", "images", "data"]
    return [root / name for root in roots for name in inside if (root / name).is_dir()]


def _shape(annotation: Record, category: Record, where: str) -> Shape:
    outlines = _outlines(annotation.get("segmentation") or [], where)
    if annotation.get("bbox") or not outlines:
        corner, extent = numbers(annotation["bbox"], where).reshape(2, 2)
        box_xyxy = np.concatenate([corner, corner + extent])
    else:
        box_xyxy = box_around(outlines)
    # CVAT, known by its `occluded` attribute, calls every object drawn with the brush a crowd.
    from_cvat = "occluded" in (annotation.get("attributes") or ())
    crowd = bool(float(annotation.get("iscrowd") or 0)) and not from_cvat
    shape = Shape(where, str(category["name"]), box_xyxy, outlines, ignored=crowd)
    if not annotation.get("keypoints"):
        return shape
    keypoints = numbers(annotation["keypoints"], where).reshape(-1, 3)
    names = category.get("keypoints") or []
    return replace(shape, cut_and_tip_uv=cut_and_tip(keypoints, names, where))


def _outlines(segmentation: Any, where: str) -> list[Array]:
    if isinstance(segmentation, dict):
        return run_length_outlines(segmentation)
    return [polygon(numbers(part, where), where) for part in segmentation if len(part)]
