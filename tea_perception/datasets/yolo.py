"""YOLO labels: a text file for each image, with boxes, polygons or keypoints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.batch import Array
from tea_perception.datasets import layout
from tea_perception.datasets.shapes import Shape, Sheet, box_around, cut_and_tip, numbers, polygon
from tea_perception.errors import InputError
from tea_perception.images.photos import photo_size
from tea_perception.text_files import read_text, read_yaml

# As LabelImg, CVAT and Roboflow name the list of classes.
CLASS_LISTS = ("classes.txt", "obj.names", "_darknet.labels")
# Roboflow lists these even where they are absent.
_ROBOFLOW_SPLITS = ("../valid/images", "../test/images")
# Shapes may overhang the image a little; much more means that the numbers are not fractions.
_OVERHANG = 0.25


@dataclass(frozen=True)
class _Schema:
    class_names: dict[int, str]
    keypoint_shape: tuple[int, int] | None = None
    keypoint_names: dict[int, list[str]] = field(default_factory=dict)


def read_yolo_yaml(path: Path) -> list[Sheet]:
    description = read_yaml(path)
    schema = _schema(description, path)
    root = layout.locate(str(description.get("path") or "."), [path.parent])
    folders = [path.parent, root] if root else [path.parent]
    # `path` wins unless it is absolute: a copy of a dataset must not read the original's files.
    if root and not Path(str(description.get("path"))).is_absolute():
        folders.reverse()
    photos: list[tuple[str, Path]] = []
    for key, entries in description.items():
        # CVAT lists each subset under whatever name its user gave it.
        is_subset = entries == f"{key}.txt"
        split = layout.split_within([str(key)]) if is_subset else layout.split_named(key)
        if not split or not entries:
            continue
        for entry in entries if isinstance(entries, list) else [entries]:
            if place := layout.locate(str(entry), folders):
                photos += [(split, photo) for photo in _photos(place, folders)]
            elif entry not in _ROBOFLOW_SPLITS:
                raise InputError(
                    f"{path}: '{key}' names {entry}, which does not exist; correct the path, or "
                    "export the dataset with its images."
                )
    return _sheets(photos, schema, path)


def read_yolo_folder(folder: Path, class_lists: list[Path]) -> list[Sheet]:
    lists = [[name.strip() for name in read_text(p).strip().splitlines()] for p in class_lists]
    for path, names in zip(class_lists, lists, strict=True):
        if names != lists[0]:
            raise InputError(
                f"{class_lists[0]} and {path} list different classes; give every split one list."
            )
    photos = [
        (layout.split_within(photo.relative_to(folder).parent.parts), photo)
        for photo in layout.photos_under(folder)
    ]
    # LabelImg saves labels, with their class list, in any folder; only a name then links them.
    names_are_unique = len({photo.stem for _, photo in photos}) == len(photos)
    elsewhere = [path.parent for path in class_lists] if names_are_unique else []
    return _sheets(photos, _Schema(dict(enumerate(lists[0]))), folder, elsewhere)


def _schema(description: Any, path: Path) -> _Schema:
    names = description.get("names") if isinstance(description, dict) else None
    if not names or not isinstance(names, list | dict):
        raise InputError(f"{path} has no list of class 'names'; give a YOLO dataset's data.yaml.")
    if any(name in (None, "") for name in (names.values() if isinstance(names, dict) else names)):
        raise InputError(f"{path} has an empty entry in 'names'; give every class a name.")
    try:
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        class_names = {int(index): str(name) for index, name in pairs}
        if not description.get("kpt_shape"):
            return _Schema(class_names)
        count, columns = map(int, description["kpt_shape"])
        named = description.get("kpt_names") or {}
        keypoint_names = {
            index: list(named if isinstance(named, list) else named.get(index, named.get(name, [])))
            for index, name in class_names.items()
        }
        if count < 1 or columns not in (2, 3):
            raise ValueError(count, columns)
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{path} has malformed 'names', 'kpt_shape' or 'kpt_names'; write them like "
            "names: [bud], kpt_shape: [2, 3] and kpt_names: {0: [cut_point, tip]}."
        ) from error
    return _Schema(class_names, (count, columns), keypoint_names)


def _photos(place: Path, folders: list[Path]) -> Iterator[Path]:
    if place.is_dir():
        yield from layout.photos_under(place)
        return
    for where, line in _lines(place):
        photo = layout.locate(line, [place.parent, *folders])
        if photo is None:
            raise InputError(
                f"{where}: the image {line} does not exist; export the dataset with its images."
            )
        yield photo


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield f"{path}, line {number}", line.strip()


def _label_file(photo: Path, elsewhere: Sequence[Path]) -> Path | None:
    """Under `labels` in the place of the photo's last folder of images, or else beside it."""
    parts = photo.parent.parts
    folders = [
        Path(*parts[:index], labels, *parts[index + 1 :])
        for index in reversed(range(len(parts)))
        if parts[index].casefold() in ("images", "jpegimages")
        for labels in ("labels", "Labels")
    ]
    names = [photo.stem + suffix for suffix in (".txt", ".TXT")]
    candidates = (
        folder / name for folder in [*folders[:2], photo.parent, *elsewhere] for name in names
    )
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def _sheets(
    photos: list[tuple[str, Path]], schema: _Schema, dataset: Path, elsewhere: Sequence[Path] = ()
) -> list[Sheet]:
    label_files = [_label_file(photo, elsewhere) for _, photo in photos]
    if photos and not any(label_files):
        raise InputError(
            f"No image of {dataset} has a label file; put each NAME.txt beside its image, or in a "
            "'labels' folder that mirrors the 'images' folder."
        )
    sheets = []
    for (split, photo), label_file in zip(photos, label_files, strict=True):
        size = photo_size(photo)
        lines = _lines(label_file) if label_file else ()
        shapes = [_shape(line, where, schema, size) for where, line in lines]
        sheets.append(Sheet(split, photo, size, shapes))
    return sheets


