"""The mount transform file: where a camera sits on its machine."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from tea_perception.batch import Array
from tea_perception.errors import InputError
from tea_perception.geometry import transform_from
from tea_perception.text_files import read_yaml

FORMAT_VERSION = 1
_KEYS = ("parent_frame", "child_frame", "translation_m", "rotation_xyzw")
# Allows for a quaternion that was typed with two decimals.
_UNIT_TOLERANCE = 0.02


@dataclass(frozen=True, eq=False)
class Mount:
    parent_frame: str
    child_frame: str
    parent_from_child: Array

    @property
    def translation_m(self) -> list[float]:
        return self.parent_from_child[:3, 3].tolist()

    @property
    def rotation_xyzw(self) -> list[float]:
        return Rotation.from_matrix(self.parent_from_child[:3, :3]).as_quat().tolist()


def write_mount(path: Path, mount: Mount, **remarks: Any) -> None:
    """`remarks`, such as a calibration's residuals, are kept in the file and never read."""
    content = {"format_version": FORMAT_VERSION, **{key: getattr(mount, key) for key in _KEYS}}
    text = yaml.safe_dump(
        content | remarks, sort_keys=False, default_flow_style=None, allow_unicode=True
    )
    path.write_text(text, encoding="utf-8")


def read_mount(path: Path) -> Mount:
    content = read_yaml(path)
    content = content if isinstance(content, dict) else {}
    if str(version := content.get("format_version", 1)) not in ("1", "1.0"):
        raise InputError(
            f"{path} has format version {version}, but this release knows only {FORMAT_VERSION}; "
            "upgrade tea-perception."
        )
    if missing := [key for key in _KEYS if content.get(key) in (None, "")]:
        raise InputError(f"The mount file {path} lacks {', '.join(missing)}; add what is missing.")
    parent, child = (str(content[key]).strip().lstrip("/") for key in _KEYS[:2])
    if parent == child:
        raise InputError(f"{path} mounts '{child}' on itself; name two different frames.")
    translation_m = _numbers(path, content, "translation_m", "xyz")
    rotation = _numbers(path, content, "rotation_xyzw", "xyzw")
    if abs((length := np.linalg.norm(rotation)) - 1) > _UNIT_TOLERANCE:
        raise InputError(
            f"rotation_xyzw in {path} has length {length:.3g}; give a unit quaternion, not angles."
        )
    return Mount(parent, child, transform_from(translation_m, rotation))


def _numbers(path: Path, content: dict[str, Any], key: str, axes: str) -> Array:
    given = content[key]
    try:
        values = np.array(
            [given[axis] for axis in axes] if isinstance(given, dict) else given, float
        )
    except (KeyError, TypeError, ValueError):
        values = np.empty(0)
    if values.shape != (len(axes),) or not np.isfinite(values).all():
        raise InputError(
            f"{key} in {path} is not {len(axes)} numbers; write it as [{', '.join(axes)}]."
        )
    return values
