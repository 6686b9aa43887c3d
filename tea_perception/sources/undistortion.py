"""Takes lens distortion out of images."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.errors import BadFrame
from tea_perception.frame import Intrinsics
from tea_perception.sources.camera_info import Calibration

_RADIAL_MODELS = ("plumb_bob", "rational_polynomial", "brown conrady", "radtan", "")
_FISHEYE_MODELS = ("equidistant", "fisheye", "kannala brandt4")
_MAX_RADIAL_TERMS = 14
_MAX_SIDE_PX = 32766


def undistorted(image: Array, lens: Calibration, wanted: Intrinsics, turned: bool) -> Array:
    """What the pinhole camera `wanted` would see; `turned` adds the stereo rectification.

    Depth keeps its own size, and is never blended across an edge. Unseen pixels are zero.
    """
    is_depth, (height, width) = image.ndim == 2, image.shape[:2]
    maps = _maps(lens.resized(width, height), wanted.resized(width, height), turned, is_depth)
    return cv2.remap(image, *maps, cv2.INTER_NEAREST if is_depth else cv2.INTER_LINEAR)


@lru_cache(maxsize=4)
def _maps(
    lens: Calibration, wanted: Intrinsics, turned: bool, nearest: bool
) -> tuple[Array, Array]:
    model, terms = lens.model.lower(), np.trim_zeros(np.array(lens.distortion), "b")
    build: Callable[..., tuple[Array, Array]]
    if model in _FISHEYE_MODELS and len(terms) <= 4:
        build, count = cv2.fisheye.initUndistortRectifyMap, 4
    elif (model in _RADIAL_MODELS and len(terms) <= _MAX_RADIAL_TERMS) or not len(terms):
        build, count = cv2.initUndistortRectifyMap, _MAX_RADIAL_TERMS
    else:
        raise BadFrame(
            "unknown_distortion",
            f"The distortion model '{lens.model}' with {len(terms)} terms is not supported; use "
            "rectified images, or plumb_bob, rational_polynomial or equidistant.",
        )
    size = (wanted.width, wanted.height)
    if max(size) > _MAX_SIDE_PX:
        raise BadFrame(
            "too_large", f"An image side of {max(size)} px cannot be rectified; scale it down."
        )
    rotation = np.reshape(lens.rotation, (3, 3)) if turned else np.eye(3)
    terms = np.pad(terms, (0, count - len(terms)))
    u, v = build(lens.raw.matrix, terms, rotation, wanted.matrix, size, cv2.CV_32F)
    return cv2.convertMaps(u, v, cv2.CV_16SC2, nninterpolation=nearest)
