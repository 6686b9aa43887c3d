"""Bounded decompression that keeps what it can of damaged data."""

import bz2
import io
from collections.abc import Iterator
from typing import Any, BinaryIO

import lz4.frame
import numpy as np
import zstandard

#: The most that one message or chunk may hold: twice the largest image.
MAX_BYTES = 512 * 2**20
_STEP_BYTES = 2**17
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_ZSTD_HEADER_BYTES = 18


class Damaged(Exception):
    """Bytes that are missing, or that their format does not allow."""


def is_zstd(data: bytes | memoryview) -> bool:
    return data[:4] == _ZSTD_MAGIC


def new_buffer(size: int) -> memoryview:
    """Not zeroed, so that each byte is written once."""
    if size > MAX_BYTES:
        raise Damaged
    return np.empty(size, np.uint8).data


def unpacked(data: memoryview, compression: str, size: int | None = None) -> memoryview:
    """The first `size` bytes, or as many as there are in data that is cut short."""
    if size is None:
        size = _stated_size(data)
    buffer, filled = new_buffer(size), 0
    # Zstandard is fastest in one step. The others lose the step in which their data stops.
    step = size if compression == "zstd" else _STEP_BYTES
    try:
        with _reader(data, compression) as reader:
            while filled < size and (count := reader.readinto(buffer[filled : filled + step])):
                filled += count
    except EOFError:
        pass  # Data that merely stops is sound up to there.
    except (zstandard.ZstdError, RuntimeError, OSError):
        raise Damaged from None
    return buffer[:filled]


def unpacked_pieces(file: BinaryIO) -> Iterator[bytes]:
    """A whole Zstandard file, up to any damage."""
    reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    try:
        while piece := reader.read(_STEP_BYTES):
            yield piece
    except zstandard.ZstdError:
        return


def _stated_size(data: memoryview) -> int:
    try:
        size = zstandard.frame_content_size(bytes(data[:_ZSTD_HEADER_BYTES]))
    except zstandard.ZstdError:
        raise Damaged from None
    return size if size >= 0 else MAX_BYTES


def _reader(data: memoryview, compression: str) -> Any:
    if compression == "zstd":
        return zstandard.ZstdDecompressor().stream_reader(data, read_size=len(data) or 1)
    if compression == "lz4":
        return lz4.frame.open(io.BytesIO(data))
    if compression == "bz2":
        return bz2.open(io.BytesIO(data))
    raise Damaged
