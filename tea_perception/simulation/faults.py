"""What a real stereo camera does to a perfect view."""

import math

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.frame import Intrinsics
from tea_perception.simulation.canopy import Canopy
from tea_perception.simulation.matchers import Matcher, usual_matcher

_REFERENCE_DEPTH_M = 0.6


def _smooth_noise(
    random: np.random.Generator, cells: tuple[int, int], size: tuple[int, int]
) -> Array:
    """Unit-variance noise of `size` (width, height) that varies over `cells` (across, down)."""
    coarse = random.standard_normal(cells[::-1], np.float32)
    field = cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)
    return field / field.std()


def stereo_depth_m(
    exact_m: Array,
    canopy: Canopy,
    camera: Intrinsics,
    random: np.random.Generator,
    matcher: Matcher | None = None,
) -> Array:
    """Loses thin stems, fattens near edges, adds error that grows with z squared, and holes."""
    style, size = canopy.style, (camera.width, camera.height)
    matcher = matcher or usual_matcher(camera)
    lost, fattened = (
        np.ones((side, side), np.uint8) for side in (matcher.lost_px, matcher.fattened_px)
    )
    depth_m: Array = cv2.morphologyEx(np.minimum(exact_m, 15), cv2.MORPH_CLOSE, lost)
    depth_m = cv2.erode(depth_m, fattened)
    if matcher.blur_px:
        depth_m = 1 / cv2.GaussianBlur(1 / depth_m, (7, 7), matcher.blur_px)

    cell_px = matcher.noise_cell_px
    coarse = (max(camera.width // cell_px, 2), max(camera.height // cell_px, 2))
    bias = _smooth_noise(np.random.default_rng([canopy.seed, 0, 1]), (7, 4), coarse)
    # Linear enlargement leaves 0.67 of white noise's standard deviation.
    noise = random.standard_normal(coarse[::-1], np.float32) / 0.67
    error: Array = math.sqrt(matcher.bias_share) * bias + math.sqrt(1 - matcher.bias_share) * noise
    error = cv2.resize(error * (style.depth_sigma_m / _REFERENCE_DEPTH_M**2), size)

    # Matching fails in patches, and most of all beside steps in depth.
    doubt = _smooth_noise(random, (coarse[0] // 3 + 2, coarse[1] // 3 + 2), coarse)
    small_m = cv2.resize(depth_m, coarse, interpolation=cv2.INTER_NEAREST)
    steps_m = cv2.morphologyEx(small_m, cv2.MORPH_GRADIENT, np.ones((1, 3), np.uint8))
    doubt[steps_m > 0.03] += matcher.edge_doubt
    holes = cv2.resize(doubt, size) > np.quantile(doubt[::3, ::3], 1 - style.depth_hole_share)

    depth_m = cv2.add(depth_m, cv2.multiply(cv2.multiply(error, depth_m), depth_m))
    depth_m[holes | np.isinf(exact_m)] = np.nan
    return depth_m


def motion_blurred(color: Array, length_px: float, angle_rad: float) -> Array:
    reach = math.ceil(length_px / 2)
    steps = np.linspace(-length_px / 2, length_px / 2, 4 * reach + 1)
    kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
    rows, columns = (
        np.rint(steps * part(angle_rad)).astype(int) + reach for part in (np.sin, np.cos)
    )
    np.add.at(kernel, (rows, columns), 1 / len(steps))
    return cv2.filter2D(color, -1, kernel)


def jpeg_compressed(color: Array, quality: int) -> Array:
    encoded = cv2.imencode(".jpg", color, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


def photographed(color: Array, random: np.random.Generator, motion_px: float = 0) -> Array:
    """A lens's softness, blur from motion down the image, and sensor noise."""
    color = cv2.GaussianBlur(color, (3, 3), 0.8)
    if motion_px >= 1.5:
        color = motion_blurred(color, motion_px, math.pi / 2)
    height, width = color.shape[:2]
    band = random.integers(0, 7, (61, width, 3), np.uint8)
    grain = np.resize(band, (height, width, 3))
    return cv2.addWeighted(color, 1, grain, 1, -3)
