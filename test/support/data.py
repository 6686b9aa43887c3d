"""Small dataset files, and labels and detections to score."""

import numpy as np
from PIL import Image

from tea_perception.datasets.labelled import Labels


def photo(path, size=(200, 100), orientation=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.new("RGB", size, "green").save(path, exif=exif)
    return path


def text(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())
    return path


def labels(boxes, ignored=False, grades=0, cut_uv=np.nan):
    boxes = np.array(boxes, float).reshape(-1, 4)
    count = len(boxes)
    points = np.full((count, 2), cut_uv, float), np.full((count, 2), np.nan)
    return Labels(boxes, np.full(count, grades), *points, np.full(count, ignored))
