"""The settings' declarations as ROS parameters."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from tea_perception.errors import InputError
from tea_perception.settings import Settings
from tea_perception.settings.declaration import Declaration, declarations
from tea_perception.settings.loading import ROS_OWN, validated


def namespace_defaults(namespace: str) -> dict[str, str]:
    """Two cameras with one set of frame names would get each other's mount."""
    name = namespace.strip("/").replace("/", "_")
    return {"zed_name": f"{name}_camera"} if name else {}


class Parameters:
    """Every node accepts every setting, so that one file serves all, but shows only `names`.

    The node must have been made with `automatically_declare_parameters_from_overrides`.
    """

    def __init__(
        self,
        node: Node,
        names: Collection[str],
        given: Mapping[str, Any],
        is_configured: Callable[[], bool],
        on_change: Callable[[Settings], None],
    ) -> None:
        self._is_configured, self._on_change = is_configured, on_change
        self._given = dict(given)
        for name in node.get_parameters_by_prefix(""):
            if name.partition(".")[0] not in ROS_OWN:
                self._given[name] = node.get_parameter(name).value
                node.undeclare_parameter(name)
        self.settings = validated(self._given)
        self._declared = {each.name: each for each in declarations(Settings) if each.name in names}
        for name, declared in self._declared.items():
            value = getattr(self.settings, name)
            value = list(value) if declared.is_list else declared.type(value)
            node.declare_parameter(name, value, _descriptor(declared), ignore_override=True)
        node.add_on_set_parameters_callback(self._change)

    def _change(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {each.name: each.value for each in parameters if each.name in self._declared}
        try:
            settings = validated(self._given | changes)
            for name in changes:
                changed = getattr(settings, name) != getattr(self.settings, name)
                if changed and not self._declared[name].live and self._is_configured():
                    raise InputError(
                        f"The setting {name} cannot change while the node is configured; "
                        "deactivate and clean up the node first, or restart it."
                    )
            if self._is_configured():
                self._on_change(settings)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._given |= changes
        self.settings = settings
        return SetParametersResult(successful=True)


def _descriptor(declared: Declaration) -> ParameterDescriptor:
    when = "may change at any time" if declared.live else "may change only while unconfigured"
    # Dynamic typing lets a YAML `1` stand for 1.0; `validated` checks the type.
    descriptor = ParameterDescriptor(
        description=declared.description + (f" [{declared.unit}]" if declared.unit else ""),
        additional_constraints="; ".join(filter(None, [declared.allowed, when])),
        dynamic_typing=True,
    )
    low, high = declared.low, declared.high
    if low is not None and high is not None:
        if declared.type is float:
            float_range = FloatingPointRange(from_value=float(low), to_value=float(high))
            descriptor.floating_point_range = [float_range]
        elif declared.type is int:
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
    return descriptor
