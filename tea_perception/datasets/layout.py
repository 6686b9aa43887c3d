"""Finding a dataset's files and splits, after it has moved between tools and machines."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PureWindowsPath

from tea_perception.folders import visible_entries
from tea_perception.images.photos import PHOTO_SUFFIXES

SPLITS = ("train", "valid", "test")
_SPLIT_WORDS = {
    "train": "train",
    "training": "train",
    "val": "valid",
    "valid": "valid",
    "validation": "valid",
    "test": "test",
    "testing": "test",
}
# Pascal VOC keeps pictures of its masks beside the photos.
_NOT_DATA = {"SegmentationClass", "SegmentationObject"}


def split_named(name: object) -> str | None:
    return _SPLIT_WORDS.get(str(name).casefold())


def split_within(names: Iterable[str]) -> str:
    """The split that the last telling name gives, as `instances_val2017` does; else `train`."""
    words = re.findall("[a-z]+", " ".join(names).casefold())
    return next(filter(None, map(split_named, reversed(words))), "train")


def files_under(folder: Path, suffixes: Collection[str]) -> list[Path]:
    found = []
    for path in visible_entries(folder):
        if path.name in _NOT_DATA:
            continue
        if path.is_dir() and not folder.resolve().is_relative_to(path.resolve()):
            found += files_under(path, suffixes)
        elif path.suffix.lower() in suffixes:
            found.append(path)
    return found


def photos_under(folder: Path) -> list[Path]:
    return files_under(folder, PHOTO_SUFFIXES)


def locate(written: str, folders: Sequence[Path]) -> Path | None:
    """The file or folder that a dataset means by a path that it wrote."""
    path = PureWindowsPath(written.strip())  # reads both kinds of slash
    parts = path.parts
    if path.anchor:
        # As written or, if it is a path of another machine, the longest ending that exists here.
        endings = [Path(path.as_posix()), *(Path(*parts[n:]) for n in range(1, len(parts)))]
    elif parts[:1] == ("..",):
        endings = [Path(*parts[1:]), Path(*parts)]  # Roboflow writes a needless `../`
    elif parts[:1] == ("data",):
        endings = [Path(*parts), Path(*parts[1:])]  # and CVAT a needless `data/`
    else:
        endings = [Path(*parts)]
    candidates = (folder / ending for ending in endings for folder in folders)
    return next((candidate for candidate in candidates if candidate.exists()), None)
