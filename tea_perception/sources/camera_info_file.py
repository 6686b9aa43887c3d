"""`camera_info.yaml`, as `camera_calibration`, `topic echo` or OpenCV's `FileStorage` write it."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.errors import BadFrame, InputError
from tea_perception.sources.camera_info import Calibration, calibration_from
from tea_perception.text_files import MAX_YAML_BYTES, parse_yaml, read_text

_ROI_KEYS = ("x_offset", "y_offset", "width", "height")
# OpenCV's directive and tag are not YAML, and `topic echo` ends each message with three dashes.
_NOT_CONTENT = re.compile(r"^%YAML.*|!!opencv-matrix", re.MULTILINE)
_SEPARATOR = re.compile(r"^---\s*$", re.MULTILINE)


def read_camera_info(path: Path) -> Calibration:
    documents = _SEPARATOR.split(_NOT_CONTENT.sub("", read_text(path, MAX_YAML_BYTES)))
    parsed = (parse_yaml(text, f"'{path}'", scalars_as_text=True) for text in documents)
    content = next((document for document in parsed if document), None)
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no camera info; give it image sizes and a camera_matrix.")
    fields = _Fields(path, content)
    k = fields.numbers("camera_matrix", "k", count=9)
    p = fields.numbers("projection_matrix", "p", count=12)
    size = fields.whole("image_width", "width"), fields.whole("image_height", "height")
    if not (k or p) or not all(size):
        raise InputError(
            f"{path} lacks {'image_width or image_height' if k or p else 'camera_matrix'}; add it."
        )
    roi = _Fields(path, content["roi"] if isinstance(content.get("roi"), dict) else {})
    x, y, width, height = map(roi.whole, _ROI_KEYS)
    try:
        return calibration_from(
            size,
            k or [0] * 9,
            p or [0] * 12,
            str(fields.given("distortion_model") or "plumb_bob"),
            fields.numbers("distortion_coefficients", "d", "dist_coeffs"),
            fields.numbers("rectification_matrix", "r", count=9),
            (fields.whole("binning_x"), fields.whole("binning_y")),
            (x, y, width, height),
        )
    except BadFrame as fault:
        raise InputError(f"{path}: {fault}") from None


class _Fields:
    """Each field is looked for under its name in a calibration file, then in a message."""

    def __init__(self, path: Path, content: dict[Any, Any]) -> None:
        self._path = path
        self._content = {str(key).lower(): value for key, value in content.items()}

    def given(self, *names: str) -> Any:
        return next((self._content[name] for name in names if name in self._content), None)

    def numbers(self, *names: str, count: int | None = None) -> list[float]:
        """Empty for a field that is absent."""
        if (given := self.given(*names)) is None:
            return []
        try:
            values = np.array(given["data"] if isinstance(given, dict) else given, float).ravel()
        except (KeyError, TypeError, ValueError):
            values = np.full(1, np.nan)
        if not np.isfinite(values).all() or count not in (None, len(values)):
            wanted = {None: "a list of numbers", 1: "a number"}.get(count, f"{count} numbers")
            raise InputError(
                f"{names[0]} in {self._path} is not {wanted}; correct it, with points for decimals."
            )
        return list(values.tolist())

    def whole(self, *names: str) -> int:
        """Zero for a field that is absent."""
        value = sum(self.numbers(*names, count=1))
        if value < 0 or value % 1:
            raise InputError(f"{names[0]} in {self._path} is {value:g}; give a whole number.")
        return int(value)
