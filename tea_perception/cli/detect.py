"""`tea-perception detect`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tea_perception.cli import recording_options as options
from tea_perception.cli.options import with_settings
from tea_perception.cli.terminal import conclude, counted, watched


@with_settings
def detect(
    path: Annotated[Path, typer.Argument(metavar="IMAGE_OR_DIR", help="A photo, or a folder.")],
    out: options.Out,
    settings: Any,
    overlays: Annotated[bool, typer.Option(help="Draw each photo's detections.")] = True,
    overwrite: options.Overwrite = False,
) -> None:
    """Find shoots in colour photos, to detections.jsonl and overlays."""
    from tea_perception.report.photo_run import detect_in_photos

    with watched("Detecting") as progress:
        folder, run = detect_in_photos(
            path, out, settings, overlays=overlays, overwrite=overwrite, progress=progress
        )
    conclude(
        run,
        f"Photos: {run['photos']:,}",
        f"Detections: {counted(run['detections_by_grade'])}",
        f"Written to {folder}",
    )