def _shape(line: str, where: str, schema: _Schema, size: tuple[int, int]) -> Shape:
    row = numbers(line.split(), where)
    index, values = int(row[0]), row[1:]
    if index != row[0] or index not in schema.class_names:
        raise InputError(
            f"{where}: class {row[0]:g} is not among the dataset's {len(schema.class_names)} "
            "names, which count from 0; correct this label or add the name."
        )
    name = schema.class_names[index]
    if len(values) in (4, 5):  # a fifth number is a track id or a score
        return Shape(where, name, _box(values, where, size))
    if schema.keypoint_shape:
        count, columns = schema.keypoint_shape
        if len(values) - count * columns not in (4, 5):
            raise InputError(
                f"{where}: a box with {count} keypoints takes {5 + count * columns} numbers but "
                f"the line has {len(row)}; correct this label or kpt_shape."
            )
        keypoints = values[4 : 4 + count * columns].reshape(count, columns)
        points = cut_and_tip(keypoints, schema.keypoint_names[index], where)
        points_uv = _fractions(points, where) * size
        return Shape(where, name, _box(values, where, size), cut_and_tip_uv=points_uv)
    if len(values) < 4:
        raise InputError(
            f"{where}: a box takes 5 numbers (class, x, y, width, height) but the line has "
            f"{len(row)}; correct this label."
        )
    remedy = "divide pixels by the image size or, for keypoints, give kpt_shape in data.yaml"
    outline = _fractions(polygon(values, where), where, remedy) * size
    return Shape(where, name, box_around([outline]), [outline])


def _box(values: Array, where: str, size: tuple[int, int]) -> Array:
    centre, extent = _fractions(values[:4], where).reshape(2, 2) * size
    return np.concatenate([centre - extent / 2, centre + extent / 2])


def _fractions(values: Array, where: str, remedy: str = "divide pixels by the image size") -> Array:
    outside = values[np.abs(values - 0.5) > 0.5 + _OVERHANG]
    if len(outside):
        raise InputError(f"{where}: {outside[0]:g} is not a coordinate from 0 to 1; {remedy}.")
    return values
