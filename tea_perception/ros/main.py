"""The executables of `ros2 run tea_perception ...`."""

import sys

from tea_perception.errors import InputError
from tea_perception.ros.environment import require
from tea_perception.ros.stopping import stop_on_signals


def all_nodes() -> int:
    return _run(None)


def zed_camera() -> int:
    return _run("zed_camera")


def detection() -> int:
    return _run("detection")


def picking() -> int:
    return _run("picking")


def _run(alone: str | None) -> int:
    try:
        with stop_on_signals() as stop:
            require("rclpy", "A node")
            from tea_perception.ros.graph import Graph

            with Graph(stop, sys.argv) as graph:
                graph.add_stages({}, alone)
                graph.run()
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    return 0
