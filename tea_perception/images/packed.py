"""JPEG, PNG and the like, checked by their header before any pixel is decoded."""

import io
import warnings
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image

from tea_perception.batch import Array
from tea_perception.errors import BadFrame

MAX_PIXELS = 64_000_000
AS_COLOR = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
AS_STORED = cv2.IMREAD_UNCHANGED
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
_END_MARKS = {"JPEG": b"\xff\xd9", "MPO": b"\xff\xd9", "PNG": b"IEND"}

# Our limit is lower than Pillow's, and has a message of its own.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def check_size(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise _too_large(f"{name} is {width} x {height} pixels,")
    if width <= 0 or height <= 0:
        raise BadFrame("bad_image", f"{name} is empty ({width} x {height}); check its source.")


def read_header(file: BinaryIO, name: str) -> Image.Image:
    try:
        header = Image.open(file, formats=_FORMATS)
    except Image.DecompressionBombError:
        raise _too_large(f"{name} is") from None
    except (OSError, ValueError):
        raise BadFrame(
            "bad_image",
            f"{name} is not a readable JPEG, PNG, TIFF, BMP or WebP image; save it as one.",
        ) from None
    check_size(*header.size, name)
    return header


def unpack(data: bytes, flags: int, name: str) -> tuple[Array, Image.Image]:
    """The pixels and the header. `name` starts the sentence of an error."""
    file = io.BytesIO(data)
    header = read_header(file, name)
    pixels = None
    # OpenCV would paint the missing part of a JPEG grey.
    if data.rfind(_END_MARKS.get(header.format or "", b""), file.tell()) >= 0:
        try:
            pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
        except cv2.error:
            pixels = None
    if pixels is None:
        raise BadFrame("bad_image", f"{name} is cut short or damaged; copy or record it again.")
    return pixels, header


def _too_large(start: str) -> BadFrame:
    return BadFrame(
        "too_large", f"{start} over the limit of {MAX_PIXELS // 10**6} megapixels; scale it down."
    )
