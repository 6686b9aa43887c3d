"""Checks of the ROS installation and of DDS, from the environment alone."""

import shutil
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from tea_perception.doctor.check import Check
from tea_perception.doctor.software import installed_among
from tea_perception.resources import resource_path
from tea_perception.ros.environment import PROFILE_VARIABLES, transport_environment

_FULL_ROS = ("message_filters", "tf2_ros", "vision_msgs")
_FRAME_BYTES = 2**24  # an HD1080 colour and depth pair
_SHARED_MEMORY = Path("/dev/shm")
_RECEIVE_LIMIT = Path("/proc/sys/net/core/rmem_max")


def check_ros(environ: Mapping[str, str], needed: bool) -> Check:
    if not find_spec("rclpy"):
        sentence = (
            "There is no ROS 2, which the nodes need and replay does not; source an installation, "
            "or install the extra `ros`."
        )
        return Check("ros", "fail" if needed else "warn", sentence)
    wheels = installed_among(("ros-wheels-bootstrapper",))
    if wheels and "/opt/ros/" in environ.get("AMENT_PREFIX_PATH", ""):
        sentence = (
            "The ROS wheels from PyPI are mixed with a sourced ROS 2, whose libraries they hide; "
            "use a Python environment without the extra `ros`."
        )
        return Check("ros", "fail", sentence)
    if absent := [name for name in _FULL_ROS if not find_spec(name)]:
        sentence = (
            f"Without {', '.join(absent)}, there is no TF, no other camera and no split graph; "
            "for those, use a full ROS 2 and run rosdep (docs/install.md)."
        )
        return Check("ros", "fail" if needed else "warn", sentence)
    return Check("ros", "ok", f"ROS 2 {environ.get('ROS_DISTRO', '')}".strip())


def check_dds(environ: Mapping[str, str]) -> Check:
    domain = environ.get("ROS_DOMAIN_ID") or "0"
    if not domain.isdecimal() or int(domain) > 232:
        return Check("dds", "fail", f"ROS_DOMAIN_ID is '{domain}'; make it 0 to 232.")
    middleware = environ.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp"
    if "cyclonedds" in middleware and _RECEIVE_LIMIT.exists():
        if int(_RECEIVE_LIMIT.read_text()) < _FRAME_BYTES:
            sentence = (
                "Socket buffers are too small for images; run `sysctl net.core.rmem_max=2147483647`"
                " and set SocketReceiveBufferSize to 10MB in CYCLONEDDS_URI's file."
            )
            return Check("dds", "warn", sentence)
    elif "fastrtps" in middleware and (fault := _fast_dds_fault(environ)):
        return fault
    return Check("dds", "ok", f"{middleware} on domain {domain}")


def _fast_dds_fault(environ: Mapping[str, str]) -> Check | None:
    effective = {**environ, **transport_environment(environ)}
    profiles = {name: effective[name] for name in PROFILE_VARIABLES if effective.get(name)}
    if profiles and PROFILE_VARIABLES[0] not in profiles:
        sentence = (
            f"Humble and Jazzy ignore {PROFILE_VARIABLES[1]}; also set {PROFILE_VARIABLES[0]}."
        )
        return Check("dds", "warn", sentence)
    for name, path in profiles.items():
        try:
            sizes = ElementTree.parse(path).iterfind(".//{*}segment_size")
            segment_bytes = max((int(size.text or 0) for size in sizes), default=0)
        except (OSError, ElementTree.ParseError, ValueError) as error:
            return Check("dds", "fail", f"{name} is unreadable ({error}); mend or unset it.")
        if segment_bytes < _FRAME_BYTES:
            sentence = (
                f"'{path}' has no shared-memory segment that holds a frame, so images get lost; "
                f"copy the transport from {resource_path('config/fastdds.xml')}."
            )
            return Check("dds", "warn", sentence)
        # Each process takes a segment, and a split graph has three.
        if _SHARED_MEMORY.is_dir() and shutil.disk_usage(_SHARED_MEMORY).free < 3 * segment_bytes:
            sentence = (
                f"{_SHARED_MEMORY} has little room for images; run `fastdds shm clean`, or start "
                "the container with --ipc=host."
            )
            return Check("dds", "warn", sentence)
    return None
