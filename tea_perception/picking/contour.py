"""The shoot's own outline among the pieces that the filters leave, and that outline's ends."""

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.geometry import unit
from tea_perception.picking.patches import COLUMNS, ROWS, Patches

_END_SHARE = _STEM_SHARE = 0.06


def main_contour(masks: Array, weights: Array, share: float = 1.0) -> Array:
    """In each patch, the connected pieces with at least `share` of the heaviest one's weight."""
    count = len(masks)
    # One blank row parts the patches, so that one labelling serves them all.
    sheet = np.zeros((count, ROWS + 1, COLUMNS), np.uint8)
    sheet[:, :ROWS] = masks.reshape(count, ROWS, COLUMNS)
    _, labels = cv2.connectedComponents(sheet.reshape(-1, COLUMNS))
    labels = labels.reshape(count, -1)[:, : ROWS * COLUMNS].astype(np.intp)
    piece_weights = np.bincount(labels.ravel(), (masks * weights).ravel())[labels]
    return masks & (piece_weights >= share * piece_weights.max(1, keepdims=True))


def contour_ends(
    patches: Patches, masks: Array, by_color: Array, up_uv: Array
) -> tuple[Array, Array]:
    """The base and the tip: the ends of each mask's major axis, told apart by `up_uv`.

    The depth filter drops thin stems, so the axis is followed on through `by_color`.
    """
    points = np.stack([patches.u, patches.v], -1)

    def mean_of(chosen: Array) -> Array:
        return (chosen[:, None] @ points)[:, 0] / np.maximum(chosen.sum(1), 1)[:, None]

    offsets = points - mean_of(masks)[:, None]
    spread = (offsets * masks[..., None]).transpose(0, 2, 1) @ offsets
    # An open shoot is as wide as it is long, and then gravity knows its axis better.
    upright = up_uv[:, :, None] * up_uv[:, None]
    spread += 0.5 * np.trace(spread, axis1=1, axis2=2)[:, None, None] * upright
    axes = np.linalg.eigh(spread)[1][..., 1]
    axes = unit(axes * np.where((axes * up_uv).sum(1) < 0, -1, 1)[:, None])
    along = (offsets @ axes[..., None])[..., 0]
    across = np.abs(offsets @ (axes[:, ::-1] * (1, -1))[..., None])[..., 0]
    masks = masks | (by_color & (across < _STEM_SHARE * np.ptp(along, axis=1)[:, None]))
    low, high = (along * masks).min(1, keepdims=True), (along * masks).max(1, keepdims=True)
    reach = _END_SHARE * (high - low)
    return mean_of(masks & (along <= low + reach)), mean_of(masks & (along >= high - reach))
