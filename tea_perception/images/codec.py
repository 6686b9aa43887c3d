"""`Image` and `CompressedImage` messages of rosbags or rclpy, to and from arrays.

`rosbags-image` will not do: it ignores padded rows, and reads no compressed depth.
"""

import math
import struct
from typing import Any

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.errors import BadFrame
from tea_perception.images.packed import AS_COLOR, AS_STORED, check_size, unpack
from tea_perception.images.rvl import decode_rvl

#: Channels, and the conversion to BGR or BGRA where one is needed.
COLOR_ENCODINGS: dict[str, tuple[int, int | None]] = {
    "bgr8": (3, None),
    "bgra8": (4, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "8UC3": (3, None),
    "8UC4": (4, None),
    "mono8": (1, cv2.COLOR_GRAY2BGR),
    "yuv422": (2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUY2),
}
#: 16-bit depth is in millimetres, and 32-bit depth in metres.
DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_DEPTH_HEADER = struct.Struct("<iff")


def encoding_of(message: Any) -> str:
    """For a compressed image, the encoding before compression; it may be unstated."""
    if not _is_compressed(message):
        return str(message.encoding)
    encoding, separator, _ = str(message.format).partition(";")
    return encoding.strip() if separator else ""


def decode_color(message: Any) -> Array:
    """BGR or BGRA. It shares the message's memory where the encoding allows."""
    encoding, name = encoding_of(message), "The colour image"
    if _is_compressed(message):
        if encoding in DEPTH_ENCODINGS or encoding.startswith("bayer"):
            raise _unknown(name, encoding, COLOR_ENCODINGS)
        return unpack(_bytes_of(message).tobytes(), AS_COLOR, f"{name} ('{message.format}')")[0]
    if encoding not in COLOR_ENCODINGS:
        raise _unknown(name, encoding, COLOR_ENCODINGS)
    channels, conversion = COLOR_ENCODINGS[encoding]
    pixels = _rows_of(message, channels, name).reshape(message.height, message.width, channels)
    if channels == 2 and message.width % 2:
        raise BadFrame("bad_image", f"{name} is '{encoding}' of odd width; check its publisher.")
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def decode_depth(message: Any) -> Array:
    """uint16 millimetres or float32 metres, as the encoding says."""
    encoding, name = encoding_of(message), "The depth image"
    if _is_compressed(message):
        return _decode_compressed_depth(message, encoding, f"{name} ('{message.format}')")
    if encoding not in DEPTH_ENCODINGS:
        raise _unknown(name, encoding, DEPTH_ENCODINGS)
    native = np.dtype(DEPTH_ENCODINGS[encoding])
    stored = native.newbyteorder(">" if message.is_bigendian else "<")
    return np.require(_rows_of(message, native.itemsize, name).view(stored), native, "A")


def checked_depth(pixels: Array, name: str) -> Array:
    if pixels.ndim != 2 or pixels.dtype not in (np.uint16, np.float32):
        raise BadFrame(
            "bad_depth",
            f"{name} is a picture, not a measurement; store depth as one channel of 16-bit "
            "millimetres or 32-bit metres, never as JPEG.",
        )
    return pixels


def image_fields(image: Array) -> dict[str, Any]:
    """Every field of an `Image` but its header, for BGR, BGRA or depth. `data` is flat uint8."""
    if image.ndim == 2:
        encoding = {"uint8": "mono8", "uint16": "16UC1", "float32": "32FC1"}[image.dtype.name]
    else:
        encoding = {3: "bgr8", 4: "bgra8"}[image.shape[2]]
    data = np.ascontiguousarray(image, image.dtype.newbyteorder("<")).reshape(-1).view(np.uint8)
    height, width = image.shape[:2]
    return {
        "height": height,
        "width": width,
        "encoding": encoding,
        "is_bigendian": 0,
        "step": len(data) // height,
        "data": data,
    }


def _is_compressed(message: Any) -> bool:
    return hasattr(message, "format")


def _bytes_of(message: Any) -> Array:
    return np.frombuffer(message.data, np.uint8)


def _rows_of(message: Any, bytes_per_pixel: int, name: str) -> Array:
    width, height, step, data = message.width, message.height, message.step, _bytes_of(message)
    check_size(width, height, name)
    if step < width * bytes_per_pixel or len(data) != step * height:
        raise BadFrame(
            "bad_image",
            f"{name} says {width} x {height} '{message.encoding}' with rows of {step} bytes, "
            f"which disagrees with its {len(data)} bytes of data; check its publisher.",
        )
    return np.ascontiguousarray(data.reshape(height, step)[:, : width * bytes_per_pixel])


def _decode_compressed_depth(message: Any, encoding: str, name: str) -> Array:
    data, words = _bytes_of(message), message.format.replace(";", " ").split()
    if "compressedDepth" not in words:
        return checked_depth(unpack(data.tobytes(), AS_STORED, name)[0], name)
    if encoding not in DEPTH_ENCODINGS:
        raise _unknown(name, encoding, DEPTH_ENCODINGS)
    payload = data[_DEPTH_HEADER.size :]
    if "rvl" in words:
        stored = decode_rvl(payload)
    else:
        stored = checked_depth(unpack(payload.tobytes(), AS_STORED, name)[0], name)
    if encoding != "32FC1":
        return stored
    _, scale, offset = _DEPTH_HEADER.unpack_from(data.data)
    if stored.dtype != np.uint16 or not (0 < scale < math.inf and math.isfinite(offset)):
        raise BadFrame("bad_image", f"{name} has a damaged header; record it again.")
    with np.errstate(divide="ignore", over="ignore"):
        metres_of = (scale / (np.arange(2**16) - offset)).astype(np.float32)
    metres_of[0] = np.nan
    return metres_of[stored]


def _unknown(name: str, encoding: str, known: dict[str, Any]) -> BadFrame:
    return BadFrame(
        "unknown_encoding",
        f"{name} has the unsupported encoding '{encoding}'; use one of {', '.join(known)}.",
    )
