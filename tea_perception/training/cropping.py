"""Geometric augmentation: crops at random scale and angle, mosaics, and overlays."""

import math
from dataclasses import replace

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.training.examples import Example, Objects


def random_crop(example: Example, size_px: int, random: np.random.Generator) -> Example:
    height, width = example.image.shape[:2]
    low, high = (0.5, 1.15) if example.simulated else (0.45, 1.3)
    scale = math.exp(random.uniform(math.log(low), math.log(high)))
    angle_deg = 0.0  # the simulator rolls its own camera, which keeps boxes exact
    if not example.simulated and random.random() < 0.5:
        angle_deg = random.uniform(-180, 180) if example.turnable else random.normal(0, 15)
    reach = size_px / scale / 2
    slack = np.maximum(np.array([width, height]) / 2 - reach, 0)
    centre = np.array([width, height]) / 2 + random.uniform(-1, 1, 2) * slack
    findable = np.flatnonzero(~example.objects.ignored)
    if len(findable) and random.random() < 0.5:
        near_shoot = example.objects.outlines_uv[random.choice(findable)].mean(0)
        offset = near_shoot + random.uniform(-0.7, 0.7, 2) * reach - (width / 2, height / 2)
        centre = np.array([width, height]) / 2 + offset.clip(-slack, slack)

    linear = cv2.getRotationMatrix2D((0, 0), angle_deg, scale)[:, :2]
    linear[0] *= random.choice([-1, 1]) * random.uniform(0.92, 1.08)
    shift = size_px / 2 - linear @ centre
    # OpenCV counts from pixel centres, and labels from pixel edges.
    warp = np.column_stack([linear, shift + linear.sum(1) / 2 - 0.5])
    image, mask, foreground = (
        None if layer is None else cv2.warpAffine(layer, warp, (size_px, size_px))
        for layer in (example.image, example.mask, example.foreground)
    )
    objects = replace(
        example.objects,
        outlines_uv=example.objects.outlines_uv @ linear.T + shift,
        points_uv=example.objects.points_uv @ linear.T + shift,
    )
    objects = _within(objects, np.array([0, 0, size_px, size_px]))
    return Example(np.asarray(image), objects, mask, example.simulated, foreground=foreground)


def _within(objects: Objects, window_xyxy: Array) -> Objects:
    """Clips to the window. What is mostly outside, or too small to see, becomes ignored."""
    outlines_uv = objects.outlines_uv.clip(window_xyxy[:2], window_xyxy[2:])
    before, after = np.ptp(objects.outlines_uv, axis=1), np.ptp(outlines_uv, axis=1)
    ignored = objects.ignored | (after.prod(1) < 0.65 * before.prod(1)) | (after.max(1) < 6)
    return replace(objects, outlines_uv=outlines_uv, ignored=ignored)[after.min(1) > 1]


def mosaic(crops: list[Example], random: np.random.Generator) -> Example:
    """Four crops of one size, each showing in one corner."""
    size = crops[0].image.shape[0]
    x, y = random.integers(size // 4, 3 * size // 4, 2)
    windows = np.array([(0, 0, x, y), (x, 0, size, y), (0, y, x, size), (x, y, size, size)])
    image, mask = np.empty_like(crops[0].image), np.empty((size, size), np.uint8)
    for crop, (x0, y0, x1, y1) in zip(crops, windows, strict=True):
        image[y0:y1, x0:x1] = crop.image[y0:y1, x0:x1]
        mask[y0:y1, x0:x1] = 0 if crop.mask is None else crop.mask[y0:y1, x0:x1]
    pieces = [_within(crop.objects, window) for crop, window in zip(crops, windows, strict=True)]
    masked = all(crop.mask is not None for crop in crops)
    return Example(image, Objects.concatenate(pieces), mask if masked else None, crops[0].simulated)


def overlaid(simulated: Example, real: Example) -> Example:
    """Simulated shoots over real leaves, so that a real look cannot come to mean 'no shoot'."""
    alpha = np.asarray(simulated.foreground, np.float32) / 255
    image = cv2.blendLinear(simulated.image, real.image, alpha, 1 - alpha)
    covered = replace(real.objects, ignored=np.ones(len(real.objects), bool))
    objects = Objects.concatenate([simulated.objects, covered])
    return Example(image, objects, simulated.mask, simulated=True)
