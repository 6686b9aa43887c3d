"""Small camera messages, and real bags of every kind to hold them."""

import hashlib
import struct
from contextlib import closing
from types import SimpleNamespace

import cv2
import numpy as np
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2

from tea_perception.errors import BadFrame
from tea_perception.frame import OPTICAL_FRAME, Intrinsics
from tea_perception.geometry import transform_from
from tea_perception.images.codec import image_fields
from tea_perception.inputs import open_source
from tea_perception.settings import Settings
from tea_perception.sources.bag_writing import (
    COLOR_TOPIC,
    DEPTH_TOPIC,
    INFO_TOPIC,
    header,
    make,
    tf_message,
)
from tea_perception.sources.bags.messages import typestore
from tea_perception.sources.camera_info import camera_info_fields

CAMERA = Intrinsics(64, 48, 60.0, 60.0, 31.5, 23.5)
START_NS, PERIOD_NS, MS = 1_700_000_000 * 10**9, 10**8, 10**6


def stamp(index):
    return START_NS + round(index * PERIOD_NS)


def image(pixels, stamp_ns=START_NS, frame_id=OPTICAL_FRAME, **changes):
    fields = image_fields(pixels) | changes
    return make("sensor_msgs/msg/Image", header=header(stamp_ns, frame_id), **fields)


def compressed(format, data, stamp_ns=START_NS):
    fields = {"format": format, "data": np.frombuffer(data, np.uint8)}
    return make("sensor_msgs/msg/CompressedImage", header=header(stamp_ns, OPTICAL_FRAME), **fields)


def info(camera=CAMERA, stamp_ns=START_NS, frame_id=OPTICAL_FRAME, **changes):
    fields = camera_info_fields(camera) | changes
    return make("sensor_msgs/msg/CameraInfo", header=header(stamp_ns, frame_id), **fields)


def encoded(suffix, pixels):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def rvl(pixels):
    """The plain, serial encoding of Wilson's paper."""
    nibbles, previous, at, flat = [], 0, 0, pixels.astype(np.int16).ravel().tolist()

    def put(number):
        while number > 7:
            nibbles.append(number & 7 | 8)
            number >>= 3
        nibbles.append(number)

    def run_end(start, filled):
        return next((i for i in range(start, len(flat)) if bool(flat[i]) != filled), len(flat))

    while at < len(flat):
        first = run_end(at, False)
        end = run_end(first, True)
        put(first - at)
        put(end - first)
        for value in flat[first:end]:
            put(2 * (value - previous) if value >= previous else 2 * (previous - value) - 1)
            previous = value
        at = end
    digits = "".join(f"{nibble:x}" for nibble in nibbles) + "0" * (-len(nibbles) % 8)
    words = np.frombuffer(bytes.fromhex(digits), ">u4").astype("<u4")
    return struct.pack("<II", *pixels.shape[::-1]) + words.tobytes()


def compressed_depth(depth, codec, stamp_ns=START_NS):
    encoding, scale, offset = "16UC1", np.nan, np.nan
    if depth.dtype == np.float32:
        encoding, scale, offset = "32FC1", 10100, -1009
        usable = (depth > 0) & (depth < 10)
        depth = np.where(usable, scale / np.where(usable, depth, 1) + offset, 0).astype(np.uint16)
    payload = rvl(depth) if codec == "rvl" else encoded(".png", depth)
    data = struct.pack("<iff", 0, scale, offset) + payload
    return compressed(f"{encoding}; compressedDepth {codec}".strip(), data, stamp_ns)


def numbered(count, frame_id=OPTICAL_FRAME, late_ns=0, camera=CAMERA):
    """(topic, log time, message). Frame n has n in its first colour pixel, and 400 + n mm depth."""
    entries, shape = [], (camera.height, camera.width)
    for n in range(count):
        color = np.random.default_rng(n).integers(1, 256, (*shape, 3), np.uint8)
        color[0, 0] = n
        depth, at = np.full(shape, 400 + n, np.uint16), stamp(n)
        entries += [
            (INFO_TOPIC, at, info(camera, at, frame_id)),
            (COLOR_TOPIC, at, image(color, at, frame_id)),
            (DEPTH_TOPIC, at + late_ns, image(depth, at + late_ns, frame_id)),
        ]
    return entries


def numbers(items):
    """Each frame's number, having checked that the depth is its own, or its fault's reason."""
    for item in items:
        assert isinstance(item, BadFrame) or item.depth[0, 0] == 400 + int(item.color[0, 0, 0])
    return [i.reason if isinstance(i, BadFrame) else int(i.color[0, 0, 0]) for i in items]


def shifted(x=0.0, z=0.0, yaw=0.0):
    return transform_from((x, 0, z), (0, 0, np.sin(yaw / 2), np.cos(yaw / 2)))


def tf(stamp_ns, parent, child, matrix, topic="/tf", log_ns=None):
    return topic, log_ns or stamp_ns, tf_message(stamp_ns, (parent, child, matrix))


def by_log_time(entries):
    return sorted(entries, key=lambda entry: entry[1])


def write_mcap(path, entries, **options):
    """By the format's own library, so that our reader meets another writer."""
    with path.open("wb") as file:
        writer, channels = McapWriter(file, **{"chunk_size": 40_000} | options), {}
        writer.start("ros2")
        for topic, log_ns, message in entries:
            kind = getattr(message, "__msgtype__", None)
            if topic not in channels:
                schema = writer.register_schema(kind, "ros2msg", b"")
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            data = bytes(typestore().serialize_cdr(message, kind)) if kind else message
            writer.add_message(channels[topic], log_ns, data, log_ns)
        writer.finish()
    return path


def write_rosbag2(folder, entries, storage="SQLITE3", mode="NONE"):
    writer = rosbag2.Writer(folder, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    _fill(writer, entries, typestore(), typestore().serialize_cdr)
    return folder


def write_ros1(path, entries, compression=None):
    writer, store = rosbag1.Writer(path), typestore(ros1=True)
    writer.chunk_threshold = 40_000
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    _fill(writer, entries, store, lambda m, kind: store.serialize_ros1(_as_ros1(m), kind))
    return path


def _as_ros1(value):
    if isinstance(value, list):
        return list(map(_as_ros1, value))
    if not hasattr(value, "__msgtype__"):
        return value
    names = {name: name.upper() if name in "dkrp" else name for name in vars(value)}
    return SimpleNamespace(seq=0, **{new: _as_ros1(getattr(value, n)) for n, new in names.items()})


def _fill(writer, entries, store, serialize):
    connections = {}
    with writer:
        for topic, log_ns, message in entries:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], log_ns, serialize(message, kind))


def read(path, start_s=None, end_s=None, every=1, **settings):
    """The items, and the closed source."""
    source = open_source(Settings(source=str(path), **settings), start_s, end_s, every)
    with closing(source):
        return list(source), source


def fingerprint(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    digests = [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]
    return dict(zip(files, digests, strict=True))
