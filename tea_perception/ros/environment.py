"""Process settings that large images need, and DDS kept to this computer. Imports no ROS."""

import ctypes
import importlib.util
import os
import platform
from collections.abc import Mapping

from tea_perception.errors import InputError
from tea_perception.resources import resource_path

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_TRANSPORT_VARIABLES = (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
# Without these, glibc maps and unmaps every image, and page faults triple the cost of a hop.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": 32 * 2**20, "MALLOC_TRIM_THRESHOLD_": 256 * 2**20}
_MALLOPT_OPTIONS = {"MALLOC_MMAP_THRESHOLD_": -3, "MALLOC_TRIM_THRESHOLD_": -1}


def transport_environment(environ: Mapping[str, str]) -> dict[str, str]:
    """The variables to add to `environ`; none where the user has made their own choice."""
    added = {name: str(size) for name, size in ALLOCATOR.items() if name not in environ}
    if not any(environ.get(name) for name in _TRANSPORT_VARIABLES):
        # The network profile's UDP transport would undo a localhost-only setting.
        local = environ.get("ROS_LOCALHOST_ONLY") == "1" or environ.get(
            "ROS_AUTOMATIC_DISCOVERY_RANGE"
        ) in ("LOCALHOST", "OFF")
        profile = resource_path("config/fastdds_local.xml" if local else "config/fastdds.xml")
        added |= dict.fromkeys(PROFILE_VARIABLES, str(profile))
    return added


def tune_transport() -> None:
    """Call this before the first node exists."""
    added = transport_environment(os.environ)
    os.environ.update(added)
    # glibc read its variables when the process started, so this process is told directly.
    if platform.libc_ver()[0] == "glibc":
        for name in added.keys() & ALLOCATOR.keys():
            ctypes.CDLL(None).mallopt(_MALLOPT_OPTIONS[name], ALLOCATOR[name])


def private_environment(domain_id: int | None = None) -> dict[str, str]:
    """Variables under which simulated poses reach no other computer and no robot's domain."""
    humble = os.environ.get("ROS_DISTRO") == "humble"
    local = {"ROS_LOCALHOST_ONLY": "1"} if humble else {}
    return local | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        # Domains 215 to 232 are valid, clear of Linux's ephemeral ports, and seldom chosen.
        "ROS_DOMAIN_ID": str(215 + os.getpid() % 18 if domain_id is None else domain_id),
    }


def installed(package: str) -> bool:
    return importlib.util.find_spec(package) is not None


def require(package: str, purpose: str) -> None:
    if installed(package):
        return
    remedy = (
        "source a ROS 2 installation, or run pip install '.[ros]' in the clone"
        if package == "rclpy"
        else "install it with ROS 2 itself, as the PyPI wheels lack it"
    )
    raise InputError(f"{purpose} needs the ROS 2 package {package}; {remedy}.")
