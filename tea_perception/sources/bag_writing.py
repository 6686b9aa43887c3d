"""Writes MCAP bags, with no ROS installed."""

import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags import interfaces, rosbag2
from rosbags.interfaces import Nodetype
from scipy.spatial.transform import Rotation

from tea_perception.batch import Array
from tea_perception.frame import Frame
from tea_perception.images.codec import image_fields
from tea_perception.sources.bags.messages import typestore
from tea_perception.sources.camera_info import camera_info_fields

COLOR_TOPIC = "/camera/color/image_rect"
DEPTH_TOPIC = "/camera/depth/image_rect"
INFO_TOPIC = "/camera/color/camera_info"
# Humble cannot read the QoS of version 9, while every later distro reads version 8.
_METADATA_VERSION: Any = 8
_NUMPY_NAMES = {"byte": "uint8", "char": "uint8"}


def make(type_name: str, **fields: Any) -> Any:
    """A message whose omitted fields are zero or empty. Lists of numbers become arrays."""
    described = dict(typestore().fielddefs[type_name][1])
    for name, (kind, detail) in described.items():
        fields[name] = _filled(kind, detail, fields.get(name))
    return typestore().types[type_name](**fields)


def header(stamp_ns: int, frame_id: str) -> Any:
    sec, nanosec = divmod(stamp_ns, 10**9)
    stamp = make("builtin_interfaces/msg/Time", sec=sec, nanosec=nanosec)
    return make("std_msgs/msg/Header", stamp=stamp, frame_id=frame_id)


def tf_message(stamp_ns: int, *links: tuple[str, str, Array]) -> Any:
    """Each link is (parent, child, parent_from_child)."""
    transforms = []
    for parent, child, matrix in links:
        xyz = dict(zip("xyz", matrix[:3, 3], strict=True))
        xyzw = dict(zip("xyzw", Rotation.from_matrix(matrix[:3, :3]).as_quat(), strict=True))
        transform = make(
            "geometry_msgs/msg/Transform",
            translation=make("geometry_msgs/msg/Vector3", **xyz),
            rotation=make("geometry_msgs/msg/Quaternion", **xyzw),
        )
        stamped = {"header": header(stamp_ns, parent), "child_frame_id": child}
        transforms.append(
            make("geometry_msgs/msg/TransformStamped", transform=transform, **stamped)
        )
    return make("tf2_msgs/msg/TFMessage", transforms=transforms)


class BagWriter:
    """A context manager. The file `path` appears on a clean exit, and not before.

    `with_metadata` puts a `metadata.yaml` beside it, which makes its folder a bag.
    """

    def __init__(self, path: Path, compressed: bool = False, with_metadata: bool = False) -> None:
        self._path, self._with_metadata = path, with_metadata
        self._scratch = tempfile.TemporaryDirectory(prefix=".unfinished-", dir=path.parent)
        self._folder = Path(self._scratch.name) / path.stem
        self._writer = rosbag2.Writer(
            self._folder, version=_METADATA_VERSION, storage_plugin=rosbag2.StoragePlugin.MCAP
        )
        if compressed:
            zstd = rosbag2.CompressionFormat.ZSTD
            self._writer.set_compression(rosbag2.CompressionMode.STORAGE, zstd)
        self._writer.open()
        self._connections: dict[str, interfaces.Connection] = {}

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, *fault: Any) -> None:
        with self._scratch:
            self._writer.__exit__(*fault)
            if fault[0] is None:
                (self._folder / f"{self._folder.name}.mcap").replace(self._path)
                if self._with_metadata:
                    self._writer.metapath.replace(self._path.with_name("metadata.yaml"))

    def write(self, topic: str, message: Any, log_ns: int) -> None:
        type_name = message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic,
                type_name,
                typestore=typestore(),
                offered_qos_profiles=[_qos(latched=topic.endswith("/tf_static"))],
            )
        data = typestore().serialize_cdr(message, type_name)
        self._writer.write(self._connections[topic], log_ns, data)

    def write_frame(self, frame: Frame) -> None:
        """On the contract's camera topics."""
        stamped = header(frame.stamp_ns, frame.frame_id)
        for topic, type_name, fields in (
            (INFO_TOPIC, "sensor_msgs/msg/CameraInfo", camera_info_fields(frame.intrinsics)),
            (COLOR_TOPIC, "sensor_msgs/msg/Image", image_fields(frame.color)),
            (DEPTH_TOPIC, "sensor_msgs/msg/Image", image_fields(frame.depth)),
        ):
            self.write(topic, make(type_name, header=stamped, **fields), frame.stamp_ns)


def _filled(kind: Nodetype, detail: Any, given: Any) -> Any:
    if kind in (Nodetype.ARRAY, Nodetype.SEQUENCE):
        (item_kind, item), length = detail
        if given is None:
            given = [_filled(item_kind, item, None)] * (length if kind == Nodetype.ARRAY else 0)
        if item_kind == Nodetype.NAME or item[0] == "string":
            return list(given)
        return np.asarray(given, _NUMPY_NAMES.get(item[0], item[0]))
    if given is not None:
        return given
    if kind == Nodetype.NAME:
        return make(detail)
    return "" if detail[0] == "string" else 0


@cache
def _qos(latched: bool) -> interfaces.Qos:
    unset, durability = interfaces.QosTime(0, 0), interfaces.QosDurability
    return interfaces.Qos(
        history=interfaces.QosHistory.KEEP_LAST,
        depth=10,
        reliability=interfaces.QosReliability.RELIABLE,
        durability=durability.TRANSIENT_LOCAL if latched else durability.VOLATILE,
        deadline=unset,
        lifespan=unset,
        liveliness=interfaces.QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=unset,
        avoid_ros_namespace_conventions=False,
    )
