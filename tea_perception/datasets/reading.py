"""A labelled dataset in any format, as splits of `LabelledImage`."""

from collections.abc import Collection
from pathlib import Path

from tea_perception.datasets import layout
from tea_perception.datasets.coco import is_coco, read_coco
from tea_perception.datasets.cvat_xml import read_cvat_xml
from tea_perception.datasets.labelled import LabelledImage
from tea_perception.datasets.shapes import Sheet, labelled_image
from tea_perception.datasets.voc import read_voc
from tea_perception.datasets.yolo import CLASS_LISTS, read_yolo_folder, read_yolo_yaml
from tea_perception.errors import InputError
from tea_perception.grades import NOT_FOR_PICKING, plain_name

_CVAT_XML = "annotations.xml"
_YAML = (".yaml", ".yml")


def read_dataset(
    path: Path | str, ignored_classes: Collection[str] = ()
) -> dict[str, list[LabelledImage]]:
    """Read a folder, a `data.yaml` or a COCO file. Only splits that have images are returned.

    An image that several splits list stays in the first of train, valid and test, so that no
    score is measured on training images.
    """
    sheets = _read_sheets(Path(path))
    if not sheets:
        raise InputError(f"{path} has no labelled images; export the dataset with its images.")
    present = {plain_name(shape.class_name) for sheet in sheets for shape in sheet.shapes}
    for name in ignored_classes:
        if plain_name(name) not in {*present, *NOT_FOR_PICKING}:
            raise InputError(
                f"{path} has no object of the class '{name}' to ignore; choose from "
                f"{', '.join(sorted(present))}."
            )
    ignored = {*NOT_FOR_PICKING, *map(plain_name, ignored_classes)}
    splits: dict[str, list[LabelledImage]] = {}
    seen = set()
    for sheet in sorted(sheets, key=lambda sheet: layout.SPLITS.index(sheet.split)):
        if (photo := sheet.path.resolve()) not in seen:
            seen.add(photo)
            splits.setdefault(sheet.split, []).append(labelled_image(sheet, ignored))
    return splits


def _read_sheets(path: Path) -> list[Sheet]:
    if not path.exists():
        raise InputError(f"{path} does not exist; give a dataset's folder, data.yaml or COCO file.")
    if path.is_dir():
        return _read_folder(path)
    if path.suffix.lower() in _YAML:
        return read_yolo_yaml(path)
    if path.suffix.lower() == ".json":
        return read_coco(path, "train")
    if path.name.lower() == _CVAT_XML:
        return read_cvat_xml(path)
    remedy = "unpack it" if path.suffix.lower() == ".zip" else "give its folder"
    raise InputError(f"{path} is not a data.yaml or a COCO file; {remedy}.")


def _read_folder(folder: Path) -> list[Sheet]:
    files = layout.files_under(folder, {*_YAML, ".json", ".xml", ".txt", ".names", ".labels"})

    def having(*suffixes: str) -> list[Path]:
        return [path for path in files if path.suffix.lower() in suffixes]

    if exports := [path for path in files if path.name.lower() == _CVAT_XML]:
        return _merged({path: read_cvat_xml(path) for path in exports})
    if descriptions := [path for path in having(*_YAML) if _describes_yolo(path)]:
        if len(descriptions) > 1:
            raise InputError(
                f"{folder} holds both {descriptions[0]} and {descriptions[1]}; give one of them."
            )
        return read_yolo_yaml(descriptions[0])
    if coco_files := [path for path in having(".json") if is_coco(path)]:
        splits = {path: layout.split_within(path.relative_to(folder).parts) for path in coco_files}
        return _merged({path: read_coco(path, split) for path, split in splits.items()})
    if sheets := read_voc(folder, having(".xml")):
        return sheets
    if class_lists := [path for path in files if path.name.lower() in CLASS_LISTS]:
        return read_yolo_folder(folder, class_lists)
    raise InputError(
        f"{folder} has no data.yaml, classes.txt, COCO JSON, or CVAT or Pascal VOC XML; give the "
        "top folder of a dataset in one of these formats."
    )


def _describes_yolo(path: Path) -> bool:
    lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    return path.stem.lower() == "data" or any(line.startswith(b"names:") for line in lines)


def _merged(sheets_by_file: dict[Path, list[Sheet]]) -> list[Sheet]:
    labelled_by: dict[tuple[str, Path], Path] = {}
    for path, sheets in sheets_by_file.items():
        for sheet in sheets:
            other = labelled_by.setdefault((sheet.split, sheet.path.resolve()), path)
            if other != path:
                raise InputError(f"{other} and {path} both label {sheet.path}; give one of them.")
    return [sheet for sheets in sheets_by_file.values() for sheet in sheets]
