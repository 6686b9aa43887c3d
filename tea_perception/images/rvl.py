"""The RVL depth codec: runs of zeros, and runs of differences, as numbers made of nibbles."""

import struct

import numpy as np

from tea_perception.batch import Array
from tea_perception.errors import BadFrame
from tea_perception.images.packed import check_size

_SIZE = struct.Struct("<II")
_MAX_NIBBLES_PER_NUMBER = 10
# Six nibbles for a difference, and at worst a run of its own for each pixel.
_MAX_BYTES_PER_PIXEL = 4


def decode_rvl(data: Array) -> Array:
    """16-bit pixels. Nothing is allocated for them until the runs fill the stated size exactly."""
    if len(data) < _SIZE.size + 4:
        raise _damaged()
    columns, rows = _SIZE.unpack_from(data.data)
    check_size(columns, rows, "The RVL depth image")
    words = data[_SIZE.size : len(data) // 4 * 4].reshape(-1, 4)
    if words.size > _MAX_BYTES_PER_PIXEL * columns * rows + 4:
        raise _damaged()
    numbers = _numbers(words)
    run_starts, end = _find_runs(numbers, columns * rows)

    counts_at = np.column_stack([run_starts, run_starts + 1]).ravel()
    zigzags = np.delete(numbers[:end], counts_at)
    differences = ((zigzags >> 1) ^ -(zigzags & 1)).astype(np.uint16)
    has_depth = np.repeat(np.tile([False, True], len(run_starts)), numbers[counts_at])
    pixels = np.zeros(columns * rows, np.uint16)
    pixels[has_depth] = np.cumsum(differences, dtype=np.uint16)
    return pixels.reshape(rows, columns)


def _numbers(words: Array) -> Array:
    high_first = words[:, ::-1]
    nibbles = np.stack([high_first >> 4, high_first & 15], -1).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths = np.diff(ends, prepend=-1)
    if not len(ends) or lengths.max() > _MAX_NIBBLES_PER_NUMBER:
        raise _damaged()
    numbers = nibbles[ends].astype(np.int32)
    longer, back = np.flatnonzero(lengths > 1), 1
    while len(longer):
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
        back += 1
        longer = longer[lengths[longer] > back]
    return numbers


def _find_runs(numbers: Array, pixel_count: int) -> tuple[Array, int]:
    """Each run says where the next begins, so this loop over runs is the one serial step."""
    values, starts, at, left = numbers.data, [], 0, pixel_count
    while left > 0 and at + 1 < len(values):
        zeros, filled = values[at], values[at + 1]
        if not zeros + filled:
            break
        starts.append(at)
        left -= zeros + filled
        at += 2 + filled
    # Only the padding of the last word may be left over.
    if left or not 0 <= len(values) - at < 8:
        raise _damaged()
    return np.array(starts), at


def _damaged() -> BadFrame:
    return BadFrame(
        "bad_image",
        "The RVL depth image is cut short, or its size disagrees with its data; record it again.",
    )
