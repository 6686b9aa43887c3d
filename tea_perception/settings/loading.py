"""From what users write to `Settings`. A wrong setting is refused by name, never repaired."""

import math
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tea_perception.errors import InputError
from tea_perception.settings import SETTINGS_VERSION, Settings
from tea_perception.settings.declaration import Declaration, declarations
from tea_perception.text_files import parse_yaml, read_yaml

_DECLARED = {declared.name: declared for declared in declarations(Settings)}
_OUR_NODES = ("**", "*", "tea_perception", "zed_camera", "detection", "picking")
# Every ROS node has these, and `ros2 param dump` writes them.
ROS_OWN = ("use_sim_time", "qos_overrides", "start_type_description_service")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_MAX_NAMESPACE_DEPTH = 8


def load_settings(
    params: Path | None = None, assignments: Iterable[str] | None = None, **overrides: Any
) -> Settings:
    """Defaults, then the file, then each NAME=VALUE, then the overrides that are not None."""
    values = read_parameters(params) if params else {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"'{assignment}' sets no value; write --set NAME=VALUE.")
        values[name.strip().removesuffix(":")] = value  # ROS users type NAME:=VALUE
    values.update({name: value for name, value in overrides.items() if value is not None})
    return validated(values)


def validated(values: Mapping[str, Any]) -> Settings:
    """Values may be text, as typed. Settings that are not given keep their defaults."""
    _refuse_newer_format(values)
    try:
        return Settings.model_validate({name: _typed(name, values[name]) for name in values})
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "value_error":
            raise InputError(str(fault["ctx"]["error"]).rstrip(".") + ".") from error
        name = str(fault["loc"][0])
        if fault["type"] in ("missing", "too_short", "too_long"):
            raise InputError(
                f"The setting {name} has the wrong number of values; give as many as it takes "
                f"({_DECLARED[name].description.rstrip('.')})."
            ) from error
        raise _wrong_value(_DECLARED[name], values[name]) from error


def read_parameters(path: Path) -> dict[str, Any]:
    """The settings that a ROS parameter file or a plain mapping gives, with their real types."""
    document = read_yaml(path, scalars_as_text=True)
    # An empty file is refused too: a failed copy must not switch a robot's reach limits off.
    if not isinstance(document, dict):
        raise InputError(f"'{path}' holds no settings; write one `name: value` a line.")
    values: dict[str, Any] = {}
    sections_by_name: dict[str, str] = {}
    try:
        for section, given in _our_sections(document):
            _refuse_newer_format(given)
            for name, text in given.items():
                if name not in _DECLARED and str(name).partition(".")[0] in ROS_OWN:
                    continue
                value = _typed(name, text)
                if values.setdefault(name, value) != value:
                    raise InputError(
                        f"The setting {name} is {values[name]!r} in {sections_by_name[name]} but "
                        f"{value!r} in {section}; give it one value."
                    )
                sections_by_name[name] = section
    except InputError as error:
        raise InputError(f"In '{path}', {str(error)[0].lower()}{str(error)[1:]}") from error
    return values


def _our_sections(document: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """A robot's one parameter file may also hold other nodes, and ours may be renamed."""
    nodes = dict(_node_sections(document, "", _MAX_NAMESPACE_DEPTH))
    ours = [
        (f"the section '{node}'", given)
        for node, given in nodes.items()
        if node.rpartition("/")[2] in _OUR_NODES or 2 * len(given.keys() & _DECLARED) > len(given)
    ]
    if nodes and not ours:
        raise InputError(
            "No section is for zed_camera, detection or picking; put the settings under "
            "`/**:` and `ros__parameters:`."
        )
    loose = {
        name: value
        for name, value in document.items()
        if not any(_node_sections({name: value}, "", _MAX_NAMESPACE_DEPTH))
    }
    return [("the top level", loose), *ours]


def _node_sections(tree: dict[str, Any], node: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if key == "ros__parameters":
            if not isinstance(value or {}, dict):
                raise InputError("`ros__parameters` holds no settings; write `name: value` lines.")
            yield node or "/**", value or {}
        elif isinstance(value, dict) and depth:
            yield from _node_sections(value, f"{node}/{key}" if node else str(key), depth - 1)
        elif node and "ros__parameters" in tree:
            raise InputError(f"'{key}' stands beside `ros__parameters`; indent it further.")


def _refuse_newer_format(values: Mapping[str, Any]) -> None:
    version = _typed("settings_version", values.get("settings_version", SETTINGS_VERSION))
    if version > SETTINGS_VERSION:
        raise InputError(
            f"The settings have format version {version}, but this tea_perception reads "
            f"{SETTINGS_VERSION}; upgrade tea_perception."
        )


def _typed(name: str, value: Any) -> Any:
    if name not in _DECLARED:
        raise _unknown(str(name), value)
    declared = _DECLARED[name]
    if not declared.is_list:
        return _scalar(declared, value)
    if isinstance(value, str):
        listed = value if value.lstrip().startswith("[") else f"[{value}]"
        value = parse_yaml(listed, f"The value of {name}", scalars_as_text=True)
    if isinstance(value, Mapping) or not isinstance(value, Iterable):
        raise _wrong_value(declared, value)
    return [_scalar(declared, item) for item in value]


def _scalar(declared: Declaration, value: Any) -> Any:
    kind = declared.item_type
    text = "" if value is None else str(value) if isinstance(value, str | int | float) else None
    if text is not None:
        word = text.strip().lower()
        with suppress(ValueError, KeyError):
            if kind is str:
                return next((x for x in declared.choices if x.lower() == word), text)
            if kind is bool:
                yes, no = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
                return (dict.fromkeys(yes, True) | dict.fromkeys(no, False))[word]
            number = float(word)
            if not math.isnan(number) and (kind is float or number.is_integer()):
                return kind(number)
    raise _wrong_value(declared, value)


def _wrong_value(declared: Declaration, value: Any) -> InputError:
    wanted = declared.allowed
    if not declared.choices:
        wanted = f"{_KINDS[declared.item_type]} {wanted}".strip()
    if declared.unit:
        wanted += f" (in {declared.unit})"
    if declared.is_list:
        wanted = f"a list in which each item is {wanted}"
    given = "empty" if value in (None, "") else reprlib.repr(value)
    return InputError(f"The setting {declared.name} cannot be {given}; make it {wanted}.")


def _unknown(name: str, value: Any) -> InputError:
    if isinstance(value, dict):
        return InputError(
            f"The section '{name}' has no `ros__parameters:` (two underscores) and settings are "
            "not nested; add that line, or write plain `name: value` lines."
        )
    spelt = name.lower().replace("-", "_")
    near = get_close_matches(spelt, _DECLARED) or [x for x in _DECLARED if spelt and spelt in x]
    remedy = f"did you mean {' or '.join(near[:3])}?" if near else "see docs/settings.md."
    return InputError(f"There is no setting '{name}'; {remedy}")
