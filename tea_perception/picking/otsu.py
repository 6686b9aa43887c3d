"""Separates each shoot from its background by colour."""

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.picking.patches import Patches

_BINS = 32
# In Lab. Lightness counts for less, since glare and shade change it within one leaf.
_CHANNEL_WEIGHTS = np.array([0.15, 1, 1], np.float32)
_YELLOWNESS = np.array([0, 0, 1], np.float32)


def shoot_likeness(patches: Patches, core: Array | None) -> Array:
    """Lab b*; or, given weights that lie on the shoot, the colour that sets it apart.

    The second also finds purple and pale shoots, which are no yellower than old leaves.
    """
    lab = cv2.cvtColor(np.ascontiguousarray(patches.bgr), cv2.COLOR_BGR2Lab).astype(np.float32)
    if core is None:
        return lab @ _YELLOWNESS
    contrast = (core / core.sum() - 1 / len(core)) @ lab
    return (lab @ (contrast * _CHANNEL_WEIGHTS)[..., None])[..., 0]


def above_otsu(values: Array) -> Array:
    """Otsu's threshold on each row. A row of one value has no foreground."""
    low, high = values.min(1, keepdims=True), values.max(1, keepdims=True)
    bins = ((values - low) * ((_BINS - 1) / np.maximum(high - low, 1e-6))).astype(np.intp)
    offsets = np.arange(len(values))[:, None] * _BINS
    counts = np.bincount((bins + offsets).ravel(), minlength=len(values) * _BINS)
    shares = counts.reshape(-1, _BINS) / values.shape[1]
    below, moment = shares.cumsum(1), (shares * np.arange(_BINS)).cumsum(1)
    between = (moment[:, -1:] * below - moment) ** 2 / np.maximum(below * (1 - below), 1e-9)
    return bins > between.argmax(1)[:, None]
