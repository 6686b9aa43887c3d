"""Photos on disk, under any file name."""

import struct
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from tea_perception.batch import Array
from tea_perception.errors import BadFrame, InputError
from tea_perception.folders import unreadable, visible_entries
from tea_perception.images.packed import AS_COLOR, read_header, unpack

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")
_ORIENTATION_TAG = 0x0112
# For each EXIF orientation: whether to transpose, then the axes to flip.
_UPRIGHT = {
    2: (False, (1,)),
    3: (False, (0, 1)),
    4: (False, (0,)),
    5: (True, ()),
    6: (True, (1,)),
    7: (True, (0, 1)),
    8: (True, (0,)),
}


def find_photos(path: Path) -> list[Path]:
    """The file itself, or the photos in a folder and its subfolders, in natural order."""
    if path.is_file():
        return [path]
    photos = _photos_under(path)
    if not photos:
        raise InputError(
            f"{path} holds no photos; name an image or a folder of {', '.join(PHOTO_SUFFIXES)} "
            "files."
        )
    return photos


def read_photo(path: Path) -> Array:
    """8-bit BGR, turned upright as its EXIF data asks."""
    pixels, header = read_image(path, AS_COLOR)
    transposed, flipped = _turn_of(header)
    return np.ascontiguousarray(np.flip(pixels.swapaxes(0, 1) if transposed else pixels, flipped))


def photo_size(path: Path) -> tuple[int, int]:
    """The width and height that `read_photo` gives, from the header alone."""
    try:
        with path.open("rb") as file:
            header = read_header(file, str(path))
    except OSError as error:
        raise _unreadable(path, error) from None
    if header.format == "TIFF":  # OpenCV turns these by itself, and only some Pillows do.
        height, width = read_photo(path).shape[:2]
        return width, height
    return (header.height, header.width) if _turn_of(header)[0] else header.size


def read_image(path: Path, flags: int) -> tuple[Array, Image.Image]:
    """The pixels as the sensor saw them, and the file's header."""
    try:
        with path.open("rb") as file:
            read_header(file, str(path))  # so that a huge or foreign file is never read whole
        return unpack(path.read_bytes(), flags, str(path))
    except OSError as error:
        raise _unreadable(path, error) from None


def write_image(path: Path, image: Array, jpeg_quality: int = 95) -> None:
    """In the format that the suffix names."""
    is_jpeg = path.suffix.lower() in (".jpg", ".jpeg")
    options = [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality] if is_jpeg else []
    path.write_bytes(cv2.imencode(path.suffix, image, options)[1].tobytes())


def _photos_under(folder: Path) -> list[Path]:
    photos = []
    for entry in visible_entries(folder):
        if entry.is_dir() and not folder.resolve().is_relative_to(entry.resolve()):
            photos += _photos_under(entry)
        elif entry.suffix.lower() in PHOTO_SUFFIXES and entry.is_file():
            photos.append(entry)
    return photos


def _turn_of(header: Image.Image) -> tuple[bool, tuple[int, ...]]:
    exif = Image.Exif()
    try:
        exif.load(header.info.get("exif", b""))
        return _UPRIGHT.get(exif.get(_ORIENTATION_TAG, 1), (False, ()))
    except (SyntaxError, ValueError, struct.error):  # Viewers ignore damaged EXIF data too.
        return False, ()


def _unreadable(path: Path, error: OSError) -> BadFrame:
    return BadFrame("unreadable", str(unreadable(path, error)))
