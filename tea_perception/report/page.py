"""`report.html`: one file that needs no network."""

from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import jinja2

from tea_perception import __version__
from tea_perception.picking.picks import REJECTION_REASONS
from tea_perception.settings import Settings
from tea_perception.settings.declaration import declarations
from tea_perception.targets.filters import WITHHELD_REASONS

_MAX_NOTICES = 20
#: Earlier stamps count from power-on or from a simulation's start, and are no dates.
_YEAR_2001_NS = 10**18


def write_page(path: Path, run: dict[str, Any], views: dict[str, Any]) -> None:
    """`run` is the summary. `views` holds the `samples`, `timeline` and `map` that scripts draw."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    declared = declarations(Settings)
    page = environment.get_template("report.html.j2").render(
        run=run,
        title=Path(run["input"]).name,
        release=__version__,
        recorded=_date_of(run["first_stamp_ns"]),
        notices=run["notices"][:_MAX_NOTICES],
        defaults={each.name: each.default for each in declared},
        descriptions={each.name: each.description for each in declared},
        data={
            **views,
            "min_score": run["settings"]["min_score"],
            "meanings": {"rejected": REJECTION_REASONS, "withheld": WITHHELD_REASONS},
        },
    )
    path.write_text(page, encoding="utf-8", errors="backslashreplace")


def _date_of(stamp_ns: int) -> str:
    if stamp_ns < _YEAR_2001_NS:
        return ""
    return f"{datetime.fromtimestamp(stamp_ns // 10**9, timezone.utc):%Y-%m-%d %H:%M:%S} UTC"
