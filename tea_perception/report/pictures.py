"""Pictures for the report, as data URLs of a bounded size."""

import base64
import math

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.frame import Frame
from tea_perception.report.overlay import shrunk

_DEPTH_SIDE_PX = 700
_FAR_AND_NEAR_GREY = (15, 190)
_HOLE_BGR = (30, 20, 130)
_TILE_SIDE_PX = 112
_JPEG_BLOCK_PX = 16
_SHEET_WIDTH_PX = 2048


def jpeg_url(image: Array, max_bytes: int, quality: int = 82) -> str:
    """A picture that does not fit loses quality first, then resolution."""
    while True:
        data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        if data.size * 4 / 3 <= max_bytes:
            return "data:image/jpeg;base64," + base64.b64encode(data.tobytes()).decode()
        if quality > 60:
            quality -= 20
        else:
            image = shrunk(image, max(image.shape[:2]) * 2 // 3)


def depth_picture(frame: Frame) -> tuple[Array, list[float] | None]:
    """Near is bright and holes are red. Also the metres at the two ends of the scale."""
    height, width = frame.color.shape[:2]
    step = math.ceil(max(height, width) / _DEPTH_SIDE_PX)
    u, v = np.arange(width)[None, ::step], np.arange(height)[::step, None]
    depth_m = frame.depth_m_at(u, v)
    valid = np.isfinite(depth_m)
    picture = np.full((*depth_m.shape, 3), _HOLE_BGR, np.uint8)
    if not valid.any():
        return picture, None
    near_m, far_m = np.percentile(depth_m[valid][::17], [1, 90]).tolist()
    # Inverse depth spends the greys on the canopy, not on the ground behind it.
    ends = (1 / (far_m + 1e-3), 1 / near_m)
    greys = np.interp(1 / depth_m, ends, _FAR_AND_NEAR_GREY)
    np.copyto(picture, np.nan_to_num(greys).astype(np.uint8)[..., None], where=valid[..., None])
    return picture, [round(near_m, 2), round(far_m, 2)]


def contact_sheet(tiles: list[Array]) -> tuple[Array, list[list[int]]]:
    """Many small pictures as one, which encodes far faster, and each one's x, y, width, height."""
    tiles = [shrunk(tile, _TILE_SIDE_PX) for tile in tiles]
    places = []
    x = y = bottom = 0
    for tile in tiles:
        height, width = tile.shape[:2]
        if x + width > _SHEET_WIDTH_PX:
            x, y = 0, bottom
        places.append([x, y, width, height])
        x += _whole_blocks(width)
        bottom = max(bottom, y + _whole_blocks(height))
    sheet = np.zeros((max(bottom, 1), _SHEET_WIDTH_PX if y else max(x, 1), 3), np.uint8)
    for tile, (x, y, width, height) in zip(tiles, places, strict=True):
        sheet[y : y + height, x : x + width] = tile
    return sheet, places


def _whole_blocks(length_px: int) -> int:
    """Tiles start on JPEG blocks, so that none bleeds into its neighbour."""
    return math.ceil(length_px / _JPEG_BLOCK_PX) * _JPEG_BLOCK_PX
