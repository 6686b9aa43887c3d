"""`tea-perception label`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tea_perception.cli import recording_options as options
from tea_perception.cli.options import with_settings
from tea_perception.cli.terminal import conclude, counted, watched


@with_settings
def label(
    paths: Annotated[list[Path], typer.Argument(help="Bags, SVO files or stills folders.")],
    out: options.Out,
    settings: Any,
    count: Annotated[int, typer.Option(metavar="N", help="The most frames to choose.")] = 60,
    valid_share: Annotated[
        float, typer.Option(metavar="SHARE", help="The share held out for validation.")
    ] = 0.2,
    gap: Annotated[
        float, typer.Option(metavar="SECONDS", help="Time left out between the two splits.")
    ] = 10.0,
    start: options.Start = None,
    end: options.End = None,
    every: options.Every = 1,
    color_topic: options.ColorTopic = None,
    depth_topic: options.DepthTopic = None,
    info_topic: options.InfoTopic = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Choose varied and uncertain frames, and write them model-labelled for CVAT and train."""
    from tea_perception.labelling.cvat_project import ARCHIVE
    from tea_perception.labelling.label_run import Wanted, label_recordings
    from tea_perception.report.recording import Selection, changed

    settings = changed(
        settings, color_topic=color_topic, depth_topic=depth_topic, info_topic=info_topic
    )
    with watched("Choosing frames") as progress:
        folder, run = label_recordings(
            paths,
            out,
            settings,
            Wanted(count, valid_share, gap),
            Selection(start, end, every),
            overwrite=overwrite,
            progress=progress,
        )
    conclude(
        run,
        f"Frames: {counted(run['splits'])} of {run['frames_searched']:,} searched",
        f"Model-labelled shoots: {run['shoots']:,}",
        f"To correct them, import {folder / ARCHIVE} into a CVAT project as 'CVAT 1.1'.",
    )
