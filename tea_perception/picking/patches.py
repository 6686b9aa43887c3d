"""Every shoot resampled to one small upright patch, so that each step runs on all at once."""

from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.batch import Array, Batch
from tea_perception.frame import Frame

ROWS, COLUMNS = 24, 17
#: For each sample: 0 at the base and 1 at the top, and -1 to 1 from side to side.
ALONG = np.repeat(np.linspace(1.1, -0.1, ROWS, dtype=np.float32), COLUMNS)
ACROSS = np.tile(np.linspace(-1, 1, COLUMNS, dtype=np.float32), ROWS)
_BASIS = np.stack([np.ones_like(ALONG), ALONG, ACROSS])


@dataclass(frozen=True, eq=False)
class Patches(Batch):
    """Each field has ROWS x COLUMNS samples for each shoot, flattened."""

    u: Array
    v: Array
    bgr: Array
    depth_m: Array


def sample_patches(frame: Frame, base_uv: Array, top_uv: Array, half_widths_px: Array) -> Patches:
    upward = top_uv - base_uv
    sideways = upward[:, ::-1] * (-1, 1) * (half_widths_px / np.hypot(*upward.T))[:, None]
    frames = np.stack([base_uv, upward, sideways], -1).astype(np.float32)
    u, v = frames[:, 0] @ _BASIS, frames[:, 1] @ _BASIS
    color = cv2.remap(frame.color, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    # In whole millimetres, so that a scene's depth encoding cannot tip a sample out of the band.
    return Patches(u, v, color[..., :3], frame.depth_m_at(u, v).round(3))
