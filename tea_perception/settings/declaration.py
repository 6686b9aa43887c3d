"""How a setting is declared. ROS parameters, `--set` and the reference page all read this."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class SettingsGroup(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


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
