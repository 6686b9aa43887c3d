"""Messages that stay in their file until they are needed."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from tea_perception.errors import BadFrame
from tea_perception.sources.bags.unpacking import Damaged, is_zstd, unpacked

TF_TYPE = "tf2_msgs/msg/TFMessage"
_HEADER_BYTES = 512
# Zstandard gives nothing of a block, which holds up to 128 KiB, until it has all of it.
_FIRST_BLOCK_BYTES = 132 * 1024


class Topic(NamedTuple):
    name: str
    type: str
    ros1: bool = False


def topic_of(name: str, type_name: str, serialization: str) -> Topic:
    """With the type's ROS 2 name, or one that matches nothing if we cannot read it."""
    if serialization not in ("cdr", "ros1"):
        return Topic(name, f"{type_name} as {serialization}")
    type_name = "tf2_msgs/TFMessage" if type_name == "tf/tfMessage" else type_name
    if type_name.count("/") == 1:
        type_name = type_name.replace("/", "/msg/")
    return Topic(name, type_name, serialization == "ros1")


@cache
def typestore(ros1: bool = False) -> Typestore:
    """The messages read here have the same layout in every distro."""
    if not ros1:
        return get_typestore(Stores.ROS2_HUMBLE)
    store = get_typestore(Stores.ROS1_NOETIC)
    if TF_TYPE not in store.types:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF_TYPE))
    return store


@dataclass(frozen=True, eq=False, slots=True)
class Stored:
    """`read(count)` gives the first bytes of the message. `log_ns` is when it was recorded."""

    topic: Topic
    log_ns: int
    size: int
    read: Callable[[int], memoryview]

    @property
    def is_packed(self) -> bool:
        """No CDR message starts like Zstandard data, so this needs no metadata."""
        try:
            return not self.topic.ros1 and is_zstd(self.read(min(self.size, 4)))
        except Damaged:
            return False

    def header(self) -> tuple[int, str]:
        """The stamp and frame id, without reading the rest. Raises `BadFrame`."""
        try:
            if self.is_packed:
                block = self.read(min(self.size, _FIRST_BLOCK_BYTES))
                start = unpacked(block, "zstd", _HEADER_BYTES)
            else:
                start = self.read(min(self.size, _HEADER_BYTES))
            # Four bytes come first: the sequence number in ROS 1, the byte order in CDR.
            order = "<" if self.topic.ros1 or start[1] else ">"
            sec, nanosec, length = struct.unpack_from(f"{order}iII", start, 4)
            frame_id = str(start[16 : 16 + length], "utf-8").rstrip("\0")
        except (Damaged, struct.error, IndexError, UnicodeDecodeError):
            raise self._damaged() from None
        return sec * 10**9 + nanosec, frame_id

    def load(self) -> Any:
        """Arrays in the message are views of the one buffer that is read. Raises `BadFrame`."""
        store = typestore(self.topic.ros1)
        try:
            data = self.read(self.size)
            if self.topic.ros1:
                return store.deserialize_ros1(data, self.topic.type)
            data = unpacked(data, "zstd") if is_zstd(data) else data
            return store.deserialize_cdr(data, self.topic.type)
        except (Damaged, SerdeError):
            raise self._damaged() from None

    def in_memory(self) -> "Stored":
        """A copy that outlasts its chunk and its file. Raises `BadFrame`."""
        try:
            data = memoryview(bytes(self.read(self.size)))
        except Damaged:
            raise self._damaged() from None
        return Stored(self.topic, self.log_ns, self.size, lambda count: data[:count])

    def _damaged(self) -> BadFrame:
        return BadFrame(
            "bad_message",
            f"A message on {self.topic.name} is cut short, or its size disagrees with its data; "
            "copy or record the bag again.",
        )
