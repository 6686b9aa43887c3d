"""What the launch files share."""

import json
import os
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from launch import LaunchDescription  # type: ignore[attr-defined]  # mypy finds our folder
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from tea_perception.errors import InputError
from tea_perception.resources import resource_path
from tea_perception.ros.environment import transport_environment
from tea_perception.settings import Settings
from tea_perception.settings.declaration import declarations
from tea_perception.settings.loading import read_parameters, validated

_COMMON_SETTINGS = (
    *("target_frame", "tracking_frame", "mount", "model", "method", "min_score"),
    *("provider", "autostart"),
)
_SWITCHES = {
    "split": (False, "Run the three nodes as three processes."),
    "detector": (True, "false leaves `detections` to your own detector, and implies split."),
    "use_sim_time": (False, "Follow /clock, as `ros2 bag play --clock` publishes it."),
    "rviz": (False, "Open RViz with the shipped layout."),
}
_DECLARED = {declared.name: declared for declared in declarations(Settings)}


def describe_graph(
    source: str | DeclareLaunchArgument,
    settings: tuple[str, ...],
    defaults: Mapping[str, Any] | None = None,
    respawn: bool = False,
) -> LaunchDescription:
    """`settings` are listed by --show-args; any other setting works as an argument too."""
    presets = sorted(path.stem for path in resource_path("config/presets").glob("*.yaml"))
    switches = {**_SWITCHES, "respawn": (respawn, "Restart a process that ends.")}
    arguments = [
        *([] if isinstance(source, str) else [source]),
        DeclareLaunchArgument("namespace", default_value="", description="One for each camera."),
        DeclareLaunchArgument(
            "preset", default_value="none", choices=["none", *presets], description="A camera."
        ),
        DeclareLaunchArgument(
            "params", default_value="", description="A parameter file; it overrides the preset."
        ),
        *(
            DeclareLaunchArgument(
                name, default_value=str(on).lower(), choices=["true", "false"], description=text
            )
            for name, (on, text) in switches.items()
        ),
        *(
            DeclareLaunchArgument(name, default_value="", description=_DECLARED[name].description)
            for name in (*settings, *_COMMON_SETTINGS)
        ),
    ]

    def processes(context: Any) -> list[Node]:
        given = context.launch_configurations
        values = {**(defaults or {}), **_chosen_values(given)}
        values["source"] = source if isinstance(source, str) else given[source.name]
        return _processes(given, values)

    return LaunchDescription([*arguments, OpaqueFunction(function=processes)])


def _chosen_values(given: Mapping[str, str]) -> dict[str, Any]:
    """Read here, so that a file means the same as under --params, whatever the namespace."""
    # The arguments of an enclosing launch file arrive too, so only a near miss can be refused.
    for name in given.keys() - _DECLARED.keys():
        for meant in get_close_matches(name, _DECLARED, n=1, cutoff=0.9):
            raise InputError(f"There is no setting '{name}'; did you mean {meant}?")
    values: dict[str, Any] = {}
    if given["preset"] != "none":
        values |= read_parameters(resource_path(f"config/presets/{given['preset']}.yaml"))
    if given["params"]:
        values |= read_parameters(Path(given["params"]).expanduser())
    return values | {name: given[name] for name in _DECLARED if given.get(name)}


def _processes(given: Mapping[str, str], values: Mapping[str, Any]) -> list[Node]:
    settings = validated(values)
    # As text, since launch would guess each value's type and cannot pass an empty list.
    parameters: dict[str, Any] = {
        name: ParameterValue(value if isinstance(value, str) else json.dumps(value), value_type=str)
        for name, value in values.items()
    }
    clock = {"use_sim_time": given["use_sim_time"] == "true"}
    if given["detector"] == "false":
        executables = ["zed_camera", "picking"]
    elif given["split"] == "true":
        executables = ["zed_camera", "detection", "picking"]
    else:
        executables = ["tea_perception"]
    common = {
        "namespace": given["namespace"] or None,
        "additional_env": transport_environment(os.environ),
        "output": "screen",
    }
    respawn = given["respawn"] == "true"
    nodes = [
        Node(
            package="tea_perception",
            executable=executable,
            parameters=[parameters, clock],
            respawn=respawn,
            respawn_delay=0.5,
            on_exit=None if respawn else Shutdown(),
            **common,
        )
        for executable in executables
    ]
    if given["rviz"] == "true":
        layout = ["-d", str(resource_path("config/tea_perception.rviz"))]
        if settings.target_frame:
            layout += ["-f", settings.target_frame]
        viewer = Node(
            package="rviz2", executable="rviz2", arguments=layout, parameters=[clock], **common
        )
        nodes.append(viewer)
    return nodes
