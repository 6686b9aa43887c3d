"""How a setting is declared. ROS parameters, `--set` and the reference page all read this."""

from dataclasses import dataclass
from types import GenericAlias
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field


class SettingsGroup(BaseModel):
    """Its docstring's first line is its heading in the reference."""

    # Only the whole `Settings` needs a validator; building one for each group slows start-up.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def setting(
    default: Any,
    description: str,
    *,
    unit: str = "",
    low: float | None = None,
    high: float | None = None,
    live: bool = False,
) -> Any:
    """`low` and `high` are inclusive. A `live` setting may change while the graph runs."""
    extra: dict[str, Any] = {"unit": unit, "live": live}
    return Field(default, description=description, ge=low, le=high, json_schema_extra=extra)


@dataclass(frozen=True)
class Declaration:
    """`type` is bool, int, float or str; for a list it is `list[...]` of one of them."""

    name: str
    type: Any
    default: Any
    description: str
    unit: str
    low: float | None
    high: float | None
    choices: tuple[Any, ...]
    live: bool
    group: str

    @property
    def is_list(self) -> bool:
        return get_origin(self.type) is list

    @property
    def item_type(self) -> Any:
        return get_args(self.type)[0] if self.is_list else self.type

    @property
    def allowed(self) -> str:
        """The choices or the range in words; empty where any value of the type will do."""
        if self.choices:
            return "one of " + ", ".join(map(str, self.choices))
        low, high = (f"{x:.10g}" if x is not None else "" for x in (self.low, self.high))
        if low and high:
            return f"from {low} to {high}"
        return f"at least {low}" if low else f"at most {high}" if high else ""


def declarations(settings_class: type[SettingsGroup]) -> list[Declaration]:
    """Every setting, group by group in the order of the base classes."""
    bases: tuple[Any, ...] = settings_class.__bases__
    groups = [base for base in bases if base is not SettingsGroup]
    return [
        _declaration(group, name)
        for group in groups or [settings_class]
        for name in group.model_fields
    ]


def _declaration(group: Any, name: str) -> Declaration:
    field = group.model_fields[name]
    kind, default = field.annotation, field.default
    is_list = get_origin(kind) in (list, tuple)
    if is_list:
        kind, default = get_args(kind)[0], list(default)
    if get_origin(kind) is Annotated:
        kind = get_args(kind)[0]
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    if choices:
        kind = type(choices[0])
    if kind is float and not is_list:
        default = float(default)
    low, high = (
        next((getattr(rule, bound) for rule in field.metadata if hasattr(rule, bound)), None)
        for bound in ("ge", "le")
    )
    return Declaration(
        name,
        GenericAlias(list, kind) if is_list else kind,
        default,
        field.description,
        field.json_schema_extra["unit"],
        low,
        high,
        choices,
        field.json_schema_extra["live"],
        group=group.__doc__.splitlines()[0],
    )
