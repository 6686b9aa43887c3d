"""Pascal VOC labels: an XML file for each image."""

import re
from collections import defaultdict
from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import Element

from tea_perception.datasets import layout
from tea_perception.datasets.shapes import Shape, Sheet, numbers, polygon
from tea_perception.datasets.stated_size import upright_sheet
from tea_perception.datasets.xml_lines import parse_xml
from tea_perception.errors import InputError
from tea_perception.text_files import read_text


def read_voc(folder: Path, xml_files: list[Path]) -> list[Sheet]:
    photos_by_stem = defaultdict(list)
    for photo in layout.photos_under(folder):
        photos_by_stem[photo.stem].append(photo)
    listed_splits = _listed_splits(folder)
    sheets = []
    for path in xml_files:
        root = parse_xml(path)
        if root.tag != "annotation":
            continue
        # Files are often renamed in pairs, which leaves a stale name inside.
        written = PureWindowsPath(root.findtext("filename", "").strip())
        photos = photos_by_stem.get(path.stem) or photos_by_stem.get(written.stem)
        if not photos:
            raise InputError(
                f"{path} has no image named {path.stem} in {folder}; export the dataset with its "
                "images, or give the folder that holds both."
            )
        photo = max(
            photos,
            key=lambda p: (len(set(p.parent.parts) & set(path.parts)), p.name == written.name),
        )
        inside = path.relative_to(folder).with_suffix("").parts
        endings = ("/".join(inside[start:]) for start in range(len(inside)))
        split = next(filter(None, map(listed_splits.get, endings)), None)
        split = split or layout.split_within(photo.relative_to(folder).parent.parts)
        size = [root.findtext(f"size/{side}") or 0 for side in ("width", "height")]
        shapes = [_shape(element, path) for element in root.findall("object")]
        sheets.append(upright_sheet(split, photo, numbers(size, str(path)), shapes, str(path)))
    return sheets


def _listed_splits(folder: Path) -> dict[str, str]:
    return {
        name.strip(): split
        for path in layout.files_under(folder, {".txt"})
        if path.parent.match("ImageSets/Main") and (split := layout.split_named(path.stem))
        for name in read_text(path).splitlines()
    }


def _shape(element: Element, path: Path) -> Shape:
    where = f"{path}, line {element.get('line')}"
    name = element.findtext("name", "").strip()
    corners = [element.findtext(f"bndbox/{side}") for side in ("xmin", "ymin", "xmax", "ymax")]
    if not name or None in corners:
        raise InputError(
            f"{where}: an object needs a name and a bndbox with xmin, ymin, xmax and ymax; "
            "correct this label."
        )
    # Roboflow adds a polygon of x1, y1, x2 and so on.
    values = [v.text for v in element.findall("polygon/*") if re.fullmatch(r"[xy]\d+", v.tag)]
    outlines = [polygon(numbers(values, where), where)] if values else []
    difficult = element.findtext("difficult", "").strip().casefold() in ("1", "1.0", "true")
    return Shape(where, name, numbers(corners, where), outlines, ignored=difficult)
