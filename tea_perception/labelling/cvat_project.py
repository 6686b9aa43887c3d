"""Model-labelled images as a CVAT project.

The format is CVAT for images 1.1, since CVAT's COCO and YOLO forms keep either a shoot's box or
its points, never both.
"""

import zipfile
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from tea_perception.batch import Array
from tea_perception.datasets.cvat_xml import AXIS_LABEL
from tea_perception.detection.detections import Detections
from tea_perception.grades import GRADES
from tea_perception.images.photos import write_image

ANNOTATIONS, IMAGES, ARCHIVE = "annotations.xml", "images", "cvat.zip"


class CvatProject:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._images: list[Element] = []

    def add(self, split: str, name: str, color: Array, detections: Detections) -> int:
        """Returns the number of shoots labelled."""
        path = self._folder / IMAGES / split / name
        path.parent.mkdir(parents=True, exist_ok=True)
        write_image(path, color[..., :3])
        height, width = color.shape[:2]
        image = Element("image", id=str(len(self._images)), name=name, subset=split)
        image.attrib.update(width=str(width), height=str(height))
        self._images.append(image)
        boxes = detections.boxes_xyxy.clip(0, (width, height) * 2).round(2)
        # CVAT counts from the image's edge, where our points count from the first pixel's centre.
        ends_uv = np.stack([detections.cut_uv, detections.tip_uv], 1) + 0.5
        ends_uv = ends_uv.clip(0, (width, height))
        rows = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(1))
        for row in rows:
            shared = {"source": "auto", "occluded": "0", "z_order": "0", "group_id": str(row + 1)}
            box = SubElement(image, "box", {"label": GRADES[detections.grades[row]], **shared})
            for side, value in zip(("xtl", "ytl", "xbr", "ybr"), boxes[row], strict=True):
                box.set(side, f"{value:.2f}")
            if np.isfinite(ends_uv[row]).all():
                points = ";".join(f"{u:.2f},{v:.2f}" for u, v in ends_uv[row])
                SubElement(image, "polyline", {"label": AXIS_LABEL, **shared, "points": points})
        return len(rows)

    def finish(self, model_sha256: str) -> None:
        root = Element("annotations")
        SubElement(root, "version").text = "1.1"
        project = SubElement(SubElement(root, "meta"), "project")
        SubElement(project, "name").text = f"Tea shoots, model-labelled by {model_sha256[:12]}"
        splits = sorted({image.attrib["subset"] for image in self._images})
        SubElement(project, "subsets").text = "\n".join(splits)
        labels = SubElement(project, "labels")
        for name in (*GRADES, AXIS_LABEL):
            SubElement(SubElement(labels, "label"), "name").text = name
        root.extend(self._images)
        ElementTree.indent(root)
        ElementTree.ElementTree(root).write(self._folder / ANNOTATIONS, "utf-8", True)
        files = [self._folder / ANNOTATIONS, *sorted((self._folder / IMAGES).glob("*/*"))]
        with zipfile.ZipFile(self._folder / ARCHIVE, "w") as archive:
            for path in files:
                archive.write(path, path.relative_to(self._folder))
