import array
import struct
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support.sources import compressed, compressed_depth, encoded, image, rvl

from tea_perception.errors import BadFrame
from tea_perception.images.codec import (
    COLOR_ENCODINGS,
    DEPTH_ENCODINGS,
    decode_color,
    decode_depth,
)

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
sides = st.integers(1, 9)
colors = arrays(np.uint8, st.tuples(sides, sides, st.just(3)))
millimetres = arrays(
    np.uint16, st.tuples(sides, sides), elements=st.just(0) | st.integers(0, 65535)
)
metres = arrays(np.float32, st.tuples(sides, sides))


def padded(pixels, padding, **changes):
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=77)
    return image(pixels, step=rows.shape[1], data=rows.ravel(), **changes)


@seeded
@given(colors, st.sampled_from(["bgr8", "8UC3", "rgb8", "bgra8", "rgba8"]), st.integers(0, 5))
def test_colour_comes_back_as_bgr(bgr, encoding, padding):
    pixels = bgr[..., ::-1] if encoding.startswith("rgb") else bgr
    pixels = np.dstack([pixels, bgr[..., :1]]) if "a" in encoding else pixels
    assert np.array_equal(decode_color(padded(pixels, padding, encoding=encoding))[..., :3], bgr)


@seeded
@given(millimetres | metres, st.booleans(), st.integers(0, 5))
def test_depth_survives_padding_and_byte_order(depth, big, padding):
    message = padded(depth.byteswap() if big else depth, padding, is_bigendian=int(big))
    decoded = decode_depth(message)
    assert decoded.dtype == depth.dtype
    assert decoded.tobytes() == depth.tobytes()


@seeded
@given(millimetres, st.sampled_from(["rvl", "png", ""]))
def test_compressed_millimetres_are_exact(depth, codec):
    assert np.array_equal(decode_depth(compressed_depth(depth, codec)), depth)


@pytest.mark.parametrize("codec", ["rvl", "png"])
def test_compressed_metres_keep_their_holes(codec):
    depth = np.array([[0.3, 0.45, 1.0, np.nan, np.inf]], np.float32)
    expected = [[0.3, 0.45, 1.0, np.nan, np.nan]]
    np.testing.assert_allclose(decode_depth(compressed_depth(depth, codec)), expected, atol=1e-4)


def test_rvl_by_hand():
    # One zero, two values, +5 (10 = 0xA, 0x1), -1 (1); then one zero and no value.
    data = bytes(12) + struct.pack("<III", 2, 2, 0x12A11100)
    decoded = decode_depth(compressed("16UC1; compressedDepth rvl", data))
    assert decoded.tolist() == [[0, 5], [4, 0]]


@seeded
@given(millimetres, st.sampled_from(["rvl", "png"]), st.data())
def test_depth_cut_short_is_refused(depth, codec, data):
    message = compressed_depth(depth, codec)
    message.data = message.data[: data.draw(st.integers(0, len(message.data) - 5))]
    with pytest.raises(BadFrame):
        decode_depth(message)


@seeded
@given(sides, sides, st.binary(max_size=60))
def test_any_rvl_bytes_give_the_stated_size_or_a_bad_frame(columns, rows, noise):
    data = bytes(12) + struct.pack("<II", columns, rows) + noise
    with suppress(BadFrame):
        assert decode_depth(compressed("16UC1; compressedDepth rvl", data)).shape == (rows, columns)


@seeded
@given(st.sampled_from([*COLOR_ENCODINGS, *DEPTH_ENCODINGS]), *[st.integers(0, 9)] * 4)
def test_any_header_gives_the_stated_size_or_a_bad_frame(encoding, width, height, step, rows):
    fields = {"width": width, "height": height, "step": step * 3, "encoding": encoding}
    message = image(np.zeros((1, 1), np.uint8), data=np.zeros(step * 3 * rows, np.uint8), **fields)
    with suppress(BadFrame):
        decoded = (decode_depth if encoding in DEPTH_ENCODINGS else decode_color)(message)
        assert decoded.shape[:2] == (height, width) == (rows, width)


@pytest.mark.parametrize(
    ("encoding", "pair"), [("yuv422", [90, 81, 240, 81]), ("yuv422_yuy2", [81, 90, 81, 240])]
)
def test_yuv_red_is_red(encoding, pair):
    message = image(np.array([pair], np.uint8), width=2, encoding=encoding)
    np.testing.assert_allclose(decode_color(message), [[[0, 0, 255]] * 2], atol=2)


@pytest.mark.parametrize("format", ["rgb8; jpeg compressed bgr8", "png", "", "bgra8; tiff"])
def test_compressed_colour_is_bgr_whatever_the_format_says(format):
    bgr = np.full((16, 16, 3), (200, 100, 10), np.uint8)
    suffix = ".tiff" if "tiff" in format else ".png" if "png" in format else ".jpg"
    np.testing.assert_allclose(decode_color(compressed(format, encoded(suffix, bgr))), bgr, atol=2)


def test_a_jpeg_cut_short_is_not_painted_grey():
    data = encoded(".jpg", np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8))
    with pytest.raises(BadFrame, match="cut short"):
        decode_color(compressed("jpeg", data[:-500]))


def test_raw_pixels_of_an_rclpy_message_are_not_copied():
    message = image(np.ones((4, 4, 4), np.uint8))
    message.data = array.array("B", message.data)
    assert np.shares_memory(decode_color(message), np.frombuffer(message.data, np.uint8))


def test_unknown_encodings_are_named():
    with pytest.raises(BadFrame, match="'nv21'"):
        decode_color(image(np.zeros((2, 2), np.uint8), encoding="nv21"))
    with pytest.raises(BadFrame, match="'mono8'"):
        decode_depth(image(np.zeros((2, 2), np.uint8)))
    with pytest.raises(BadFrame, match="never as JPEG"):
        decode_depth(compressed("16UC1; jpeg", encoded(".jpg", np.zeros((8, 8), np.uint8))))


def test_huge_images_are_refused_before_decoding(monkeypatch):
    jpeg = bytearray(encoded(".jpg", np.zeros((8, 8, 3), np.uint8)))
    monkeypatch.delattr(cv2, "imdecode")
    for side in (8001, 60000):
        struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, side, side)
        with pytest.raises(BadFrame, match="64 megapixels"):
            decode_color(compressed("jpeg", bytes(jpeg)))
    with pytest.raises(BadFrame, match="64 megapixels"):
        decode_color(image(np.zeros((1, 1, 3), np.uint8), width=9000, height=9000))
    lying = bytes(12) + struct.pack("<II", 2**31, 2**31) + rvl(np.ones((2, 2)))[8:]
    with pytest.raises(BadFrame, match="64 megapixels"):
        decode_depth(compressed("16UC1; compressedDepth rvl", lying))
