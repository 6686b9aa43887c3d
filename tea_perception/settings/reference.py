"""Parameter files and the reference page, written from the declarations.

`make reference` runs this module to refresh the two files of the checkout.
"""

import json
import math
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from textwrap import wrap
from typing import Any

import yaml

from tea_perception.settings import SETTINGS_VERSION, Settings
from tea_perception.settings.declaration import Declaration, declarations

_SECTION = "/**:\n  ros__parameters:"
_INTRODUCTION = """\
# Settings

<!-- `make reference` writes this page from tea_perception/settings/. -->

Each setting is a ROS parameter of every node, a line of a `--params` file and a name for `--set`.
Later sources win: the default, the file, `--set`, then options such as `--min-score`.

```sh
tea-perception replay BAG --out out --params my.yaml --set min_score=0.5 --set arms=left,right
```

A parameter file is a ROS one, such as [config/tea_perception.yaml](../config/tea_perception.yaml),
or plain `name: value` lines, in UTF-8 and under 1 MB. The commands skip the sections of other
programs' nodes. They refuse, by name, an unknown setting, a value out of range, a key given twice
and two sections that disagree. Relative paths start at the working directory.

A live setting can change while the graph runs: `ros2 param set /detection min_score 0.5`.
"""


def parameter_file(values: Mapping[str, Any]) -> str:
    """The text of a ROS parameter file that gives these values."""
    values = {"settings_version": SETTINGS_VERSION, **values}
    return "\n".join([_SECTION, *(_line(name, values[name]) for name in values), ""])


def default_parameter_file() -> str:
    lines = ["# Every setting at its default; copy it and keep what you change.", _SECTION]
    for group, members in groupby(declarations(Settings), lambda declared: declared.group):
        lines.append(f"\n    # ---- {group}")
        for declared in members:
            limits = "; ".join(filter(None, (declared.unit, declared.allowed)))
            comment = declared.description + (f" ({limits})" if limits else "")
            lines += wrap(comment, 100, initial_indent="    # ", subsequent_indent="    # ")
            lines.append(_line(declared.name, declared.default))
    return "\n".join([*lines, ""])


def reference_page() -> str:
    lines = [_INTRODUCTION.rstrip()]
    for group, members in groupby(declarations(Settings), lambda declared: declared.group):
        lines += [f"\n## {group}\n", "| Name | Default | Unit | Values | Live | Meaning |"]
        lines += ["|---|---|---|---|---|---|", *map(_row, members)]
    return "\n".join([*lines, ""])


def generated_files() -> dict[str, str]:
    return {
        "docs/settings.md": reference_page(),
        "config/tea_perception.yaml": default_parameter_file(),
    }


def _row(declared: Declaration) -> str:
    name, default = f"`{declared.name}`", f"`{_yaml(declared.default)}`"
    live = "yes" if declared.live else ""
    cells = name, default, declared.unit, declared.allowed, live, declared.description
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _line(name: str, value: Any) -> str:
    # ROS cannot tell the type of an empty list, and refuses it.
    return f"    {'# ' if value in ([], ()) else ''}{name}: {_yaml(value)}"


def _yaml(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_yaml, value))}]"
    if isinstance(value, str):  # always quoted, or ROS takes `y` for true and `1e3` for a number
        return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=math.inf).strip()
    return json.dumps(value)


if __name__ == "__main__":
    for relative, text in generated_files().items():
        Path(relative).write_text(text, encoding="utf-8")
